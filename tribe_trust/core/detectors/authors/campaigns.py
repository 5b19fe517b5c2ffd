"""Finds one source that keeps going against one author, where other people see no cause.

On votes and ratings, two things must hold. The source gives the author more of its blame than honest critics
would, by a Poisson test against

    SLACK * following * its unfavourable opinions * the author's share of everyone else's

And those opinions are at odds with the others on the same propositions, so it is no campaign to vote a
spammer down. On reports, it is enough that moderators keep dismissing what it says of that author.
"""

import numpy as np

from tribe_trust.common.columns import Bools, Floats
from tribe_trust.core.arrays.sums import grouped, joined, ratio, sums
from tribe_trust.core.arrays.ties import Ties
from tribe_trust.core.constants import FEWEST_TARGETS
from tribe_trust.core.degrees import between, beyond_chance, held, poisson_surprise
from tribe_trust.core.detectors.findings import Finding, Scope
from tribe_trust.core.detectors.wording import Wording
from tribe_trust.core.survey import Survey
from tribe_trust.reasons import gettext_noop

KIND = "campaign"
WORDING = Wording(
    label=gettext_noop("Campaign"),
    one=gettext_noop("Campaign by %(size)d account"),
    many=gettext_noop("Campaign by %(size)d accounts"),
    about=gettext_noop(
        "This account votes against one author far more often than other people's votes would explain. "
        "Those votes already count for little."
    ),
    evidence={
        "opinions_against": gettext_noop("Its votes against them: %(value)s"),
    },
    revealing=("opinions_against",),
)
# As the others' support for the targets rises from the first share to the second, blame becomes a campaign.
SUPPORT = 0.5, 0.7


def find(survey: Survey) -> list[Finding]:
    if (ties := survey.ties) is None:
        return []
    hostile = survey.value < 0.5
    blame = ties.total(hostile)
    tested = (blame >= FEWEST_TARGETS) & survey.suspects[ties.source] & ~survey.roster.banned[ties.author]
    if not tested.any():
        return []
    surprise = np.zeros(len(blame))
    surprise[tested] = poisson_surprise(blame[tested], ties.devotion * ties.expected(blame)[tested])
    belief = beyond_chance(surprise, tested.sum()) * between(_support(survey, ties, hostile), *SUPPORT)
    return _findings(survey, ties, hostile, belief, surprise - np.log(tested.sum()))


def _support(survey: Survey, ties: Ties, hostile: Bools) -> Floats:
    """By pair: the others' share of favourable opinions, where the source went against the author.

    Where they are silent, it is their share on all of the author's propositions, and failing that 1.
    """
    where = survey.claims.proposition
    others = (survey.by_proposition(survey.eligible)[where] - 1).clip(0)
    favour = ratio(survey.by_proposition(survey.eligible & ~hostile)[where], others)
    known = others / (others + 1)
    # A verdict outweighs the voters.
    settled = joined(block.settled for block in survey.blocks)[where]
    favour = np.where(settled, joined(block.ruling for block in survey.blocks)[where] >= 0.5, favour)
    known = np.where(settled, 1, known) * hostile
    blame, given = ties.total(hostile), ties.total(survey.eligible)
    others_blame, others_given = (
        sums(ties.author, each, ties.size)[ties.author] - each for each in (blame, given)
    )
    overall = 1 - others_blame / (others_given + 1)
    return (ties.total(known * favour) + overall) / (ties.total(known) + 1)


def find_in_reports(survey: Survey) -> list[Finding]:
    """One dismissed report is a mistake. Each further one, less those upheld, leaves less of the next."""
    if (ties := survey.ties) is None:
        return []
    outcome = joined(np.where(block.truth == 0, -1, 1) * block.firmness for block in survey.blocks)
    outcome = outcome[survey.claims.proposition]
    dismissed = ties.total(outcome) * survey.suspects[ties.source]
    lost, judged = (ties.total(each) for each in (outcome > 0, outcome != 0))
    surprise = lost * -np.log((lost.sum() + 1) / (judged.sum() + 2)) - np.log(max(int(np.sum(lost > 1)), 1))
    return _findings(
        survey, ties, outcome > 0, 1 - held(dismissed, 1), surprise * (dismissed >= FEWEST_TARGETS)
    )


def _findings(survey: Survey, ties: Ties, hostile: Bools, belief: Floats, surprise: Floats) -> list[Finding]:
    """`hostile` is by opinion, and the other two are by pair."""
    inside = hostile[ties.rows] & (belief[ties.tie] > 0)
    return [
        Finding(
            kind=KIND,
            scope=Scope.AGAINST,
            sources=ties.source[[pair]],
            propositions=targets,
            author=ties.author[pair],
            belief=belief[pair],
            surprise=surprise[pair],
            evidence={"opinions_against": float(len(targets))},
        )
        for pair, targets in grouped(survey.claims.proposition[ties.rows[inside]], ties.tie[inside])
    ]
