"""The maths, on arrays. It needs no Django settings and does no I/O."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tribe_trust.core.adaptive import Adaptive
    from tribe_trust.core.fusion import Result, fuse
    from tribe_trust.core.paper.tribe import Tribe

__all__ = ["Adaptive", "Result", "Tribe", "fuse"]


def __getattr__(name: str) -> object:
    # Importing them here would close a circle, in which two threads can meet a half-loaded module.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{'fusion' if name in ('Result', 'fuse') else 'methods'}"), name)
