"""The default method: a logistic regression with random effects for each factor."""

from consuasor_advice.core.adaptive.learning import HALF_LIFE_DAYS, Adaptive
from consuasor_advice.core.adaptive.model import Model
from consuasor_advice.core.adaptive.parameters import Parameters

__all__ = ["HALF_LIFE_DAYS", "Adaptive", "Model", "Parameters"]
