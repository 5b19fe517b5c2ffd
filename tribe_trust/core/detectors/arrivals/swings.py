"""Shows moderators where a recent crowd is being held back, though there is no case against its accounts."""

from collections.abc import Sequence

import numpy as np

from tribe_trust.core.arrays.sums import joined
from tribe_trust.core.constants import DAY
from tribe_trust.core.degrees import poisson_surprise
from tribe_trust.core.detectors.findings import Finding, Scope
from tribe_trust.core.detectors.wording import Wording
from tribe_trust.core.survey import Survey
from tribe_trust.core.weights import Weights
from tribe_trust.reasons import gettext_noop

KIND = "swing"
WORDING = Wording(
    label=gettext_noop("Sudden swing"),
    one=gettext_noop("Sudden swing"),
    many=gettext_noop("Sudden swing"),
    about=gettext_noop(
        "Many people suddenly said what few had said before. The thing may really have changed, so "
        "nobody is accused. The swing counts for more the longer it lasts."
    ),
    evidence={
        "opinions": gettext_noop("Opinions in the swing: %(value)s"),
        "counted": gettext_noop("How much of their weight they have so far: %(value)s"),
    },
    shares=("counted",),
    accuses=False,
)
# An older swing is no news.
RECENT = 30 * DAY


def find(survey: Survey, weights: Sequence[Weights], known: Sequence[Finding]) -> list[Finding]:
    """It leaves out the propositions that a `known` finding accounts for."""
    plausible = joined(np.minimum(each.plausible, each.swung) for each in weights)
    if survey.claims.time is None or plausible.min(initial=1) >= 0.5:
        return []
    swung = (plausible < 0.5) & survey.eligible & (survey.claims.time > survey.activity.now - RECENT)
    heads, kept = survey.by_proposition(swung), joined(each.kept for each in weights)
    surprise = poisson_surprise(heads, survey.by_proposition(swung * plausible))
    for finding in known:
        surprise[finding.propositions] = 0
    counted = survey.by_proposition(swung * kept)
    return [
        Finding(
            kind=KIND,
            scope=Scope.NOWHERE,
            sources=np.empty(0, np.intp),
            propositions=np.array([place]),
            belief=1.0,
            surprise=float(surprise[place]),
            evidence={"opinions": float(heads[place]), "counted": round(counted[place] / heads[place], 3)},
        )
        for place in np.flatnonzero(surprise)
    ]
