"""The default method."""

from tribe_trust.core.adaptive.method import Adaptive

__all__ = ["Adaptive"]
