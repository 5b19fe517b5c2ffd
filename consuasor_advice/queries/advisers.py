"""How advisers do. All of it comes from stored counts, so its cost does not grow with history."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from itertools import combinations
from typing import Any

from consuasor_advice import limits, records
from consuasor_advice.models import Adviser, Domain, Promise
from consuasor_advice.offers import party_key
from consuasor_advice.queries.domains import get_adviser, get_domain
from consuasor_advice.queries.learned import Learned, consistently
from consuasor_advice.queries.scoring import NUMBERS
from tribe_trust.common.clock import as_datetime
from tribe_trust.exceptions import InvalidInput, NotFound

# Distances use each side's commonest outcomes, as their cost grows with the square.
COMPARED_OUTCOMES = 500


@dataclass(frozen=True, kw_only=True)
class Funnel:
    """How many pieces of advice reached each stage, are still `waiting`, or `expired` in silence."""

    advised: int
    committed: int
    executed: int
    achieved: int
    waiting: int
    expired: int


@dataclass(frozen=True, kw_only=True)
class Standing:
    """An adviser's record. `source` is the key of the linked source, if there is one."""

    adviser: str
    source: str | None
    trust: float
    low: float
    high: float
    compliance: float
    honour: float
    causality: float
    funnel: Funnel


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


def funnel(domain: Domain | str, adviser: object = None) -> Funnel:
    """For the whole domain, or for one adviser."""
    domain = get_domain(domain)
    key = records.key(None if adviser is None else get_adviser(domain, adviser).key)
    return _funnel(consistently(domain, lambda learned: learned.read([key])).get(key))


def leaderboard(domain: Domain | str, advisers: Iterable[object] | None = None) -> list[Standing]:
    """All advisers, or these, by the lower bound of their trust, so that one lucky result does not lead."""
    domain = get_domain(domain)
    found = Adviser.objects.filter(domain=domain)
    if advisers is not None:
        found = found.filter(key__in=[party_key(each, "adviser") for each in advisers])
    sources = dict(found.values_list("key", "source__key"))

    def standings(learned: Learned) -> list[Standing]:
        table = learned.model.advisers(list(sources), learned.read, now=time.time())
        cells = learned.read(list(map(records.key, sources)))
        return [
            Standing(
                adviser=key,
                source=sources[key],
                funnel=_funnel(cells.get(records.key(key))),
                **{name: float(table[name][row]) for name in NUMBERS},
            )
            for row, key in enumerate(table["adviser"])
        ]

    return sorted(
        consistently(domain, standings) if sources else [], key=lambda each: (-each.low, each.adviser)
    )


def drift(domain: Domain | str, adviser: object, *, windows: int = 24) -> list[Window]:
    """The latest windows in which the adviser gave advice, oldest first."""
    domain = get_domain(domain)
    key = get_adviser(domain, adviser).key

    def follow(learned: Learned) -> list[Window]:
        own = learned.read([records.key(key)]).get(records.key(key))
        numbers = sorted(map(int, records.counts(own, records.WINDOW)))[-windows:]
        cells = learned.read([records.key(key, window=number) for number in numbers])
        found: list[Window] = []
        previous = None
        for number in numbers:
            cell = cells.get(records.key(key, window=number))
            outcomes = _outcomes(cell)
            moved = _distance(learned, _outcomes(previous), outcomes)
            found.append(
                Window(
                    start=as_datetime(number * records.WINDOW_SECONDS),
                    funnel=_funnel(cell),
                    outcomes=outcomes,
                    distance=moved,
                    noise=None if moved is None else _noise(previous, cell),
                )
            )
            previous = cell if outcomes else previous
        return found

    return consistently(domain, follow)


def compare(domain: Domain | str, advisers: Iterable[object]) -> Comparison:
    """The earth mover's distance between what came of each adviser's advice."""
    domain, keys = get_domain(domain), list(dict.fromkeys(party_key(each, "advisers") for each in advisers))
    if len(keys) > limits.ADVISERS_COMPARED:
        raise InvalidInput(f"at most {limits.ADVISERS_COMPARED} advisers can be compared", "advisers")
    for key in set(keys) - set(
        Adviser.objects.filter(domain=domain, key__in=keys).values_list("key", flat=True)
    ):
        raise NotFound(f"There is no adviser {key!r} in {domain.name!r}")

    def measure(learned: Learned) -> Comparison:
        cells = learned.read(list(map(records.key, keys)))
        outcomes = [_outcomes(cells.get(records.key(key))) for key in keys]
        distances = [[0.0 if one and other else None for other in outcomes] for one in outcomes]
        for one, other in combinations(range(len(keys)), 2):
            distances[one][other] = distances[other][one] = _distance(learned, outcomes[one], outcomes[other])
        return Comparison(advisers=keys, outcomes=outcomes, distances=distances)

    return consistently(domain, measure)


def promises(domain: Domain | str, adviser: object) -> list[PromiseRecord]:
    """Each promise that the adviser stated, beside what came of their advice for that goal."""
    domain = get_domain(domain)
    found = get_adviser(domain, adviser)
    stated: defaultdict[str, dict[str, float]] = defaultdict(dict)
    rows = Promise.objects.filter(adviser=found).order_by("goal__key", "-probability", "id")
    for goal, outcome, probability in rows.values_list("goal__key", "outcome__key", "probability"):
        stated[goal][outcome] = probability

    def check(learned: Learned) -> list[PromiseRecord]:
        cells = learned.read([records.key(found.key, goal=goal) for goal in stated])
        checked = []
        for goal, promised in stated.items():
            cell = cells.get(records.key(found.key, goal=goal))
            observed, count = _outcomes(cell), records.counts(cell, records.OUTCOME).total()
            gap = _distance(learned, promised, observed)
            kept = None if gap is None else 1 - gap
            checked.append(
                PromiseRecord(goal=goal, promised=promised, observed=observed, count=count, kept=kept)
            )
        return checked

    return consistently(domain, check)


def promise_rows(domain: Domain | str) -> Iterable[tuple[Any, ...]]:
    """Adviser, goal, outcome and probability."""
    rows = Promise.objects.filter(adviser__domain=get_domain(domain)).order_by("adviser", "goal", "id")
    return rows.values_list("adviser__key", "goal__key", "outcome__key", "probability").iterator()


def _funnel(cell: bytes | None) -> Funnel:
    counts = records.counts(cell)
    return Funnel(**{step: counts[step] for step in records.FUNNEL})


def _outcomes(cell: bytes | None) -> dict[str, float]:
    commonest = Counter(dict(records.counts(cell, records.OUTCOME).most_common(COMPARED_OUTCOMES)))
    total = commonest.total()
    return {outcome: count / total for outcome, count in commonest.items()}


def _noise(*cells: bytes | None) -> float:
    """The expected total variation between two samples of one distribution, which bounds their distance."""
    one, other = (records.counts(cell, records.OUTCOME) for cell in cells)
    scale = 2 / math.pi * (1 / one.total() + 1 / other.total())
    total = one.total() + other.total()
    shares = [count / total for count in (one + other).values()]
    return min(1, sum(math.sqrt(scale * share * (1 - share)) for share in shares) / 2)


def _distance(learned: Learned, one: dict[str, float], other: dict[str, float]) -> float | None:
    from consuasor_advice.core import distance

    return float(distance(one, other, learned.goals)) if one and other else None
