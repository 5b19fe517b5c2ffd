"""Names the accounts of a crowd that was held back on arrival, if they also nearly all took one side.

Honest visitors come in crowds too, so numbers alone accuse no one.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import bdtrc

from tribe_trust.common.columns import Floats
from tribe_trust.core.arrays.sums import grouped, joined, numbered, sums
from tribe_trust.core.constants import FALSE_ALARM
from tribe_trust.core.degrees import poisson_surprise, surprise_at
from tribe_trust.core.detectors.findings import FEWEST_NAMED, Finding, Scope
from tribe_trust.core.detectors.wording import Wording
from tribe_trust.core.survey import Survey
from tribe_trust.core.weights import Weights
from tribe_trust.reasons import gettext_noop

KIND = "burst"
WORDING = Wording(
    label=gettext_noop("Burst"),
    one=gettext_noop("Burst of %(size)d account"),
    many=gettext_noop("Burst of %(size)d accounts"),
    about=gettext_noop(
        "Far more unproven accounts than usual came here and voted alike. "
        "Together they already count for little."
    ),
    evidence={
        "propositions": gettext_noop("Propositions that they rushed: %(value)s"),
        "opinions": gettext_noop("Their opinions there: %(value)s"),
        "established_opinions": gettext_noop("Opinions of established sources there: %(value)s"),
    },
    revealing=("opinions", "established_opinions"),
)
# The least share of a held crowd that a burst's side has.
ONE_SIDED = 0.85


def find(survey: Survey, weights: Sequence[Weights]) -> list[Finding]:
    """Bursts that share an account are one finding."""
    plausible = joined(each.plausible for each in weights)
    rows = np.flatnonzero((plausible < 0.5) & survey.eligible)
    if not len(rows):
        return []
    answers, proposition = survey.blocks[0].answers, survey.claims.proposition[rows]
    # On a scale, the sides are its halves.
    sides = (2 * np.arange(answers) + 1) // answers if survey.blocks[0].graded else np.arange(answers)
    cells, burst = numbered(proposition * answers + sides[survey.answer[rows]])
    (where, side), heads = np.divmod(cells, answers), sums(burst, None, 0)
    crowd = sums(proposition, None, 0)[where]
    usual = sums(sides, survey.answer_shares, answers).clip(max=1)[side]
    surprise = poisson_surprise(heads, sums(burst, plausible[rows], 0))
    # Likes alone cannot tell puppets from a wave of admirers. But nobody signs up in droves only to report.
    if survey.blocks[0].graded or np.count_nonzero(survey.answer_shares) > 1:
        surprise = np.minimum(surprise, surprise_at(bdtrc(heads - 1, crowd.astype(np.intp), usual)))
    real = (heads >= ONE_SIDED * crowd) & (surprise > -np.log(FALSE_ALARM))
    # Each could have been on any proposition.
    surprise = real * (surprise - np.log(np.count_nonzero(survey.by_proposition(survey.eligible)))).clip(0)
    rows, burst = rows[real[burst]], burst[real[burst]]

    source, size = survey.claims.source[rows], survey.size
    links = coo_array((np.ones(len(rows)), (source, size + burst)), (size + len(cells),) * 2)
    _, label = connected_components(links)
    established: Floats = survey.by_proposition(survey.eligible & (plausible >= 0.5))
    # An account that gave most of its opinions elsewhere may only have been passing by, unless it is new.
    inside = sums(source, None, size)
    chosen = (inside > 0) & ((2 * inside >= survey.records.votes) | (survey.activity.maturity < 0.5))
    members, found = np.flatnonzero(chosen), dict(grouped(np.flatnonzero(real), label[size:][real]))
    return [
        Finding(
            kind=KIND,
            scope=Scope.NOWHERE,
            sources=sources,
            propositions=np.unique(where[found[number]]),
            belief=1.0,
            surprise=float(surprise[found[number]].sum()),
            evidence={
                "propositions": float(len(found[number])),
                "opinions": float(heads[found[number]].sum()),
                "established_opinions": float(established[where[found[number]]].sum()),
            },
        )
        for number, sources in grouped(members, label[members], FEWEST_NAMED)
    ]
