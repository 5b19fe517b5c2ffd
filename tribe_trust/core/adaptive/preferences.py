"""What votes and ratings share. People may differ here, so only manipulation loses weight.

`screen` runs the detectors over a whole topic, and `weigh` applies what they found to any opinion.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tribe_trust.common.columns import BLANK, Bools, Floats, Ints
from tribe_trust.core.adaptive import constants, lockstep, ties
from tribe_trust.core.adaptive.ballots import Ballots, joined, sums
from tribe_trust.core.adaptive.copies import Copies, find_copies
from tribe_trust.core.adaptive.groups import STRONGEST
from tribe_trust.core.adaptive.records import Records, smoothed
from tribe_trust.core.adaptive.ties import Ties
from tribe_trust.core.adaptive.weights import Weights
from tribe_trust.core.facts import Claims, Facts, Roster
from tribe_trust.core.model import Group

ABUSIVE = 0.5  # the trust left to one who trades or campaigns. Its other opinions count in full.


@dataclass(frozen=True, kw_only=True)
class Conduct:
    """What the detectors found of each source."""

    copied: Bools
    ringed: Bools
    circle: Ints  # of those who trade votes; 0 for none
    foes: Ints  # the ids of the authors that it campaigns against
    reach: Floats  # below 1 in a closed circle

    @classmethod
    def clean(cls, size: int) -> "Conduct":
        no, foes = np.zeros(size, bool), np.full((size, ties.FOES), BLANK)
        return cls(copied=no, ringed=no, circle=np.zeros(size, np.intp), foes=foes, reach=np.ones(size))

    def good_faith(self) -> Floats:
        """From 0 to 1, for a source's trust and tier."""
        abusive = (self.circle > 0) | (self.foes[:, 0] != BLANK)
        return self.reach * ~(self.copied | self.ringed) * np.where(abusive, ABUSIVE, 1)


@dataclass(frozen=True, kw_only=True)
class Screening:
    """`ties` and `value` are for the opinions of all blocks, end to end."""

    conduct: Conduct
    groups: list[Group]
    ties: Ties | None
    value: Floats

    @property
    def named(self) -> Bools:
        return self.conduct.copied | self.conduct.ringed


def screen(
    facts: Facts, claims: Claims, blocks: Sequence[Ballots], records: Records, middle: float
) -> Screening:
    """`blocks` hold `claims`. A value above `middle` is on the favourable side."""
    roster, value = facts.roster, joined(block.value for block in blocks)
    copies, heard = _copies(blocks, records, claims, value), ~roster.banned[claims.source]
    ringed, groups = np.zeros(len(roster), bool), list(copies.groups)
    able = np.flatnonzero((~roster.above_suspicion & (copies.share == 1))[claims.source])
    graph = lockstep.Graph(claims[able], value[able] > middle, (len(roster), facts.propositions))
    author = None if facts.authors is None else facts.authors[claims.proposition]
    pairs = None if author is None else Ties(claims.source, author, heard, len(roster))
    followed = facts.authors if pairs and pairs.people_follow else None

    def guilty(block: lockstep.Block) -> bool:
        return not (followed is not None and ties.are_fans(followed[block.targets])) and graph.stands_apart(
            block
        )

    rings = graph.blocks(guilty, roster.banned)
    for block in [] if ties.is_custom([ring.targets for ring in rings], graph.voters > 0) else rings:
        ringed[block.members] = True
        groups.append(block.group())
    conduct = replace(Conduct.clean(len(roster)), copied=copies.share < 1, ringed=ringed)
    if pairs is None:
        return Screening(conduct=conduct, groups=groups, ties=None, value=value)

    suspect = ~roster.above_suspicion[pairs.source]
    praise, blame = pairs.total(value > 0.5), pairs.total(value < 0.5)
    foes, campaigns = ties.find_campaigns(pairs, blame * suspect, roster.ids)
    circle, circles = ties.find_trading(pairs, praise * suspect, claims.proposition, value > 0.5)
    farms = ties.find_farms(pairs, praise, records.ages.founders)
    conduct = replace(conduct, foes=foes, circle=circle, reach=farms.reach)
    known = np.zeros(len(roster), bool)
    for group in (between := [*farms.groups, *circles]):
        known[group.sources] = True
    groups = [*between, *(group for group in groups if not known[group.sources].all()), *campaigns]
    return Screening(
        conduct=conduct,
        groups=groups + _own_votes(claims.source[heard & (author == claims.source)]),
        ties=pairs,
        value=value,
    )


def _copies(blocks: Sequence[Ballots], records: Records, claims: Claims, value: Floats) -> Copies:
    """Those who favour everything, as in a small and friendly community, have no picks to copy."""
    copies = find_copies(blocks, records)
    if (copies.share == 1).all():
        return copies
    liked = sums(claims.source, value > 0.5, records.size)
    fond = liked >= constants.FLAWLESS * len(np.unique(claims.proposition))
    return Copies(
        np.where(fond, 1, copies.share), [each for each in copies.groups if not fond[each.sources[0]]]
    )


def _own_votes(source: Ints) -> list[Group]:
    """This is no inference, so it is certain."""
    evidence = {"own_opinions": float(len(source))}
    return [Group(kind="own", sources=np.unique(source), strength=STRONGEST, evidence=evidence)] * bool(
        len(source)
    )


def weigh(block: Ballots, roster: Roster, conduct: Conduct, earned: Floats) -> Weights:
    """Vouching or clearing counts at once, without a refit."""
    weights, source, suspect = Weights(earned), block.source, ~roster.above_suspicion
    weights.cut_sources("banned", ~roster.banned, source)
    weights.cut("uncertain", block.strength)
    weights.cut_own(block)
    weights.cut_sources("farm", np.where(suspect, conduct.reach, 1), source)
    if block.author is not None:
        authored, circle = block.author != BLANK, conduct.circle * suspect
        if circle.any():
            weights.pool(
                "trading", block, authored & (circle[source] > 0) & (circle[source] == circle[block.author])
            )
        if (conduct.foes != BLANK).any():
            hostile = (conduct.foes[source] == roster.ids[block.author, None]).any(1) & (block.value < 0.5)
            weights.cut("campaign", ~(authored & hostile & suspect[source]))
    weights.pool("duplicate", block, (conduct.copied & suspect)[source])
    weights.pool("ring", block, (conduct.ringed & suspect)[source], fewest=2)
    return weights


def evidence(block: Ballots, votes: Floats, value: Floats) -> Floats:
    """By proposition: the weight, sum and sum of squares of what was said."""
    return np.stack([block.total(votes), block.total(votes * value), block.total(votes * value**2)], 1)


def earned_trust(roster: Roster, right: Floats, said: Floats) -> Floats:
    """With no right answer to agree with, trust starts at a half and grows with a record in good faith."""
    word = constants.COHORT_PRIOR * roster.vouched
    return smoothed(right + word, said + word, 0.5)


def activity(blocks: Sequence[Ballots], records: Records, counts: Sequence[Bools]) -> Floats:
    """Credit towards a tier: the opinions that `counts` marks, once the account has matured."""
    heed = joined(records.heed(block) * each for block, each in zip(blocks, counts, strict=True))
    return sums(joined(block.source for block in blocks), heed, records.size) * records.ages.maturity
