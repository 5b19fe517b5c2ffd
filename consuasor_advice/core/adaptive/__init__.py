"""The default method. It scores from sums that can be stored, added to and subtracted from."""

from consuasor_advice.core.adaptive.model import Adaptive
from consuasor_advice.core.adaptive.parameters import Parameters

__all__ = ["Adaptive", "Parameters"]
