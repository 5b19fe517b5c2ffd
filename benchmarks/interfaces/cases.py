"""What a case is, and what the interfaces share to write theirs."""

from collections.abc import Callable
from functools import partial
from itertools import count

KINDS = ("choice", "vote", "flag", "rating")

Work = Callable[[], object]
# It is called before each run, prepares what that run needs, and returns the work. Only the work is timed.
Case = Callable[[], Work]
Cases = dict[str, Case]

serial = count()


def new() -> str:
    """A key that has not been used before."""
    return f"new{next(serial)}"


def for_kinds(site, cases: dict[str, Callable[..., Work]], kinds: tuple[str, ...] = KINDS) -> Cases:
    """Each of these cases takes a topic, and is timed on a topic of each kind."""

    def prepare(case: Callable[..., Work], kind: str) -> Work:
        return case(site.topic(kind))

    return {f"{name}, {kind}": partial(prepare, case, kind) for name, case in cases.items() for kind in kinds}
