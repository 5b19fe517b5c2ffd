"""Plain counts for the funnel, drift and promises. They are stored as cells, beside the model's own."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple

from consuasor_advice.sets import NOTHING, terms_of

# The model's keys are hexadecimal, so none starts with this.
PREFIX = "r"
WINDOW_SECONDS = 30 * 86_400
FUNNEL = ("advised", "committed", "executed", "achieved", "waiting", "expired")
# Names of counts, beside the funnel's: how many stages are known, and prefixes for outcomes and windows.
STAGES_KNOWN = "stages"
OUTCOME = "="
WINDOW = "@"


class Lesson(NamedTuple):
    """An experience as it is learned: a stage not known yet is empty, and expiry is filled in."""

    adviser: str
    advisee: str
    goal: str
    plan: str
    committed: str
    executed: str
    outcome: str
    time: float
    expired: bool
    id: int


def after_expiry(committed: str, executed: str, outcome: str) -> tuple[str, str, str]:
    """Silence fails the stage after the last one known, unless that one had already ended the matter."""
    if outcome or (executed or committed) == NOTHING:
        return committed, executed, outcome
    if executed:
        return committed, executed, NOTHING
    return (committed, NOTHING, "") if committed else (NOTHING, "", "")


def key(adviser: str | None = None, *, window: int | None = None, goal: str | None = None) -> str:
    """The cell of the whole domain, of an adviser, or of an adviser in one window or for one goal."""
    return PREFIX + blake2b(json.dumps([adviser, window, goal]).encode(), digest_size=15).hexdigest()


def tally(lessons: Iterable[Lesson], sign: int) -> dict[str, bytes]:
    alike = Counter(
        (
            each.adviser,
            int(each.time // WINDOW_SECONDS),
            each.goal,
            *_progress(each.goal, *each[4:7], each.expired),
        )
        for each in lessons
    )
    cells: defaultdict[tuple[str | None, int | None, str | None], Counter[str]] = defaultdict(Counter)
    for (adviser, window, goal, steps, outcome), times in alike.items():
        count = sign * times
        whole, own, recent = cells[None, None, None], cells[adviser, None, None], cells[adviser, window, None]
        for step in steps:
            whole[step] += count
            own[step] += count
            recent[step] += count
        own[f"{WINDOW}{window}"] += count
        if outcome:
            for counts in (own, recent, cells[adviser, None, goal]):
                counts[OUTCOME + outcome] += count
    return {key(who, window=when, goal=goal): _packed(counts) for (who, when, goal), counts in cells.items()}


def merge(cells: Iterable[bytes]) -> bytes | None:
    total: Counter[str] = Counter()
    for cell in cells:
        total.update(json.loads(cell))
    left = {name: count for name, count in total.items() if count}
    return _packed(left) if left else None


def counts(cell: bytes | None, prefix: str = "") -> Counter[str]:
    """The counts whose names have this prefix, without it."""
    named = json.loads(cell).items() if cell else ()
    return Counter({name[len(prefix) :]: count for name, count in named if name.startswith(prefix)})


def _packed(counts: dict[str, int]) -> bytes:
    return json.dumps(counts, sort_keys=True, separators=(",", ":")).encode()


def _progress(
    goal: str, committed: str, executed: str, outcome: str, expired: bool
) -> tuple[tuple[str, ...], str]:
    """The steps that an experience counts towards, and what came of it if that is known."""
    ended = outcome or (NOTHING if (executed or committed) == NOTHING else "")
    # A stage that was skipped on the way to a known one went as planned.
    done = executed != NOTHING if executed else bool(outcome) and committed != NOTHING
    accepted = done or (committed != NOTHING and bool(committed or executed))
    reached = (True, accepted, done, done and _covers(outcome, goal), not ended, expired)
    steps = tuple(step for step, counted in zip(FUNNEL, reached, strict=True) if counted)
    return steps + (STAGES_KNOWN,) * sum(map(bool, (committed, executed, outcome))), ended


@lru_cache(maxsize=4096)
def _covers(outcome: str, goal: str) -> bool:
    return set(terms_of(goal)) <= set(terms_of(outcome))
