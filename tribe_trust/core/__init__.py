"""The maths, on arrays. It needs no Django settings and does no I/O."""

from tribe_trust.core.adaptive import Adaptive
from tribe_trust.core.fusion import Result, fuse
from tribe_trust.core.tribe import Tribe

__all__ = ["Adaptive", "Result", "Tribe", "fuse"]
