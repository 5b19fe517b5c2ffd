"""The one way in which an opinion is weighed, on every kind of topic, live and in a refit.

    weight = reliability * independence * (1 - discount for risk) * fading

A model brings the reliability and the fading. Independence is the product of the cuts here: for the findings
against a source, for the identifiers that it shares, and for the crowd that it came with.
"""

import numpy as np

from tribe_trust.common.columns import BLANK, Bools, Floats, Ints
from tribe_trust.core.accounts import credit, links
from tribe_trust.core.accounts.credit import ESTABLISHED, UNPROVEN
from tribe_trust.core.accounts.records import fading
from tribe_trust.core.accounts.state import Accounts, Norms
from tribe_trust.core.arrays.ballots import Ballots
from tribe_trust.core.arrays.sums import numbered, ratio, sums
from tribe_trust.core.degrees import capped, held
from tribe_trust.core.detectors.arrivals import crowds
from tribe_trust.core.detectors.arrivals.crowds import VOICES, Crowd
from tribe_trust.core.facts import Roster
from tribe_trust.core.model import Arrays
from tribe_trust.core.weights.holding import Holding, left_by_swings
from tribe_trust.reasons import REASONS

# A cut that leaves more than this is given as no reason.
NOTICEABLE = 0.95
CODES = np.array(["", *REASONS], object)


class Weights:
    """By opinion, in votes: an ordinary good source's opinion is 1. `kept` is the product of all cuts.

    `risen` is how far the opinion's credit is above each rank, and `plausible` the share of its crowd that
    honest people would explain. `swung` is what a swing leaves of it.
    """

    def __init__(self, block: Ballots, roster: Roster, accounts: Accounts, reliability: Floats) -> None:
        self.block, self.roster, self.accounts = block, roster, accounts
        self.reliability, self.kept = reliability, np.ones(len(block))
        self.plausible = self.swung = self.kept
        self.risen = credit.above(credit.behind(block, roster, accounts.credit))
        self._cuts: list[tuple[str, Floats | Bools]] = []

    @property
    def votes(self) -> Floats:
        return self.reliability * self.kept

    def cut(self, reason: str, factor: Floats | Bools) -> None:
        if len(factor) and factor.min() < 1:
            self.kept = self.kept * factor
            self._cuts.append((reason, factor))

    def without(self, reason: str) -> Floats:
        """What the other cuts keep."""
        kept = np.ones(len(self.block))
        for factor in (factor for code, factor in self._cuts if code != reason):
            kept *= factor
        return kept

    def cut_ineligible(self) -> None:
        block = self.block
        if not block.eligible.all():
            banned = self.roster.banned[block.source]
            self.cut("banned", ~banned)
            self.cut("own", block.eligible | banned)
        self.cut("uncertain", block.strength)

    def cut_suspects(self) -> None:
        """Vouching or clearing counts at once, without a refit."""
        block, found, source = self.block, self.accounts, self.block.source
        if (found.own_share < 1).any():
            self.cut_unless_cleared("duplicate", found.own_share[source])
        for reason in np.unique(found.doubt_reason[found.doubt > 0]):
            doubt = found.doubt * (found.doubt_reason == reason)
            self.cut_unless_cleared(CODES[1 + reason], 1 - doubt[source])
        if found.ring_belief.any():
            # Banned members count here, or banning part of a ring would free the rest.
            together = self._together(
                np.where(self.roster.above_suspicion, BLANK, found.ring), block.strength
            )
            self.cut_unless_cleared("ring", 1 - found.ring_belief[source] * (1 - held(together, 1)))
        if block.author is not None and found.circle_belief.any():
            among = (block.author != BLANK) & (found.circle[source] == found.circle[block.author])
            self.cut_unless_cleared("trading", 1 - found.circle_belief[source] * among)
        if block.author is not None and found.victim_beliefs.any():
            aimed = found.victims[source] == self.roster.ids[block.author, None]
            belief = (found.victim_beliefs[source] * aimed).max(1)
            hostile = block.value < 0.5 if block.graded else True
            self.cut_unless_cleared("campaign", 1 - belief * hostile * (block.author != BLANK))

    def cut_linked(self, norms: Norms) -> None:
        """Accounts that share an identifier are one voice where they agree, and none on their own work."""
        block, found = self.block, self.accounts
        if not found.linked.any():
            return
        link, size = np.where(self.roster.above_suspicion, BLANK, found.link), found.linked[block.source]
        together = self._together(link, self.kept)
        belief = links.belief(size, together, block.alike(self.kept) - together, norms.sources)
        left = capped(together, 1)
        if block.author is not None:
            on_own_work = (block.author != BLANK) & (link[block.source] == link[block.author])
            left *= ~on_own_work
        self.cut("linked", 1 - belief * (link[block.source] != BLANK) * (1 - left))

    def cut_crowds(self, norms: Norms) -> None:
        """The narrowest crowds are held first, so that they cost those of other days or views nothing."""
        block, totals = self.block, crowds.by_rank(self.block, self.kept, self.risen)
        usual = crowds.usual_numbers(totals, norms)
        if not len(rows := self._rows_on(crowds.worth_counting(block, self.kept, self.risen, totals, usual))):
            return
        whole, company = self.kept[rows], self.accounts.company[block.source[rows]]
        holding = Holding(whole, self.risen[:, rows])
        for timed in (False,) if block.time is None else (True, False):
            crowd = Crowd(block, rows, timed=timed)
            holding.hold_sides(crowd)
            before_volumes = holding.heads.sum(0)
            holding.hold_volumes(crowd, usual[:, block.proposition[rows]], company, norms.waves)
        self.plausible = self._factor(rows, ratio(holding.plausible.sum(0), whole, 1))
        # The last step holds back numbers alone, which came in no rush and took no unusual side.
        self.cut("burst", self._factor(rows, ratio(before_volumes, whole, 1)))
        self.cut("unproven", self._factor(rows, ratio(holding.heads.sum(0), before_volumes, 1)))

    def cut_swings(self) -> None:
        if len(rows := self._rows_on(self.block.tally(self.kept).max(0) > VOICES[ESTABLISHED])):
            left = left_by_swings(self.block, rows, self.kept[rows], self.risen[:, rows])
            self.swung = self._factor(rows, left)
            self.cut_unless_cleared("swing", self.swung)

    def _rows_on(self, propositions: Bools) -> Ints:
        """The exempt are in no crowd, nor are they its seniors: clearing a burst must accuse nobody."""
        exempt = self.roster.cleared[self.block.source]
        if self.block.vouched is not None:
            exempt |= self.block.vouched
        return np.flatnonzero(propositions[self.block.proposition] & ~exempt)

    def _factor(self, rows: Ints, left: Floats) -> Floats:
        factor = np.ones(len(self.block))
        factor[rows] = left.round(12)
        return factor

    def cut_risk(self, discount: Floats) -> None:
        if discount.any():
            self.cut_unless_cleared("risk", 1 - discount[self.block.source])

    def cap_ranks(self) -> None:
        """Where there is a right answer, a rank has only its VOICES, however usual its numbers are."""
        factor, votes = self.risen[ESTABLISHED], self.votes
        for voices, inside in zip(VOICES, credit.within(self.risen), strict=True):
            factor = (
                factor + inside * capped(self.block.total(votes * inside), voices)[self.block.proposition]
            )
        self.cut("unproven", factor)

    def fade(self, half_life: float) -> None:
        """Only established sources move a proposition's clock, so that newcomers cannot age them."""
        if self.block.time is not None and half_life < np.inf:
            self.cut("faded", fading(self.block.ages(self.votes * self.risen[UNPROVEN] > 0), half_life))

    def cut_unless_cleared(self, reason: str, factor: Floats) -> None:
        self.cut(reason, np.maximum(factor, self.roster.above_suspicion[self.block.source]))

    def _together(self, group: Ints, heads: Floats) -> Floats:
        """From each source's group: for each opinion, how many of that group give its answer there."""
        own = group[self.block.source]
        rows, found = np.flatnonzero(own != BLANK), np.zeros(len(own))
        _, side = numbered(own[rows] * self.block.answers * self.block.size + self.block.cell[rows])
        found[rows] = sums(side, heads[rows], 0)[side]
        return found

    def explained(self, weight: Floats) -> Arrays:
        """The columns of `Conclusion.opinions`. The reason is the cut that took most away."""
        trust = (self.accounts.trust * ~self.roster.banned)[self.block.source]
        code, deepest = np.zeros(len(trust), np.intp), np.full(len(trust), NOTICEABLE)
        for reason, factor in self._cuts:
            deeper = np.flatnonzero(factor < deepest)
            code[deeper], deepest[deeper] = 1 + list(REASONS).index(reason), factor[deeper]
        return {
            "source_trust": trust,
            "trust": trust * self.kept,
            "weight": weight,
            "votes": self.votes,
            "reason": CODES[code],
        }
