"""How advisers do, as of the last refit. The core works it out, and these read what was stored."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from django.db.models import Exists, OuterRef, Q

from consuasor_advice import limits
from consuasor_advice.models import Adviser, Domain, Experience, Fit, Promise, Record
from consuasor_advice.offers import Key, party_key
from consuasor_advice.queries.domains import get_adviser, get_domain
from consuasor_advice.queries.learned import refreshed
from consuasor_advice.queries.vocabularies import vocabulary
from tribe_trust.common.clock import as_datetime
from tribe_trust.exceptions import InvalidInput, NotFound

# The record of an adviser whose advice has not been learned yet.
UNKNOWN = {"trust": 0.5, "low": 0.05, "high": 0.95}


@dataclass(frozen=True, kw_only=True)
class Funnel:
    """How many pieces of advice reached each stage, are still `waiting`, or `expired` in silence."""

    advised: int = 0
    committed: int = 0
    executed: int = 0
    achieved: int = 0
    waiting: int = 0
    expired: int = 0


@dataclass(frozen=True, kw_only=True)
class AdviserRecord:
    """An adviser's record. `source` is the key of the linked source, if there is one.

    A factor is None if none of their advice has news of it, or if the site has hardly reported its stage.

    If their success changed in the last year, `trend` says which way, and `before` is what it was until
    `since`. Trust then rests on their latest advice alone.
    """

    adviser: str
    source: str | None
    trust: float
    low: float
    high: float
    compliance: float | None = None
    honour: float | None = None
    causality: float | None = None
    funnel: Funnel
    trend: Literal["better", "worse", "steady"] = "steady"
    since: datetime | None = None
    before: float | None = None


@dataclass(frozen=True, kw_only=True)
class Window:
    """Thirty days of advice. `distance`, from 0 to 1, is from the last window that had outcomes.

    Few outcomes differ by luck. `noise` is about the most that luck alone gives on average.
    """

    start: datetime | None
    funnel: Funnel
    outcomes: dict[str, float]
    distance: float | None
    noise: float | None


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """`distances[i][j]` is between the outcomes of two advisers, and None if either has none yet."""

    advisers: list[str]
    outcomes: list[dict[str, float]]
    distances: list[list[float | None]]


@dataclass(frozen=True, kw_only=True)
class PromiseRecord:
    """`kept` is 1 minus the distance between what was promised and what came of `count` pieces of advice."""

    goal: str
    promised: dict[str, float]
    observed: dict[str, float]
    count: int
    kept: float | None


def funnel(domain: Domain | str, adviser: Key | None = None) -> Funnel:
    """For the whole domain, or for one adviser."""
    domain = refreshed(domain)
    if adviser is not None:
        return leaderboard(domain, [get_adviser(domain, adviser)])[0].funnel
    return Funnel(**Fit.objects.filter(domain=domain).values_list("funnel", flat=True).first() or {})


def leaderboard(domain: Domain | str, advisers: Iterable[Key] | None = None) -> list[AdviserRecord]:
    """All advisers, or these, by the lower bound of their trust, so that one lucky result does not lead.

    One who has no advice, promise or link, as after a correction, is listed only when asked for.
    """
    found = Adviser.objects.filter(domain=refreshed(domain))
    if advisers is not None:
        found = found.filter(key__in=[party_key(each, "adviser") for each in advisers])
    else:
        advises, promises = (
            Exists(model.objects.filter(adviser=OuterRef("pk"))) for model in (Experience, Promise)
        )
        found = found.filter(advises | promises | Q(source__isnull=False))
    records = []
    for key, source, stored in found.values_list("key", "source__key", "record__summary"):
        summary: dict[str, Any] = stored or dict(UNKNOWN)
        summary |= {
            "funnel": Funnel(**summary.get("funnel", {})),
            "since": as_datetime(summary["since"]) if "since" in summary else None,
        }
        records.append(AdviserRecord(adviser=key, source=source, **summary))
    return sorted(records, key=lambda each: (-each.low, each.adviser))


def drift(domain: Domain | str, adviser: Key, *, windows: int = 24) -> list[Window]:
    """The latest windows in which the adviser gave advice, oldest first."""
    from consuasor_advice.core.comparing import shares, successive

    if not isinstance(windows, int) or windows < 1:
        raise InvalidInput("windows must be a whole number, 1 or more", "windows")
    domain = refreshed(domain)
    stored = (_stored(get_adviser(domain, adviser), "windows") or [])[-windows:]
    moves = successive([outcomes for _, _, outcomes in stored], vocabulary(domain.goals))
    return [
        Window(
            start=as_datetime(start),
            funnel=Funnel(**counts),
            outcomes=shares(outcomes),
            distance=moved,
            noise=noise,
        )
        for (start, counts, outcomes), (moved, noise) in zip(stored, moves, strict=True)
    ]


def compare(domain: Domain | str, advisers: Iterable[Key]) -> Comparison:
    """The earth mover's distance between what came of each adviser's advice."""
    from consuasor_advice.core.comparing import pairwise, shares

    domain, keys = refreshed(domain), list(dict.fromkeys(party_key(each, "advisers") for each in advisers))
    if len(keys) > limits.ADVISERS_COMPARED:
        raise InvalidInput(f"at most {limits.ADVISERS_COMPARED} advisers can be compared", "advisers")
    stored = dict(Adviser.objects.filter(domain=domain, key__in=keys).values_list("key", "record__outcomes"))
    if missing := [key for key in keys if key not in stored]:
        raise NotFound(f"There is no adviser {missing[0]!r} in {domain.name!r}")
    outcomes = [Counter[str]() for _ in keys]
    for key, total in zip(keys, outcomes, strict=True):
        for counts in (stored[key] or {}).values():
            total.update(counts)
    distances = pairwise(outcomes, vocabulary(domain.goals))
    return Comparison(advisers=keys, outcomes=list(map(shares, outcomes)), distances=distances)


def promises(domain: Domain | str, adviser: Key) -> list[PromiseRecord]:
    """Each promise that the adviser stated, beside what came of their advice for that goal."""
    from consuasor_advice.core import promise_trust
    from consuasor_advice.core.comparing import shares

    domain = refreshed(domain)
    found = get_adviser(domain, adviser)
    stated: defaultdict[str, dict[str, float]] = defaultdict(dict)
    rows = Promise.objects.filter(adviser=found).order_by("goal__key", "-probability", "id")
    for goal, outcome, probability in rows.values_list("goal__key", "outcome__key", "probability"):
        stated[goal][outcome] = probability
    outcomes, checked = _stored(found, "outcomes") or {}, []
    for goal, promised in stated.items():
        counts = outcomes.get(goal, {})
        observed = shares(counts)
        kept = promise_trust(promised, observed, vocabulary(domain.goals)) if observed else None
        checked.append(
            PromiseRecord(
                goal=goal, promised=promised, observed=observed, count=sum(counts.values()), kept=kept
            )
        )
    return checked


def promise_rows(domain: Domain | str) -> Iterable[tuple[Any, ...]]:
    """Adviser, goal, outcome and probability."""
    rows = Promise.objects.filter(adviser__domain=get_domain(domain)).order_by("adviser", "goal", "id")
    return rows.values_list("adviser__key", "goal__key", "outcome__key", "probability").iterator()


def _stored(adviser: Adviser, field: str) -> Any:
    return Record.objects.filter(adviser=adviser).values_list(field, flat=True).first()
