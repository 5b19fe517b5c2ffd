"""Detectors find opinions that are not independent of each other.

A detector is a module whose `find` returns findings. To add one, give it a `KIND` and a `WORDING`, list it
here, and put its `find` among the `detectors` of the models that it makes sense for.
"""

from typing import TYPE_CHECKING

from tribe_trust.core.detectors.wording import Wording

if TYPE_CHECKING:
    WORDINGS: dict[str, Wording]


def __getattr__(name: str) -> dict[str, Wording]:
    # The detectors import this package, so they cannot be imported with it.
    if name != "WORDINGS":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from tribe_trust.core.detectors.arrivals import bursts, swings
    from tribe_trust.core.detectors.authors import campaigns, farms, trading
    from tribe_trust.core.detectors.covoting import rings

    found = {each.KIND: each.WORDING for each in (rings, bursts, swings, campaigns, trading, farms)}
    globals()[name] = found
    return found
