"""What the regressions assume before any data, and the variances that they learn."""

from dataclasses import dataclass, field

import numpy as np

from consuasor_advice.core.adaptive.features import EFFECTS, GROUPS
from consuasor_advice.core.adaptive.regression import Components
from tribe_trust.exceptions import InvalidInput

FACTORS = ("compliance", "honour", "causality", "otherwise")
COMPLIANCE, HONOUR, CAUSALITY, OTHERWISE = range(len(FACTORS))

# The mean m of each factor's effects, in log-odds. The start is hopeful, so that untried advice beats advice
# that disappoints. What the site prefers is better, and so is what worked for other goals.
CENTRES = np.zeros((len(GROUPS), len(FACTORS)))
CENTRES[0] = 1
CENTRES[GROUPS.index("prior")] = 0.6, 0, 0.6, 0.6
CENTRES[GROUPS.index("place")] = 0.7, 0, 0.7, 0.7
CENTRES[GROUPS.index("other goals"), CAUSALITY] = 0.5

# The variances τ₀ at which learning starts. Those of the intercept and the slopes are never learned, since
# a single effect says little about its own variance.
START = np.array([4, *[0.2] * (len(EFFECTS) - 1), *[0.1] * (len(GROUPS) - len(EFFECTS))])
START[[GROUPS.index(name) for name in ("prior", "place", "other goals")]] = 0.05, 0.05, 1
# Other people's priors for a term may have been fitted to the very results that it is to predict.
START[GROUPS.index("usual prior of everyone: term")] = 0.02
# A plan is advised for what it does for the goal, and who advises it usually changes little.
START[[name.startswith("goal") for name in GROUPS]] = 0.5
START[[name.endswith("adviser") for name in GROUPS]] = 0.05
# An adviser has periods only once they are known to differ.
START[GROUPS.index("period: any")] = 4
LEARNED = np.array([name in EFFECTS[1:] and name != "period: any" for name in GROUPS])


@dataclass(frozen=True)
class Parameters:
    """For each factor: the variance of each group of effects, and the regression's φ and γ."""

    variances: dict[str, dict[str, float]] = field(default_factory=dict)
    dispersions: dict[str, float] = field(default_factory=dict)
    overlaps: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        numbers = [
            *self.dispersions.values(),
            *self.overlaps.values(),
            *(x for each in self.variances.values() for x in each.values()),
        ]
        if not all(isinstance(number, int | float) and 0 < number < np.inf for number in numbers):
            raise InvalidInput("variances, dispersions and overlaps must be numbers above 0", "parameters")

    @classmethod
    def of(cls, components: list[Components]) -> "Parameters":
        each = dict(zip(FACTORS, components, strict=True)).items()
        return cls(
            {name: dict(zip(GROUPS, own.variances.tolist(), strict=True)) for name, own in each},
            {name: own.dispersion for name, own in each},
            {name: own.overlap for name, own in each},
        )

    def components(self, factor: str) -> Components:
        learned = self.variances.get(factor, {})
        variances = [learned.get(group, start) for group, start in zip(GROUPS, START, strict=True)]
        return Components(np.array(variances), self.dispersions.get(factor, 1), self.overlaps.get(factor, 1))
