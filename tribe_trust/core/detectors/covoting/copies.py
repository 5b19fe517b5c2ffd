"""Finds sources that gave exactly the same opinions, more often than careful sources would by chance.

A careful source repeats an opinion with the chance BEST_ACCURACY, or a half if it goes against the other
voters, or 1 - BEST_ACCURACY if a verdict overruled it. The product is the chance of repeating them all, and
the number of copies is tested against the binomial distribution that follows. A few sources may just be
flawless, so nothing that the other voters bear out counts against them.
"""

import numpy as np
from scipy.special import bdtrc

from tribe_trust.common.columns import Floats, Ints
from tribe_trust.core.arrays.ballots import Ballots
from tribe_trust.core.arrays.sums import grouped, sums
from tribe_trust.core.arrays.threads import summed
from tribe_trust.core.constants import BEST_ACCURACY, FEWEST_MEMBERS
from tribe_trust.core.degrees import between, beyond_chance, surprise_at
from tribe_trust.core.detectors.covoting import rings
from tribe_trust.core.detectors.findings import FEWEST_NAMED, Finding, Scope
from tribe_trust.core.survey import Survey

# Short lists are shared by chance and by shared taste, which no independent null allows for.
FEWEST_OPINIONS = 10
# Those who favour this much of a topic, as in a small and friendly community, have no picks to copy.
NEARLY_ALL = 0.9, 1.0


def find(survey: Survey) -> list[Finding]:
    records = survey.records
    # Being right on every verdict explains any agreement.
    flawless = (records.hits > 0) & (records.misses == 0)
    able = np.flatnonzero(
        (records.votes >= FEWEST_OPINIONS) & ~flawless & survey.suspects & ~survey.roster.banned
    )
    signatures = summed(lambda block: _signatures(block, survey.size), survey.blocks)[able]
    _, first, family, size = np.unique(signatures, return_index=True, return_inverse=True, return_counts=True)
    if size.max(initial=0) < 2:
        return []
    count, original, tests = np.ones(survey.size), able[first], (size > 1).sum()
    count[able] = size[family]
    surprise = surprise_at(_chance(survey, count)[original])
    belief = beyond_chance(surprise, tests)
    if graded := survey.blocks[0].graded:
        present = np.count_nonzero(survey.by_proposition(survey.eligible))
        belief *= 1 - between(survey.by_source(survey.value > 0.5)[original] / present, *NEARLY_ALL)
    copied = belief[family] > 0
    return [
        Finding(
            kind=rings.KIND,
            # Where there is no right answer to add evidence on, a ring is not worth even one voice.
            scope=Scope.TOGETHER if graded else Scope.COPIED,
            sources=members,
            belief=belief[label],
            surprise=(surprise[label] - np.log(tests)) * (len(members) >= FEWEST_NAMED),
            evidence={
                "identical_opinions": float(records.votes[members[0]]),
                "agreement": 1.0,
                "verdicts_lost": float(records.misses[members[0]]),
                "verdicts_won": float(records.hits[members[0]]),
            },
        )
        for label, members in grouped(able[copied], family[copied])
    ]


def _signatures(block: Ballots, size: int) -> np.typing.NDArray[np.uint64]:
    """Sums that are equal for sources with the same opinions, and otherwise differ."""
    keys = np.random.default_rng(block.span.start).integers(
        1 << 64, size=block.answers * block.size, dtype="u8"
    )
    signature = np.zeros(size, np.uint64)
    np.add.at(signature, block.source, keys[block.cell] * (2 * (block.value * 1e6).astype("u8") + 1))
    return signature


def _chance(survey: Survey, count: Floats) -> Floats:
    """Of each source having `count` - 1 copies or more, among those who voted on all that it did."""
    surprise, peers = np.zeros(survey.size), np.full(survey.size, np.inf)
    for block in survey.blocks:
        rows: Ints = np.flatnonzero(count[block.source] > 1)
        source, tally = block.source[rows], block.tally(~survey.roster.banned[block.source])
        voters = tally.sum(0)[block.proposition[rows]]
        same = tally.ravel()[block.cell[rows]]
        backing = same - count[source]
        borne_out = (backing > 0) & (count[source] < FEWEST_MEMBERS)
        repeated = np.where(backing < voters - same, 0.5, np.where(borne_out, 1, BEST_ACCURACY))
        surprise -= sums(source, np.log(repeated), survey.size)
        np.minimum.at(peers, source, voters)
    surprise -= survey.records.misses * np.log(1 - BEST_ACCURACY)
    others = np.where(count > 1, peers - 1, 0).astype(np.intp)
    chance: Floats = bdtrc(count - 2, others, np.exp(-surprise))
    return chance
