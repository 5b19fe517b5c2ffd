"""The one way in which an opinion is weighed, on every kind of topic, live and in a refit.

    weight = reliability * independence * (1 - discount for risk) * fading

A model brings the reliability and the fading. Independence is the product of the cuts here: for the findings
against a source, for the identifiers that it shares, and for the crowd that it came with.
"""

import numpy as np

from tribe_trust.common.columns import BLANK, Bools, Floats, Ints
from tribe_trust.core.accounts import credit, links
from tribe_trust.core.accounts.credit import ESTABLISHED, NEW, UNPROVEN
from tribe_trust.core.accounts.records import fading
from tribe_trust.core.accounts.state import Accounts, Norms
from tribe_trust.core.arrays.ballots import Ballots
from tribe_trust.core.arrays.sums import numbered, ratio, sums
from tribe_trust.core.degrees import capped, held
from tribe_trust.core.detectors.arrivals import crowds
from tribe_trust.core.detectors.arrivals.crowds import VOICES, Count, Crowd
from tribe_trust.core.facts import Roster
from tribe_trust.core.model import Arrays
from tribe_trust.reasons import REASONS

# A cut that leaves more than this is given as no reason.
NOTICEABLE = 0.95
# The runs of ranks whose sides are counted. They go together too, or a crowd could straddle them.
SIDES = (NEW, UNPROVEN), (NEW, NEW)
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
        # These are in no crowd. Nor are they a crowd's seniors, or clearing a burst would accuse the rest.
        self._exempt = roster.cleared[block.source] | (block.vouched is not None and block.vouched)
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
        own = block.author is not None and (block.author != BLANK) & (
            link[block.source] == link[block.author]
        )
        left = capped(together, 1) * np.logical_not(own)
        self.cut("linked", 1 - belief * (link[block.source] != BLANK) * (1 - left))

    def cut_crowds(self, norms: Norms) -> None:
        """The narrowest crowds are held first, so that they cost those of other days or views nothing.

        Ranks are held from the top down, so that a crowd cannot make room for one below it.
        """
        block, proven = self.block, self.risen[ESTABLISHED]
        totals = crowds.by_rank(block, self.kept, self.risen)
        usual = crowds.usual_numbers(totals, norms)
        crowded = crowds.worth_counting(block, self.kept, self.risen, totals, usual)
        if not len(rows := np.flatnonzero(crowded[block.proposition] & ~self._exempt)):
            return
        usual = usual[:, block.proposition[rows]]
        whole, company = self.kept[rows], self.accounts.company[block.source[rows]]
        # By rank, with the proven last: what is left of each opinion, and what honest people would explain.
        heads = whole * np.vstack([credit.within(self.risen[:, rows]), proven[rows]])
        plausible = heads.copy()

        def hold(ranks: slice, count: Count) -> None:
            heads[ranks] *= held(*count)
            plausible[ranks] *= capped(*count)

        for timed in (True, False) if block.time is not None else (False,):
            crowd, before_sides = Crowd(block, rows, timed=timed), heads.copy()
            for low, high in SIDES:
                ranks = slice(low, high + 1)
                if crowd.exceeds(within := heads[ranks].sum(0), VOICES[high]):
                    hold(ranks, crowd.one_side(within, heads[high + 1 :].sum(0), VOICES[high]))
            before_volume = heads.sum(0)
            for rank in (ESTABLISHED, UNPROVEN, NEW):
                if not crowd.exceeds(before_sides[rank], VOICES[rank]):
                    continue
                allowed = crowds.allowed_in_all(
                    crowd.total(heads[rank + 1 :].sum(0)), usual[rank], VOICES[rank]
                )
                withheld = before_sides[rank] - heads[rank]
                count = crowd.volume(heads[rank], withheld, allowed, company, norms.waves[rank])
                hold(slice(rank, rank + 1), count)

        def spread(part: Floats, of: Floats) -> Floats:
            share = np.ones(len(block))
            share[rows] = ratio(part, of, 1).round(12)
            return share

        self.plausible = spread(plausible.sum(0), whole)
        # The last step holds back numbers alone, which came in no rush and took no unusual side.
        self.cut("burst", spread(before_volume, whole))
        self.cut("unproven", spread(heads.sum(0), before_volume))

    def cut_swings(self) -> None:
        """Regulars who suddenly say what few did before, or who swamp the proven, are not accused.

        They count as a few voices a day, and in all as no more than the proven.
        """
        block, voices = self.block, VOICES[ESTABLISHED]
        crowded = block.tally(self.kept).max(0) > voices
        if not len(rows := np.flatnonzero(crowded[block.proposition] & ~self._exempt)):
            return
        heads, risen, self.swung = self.kept[rows], self.risen[:, rows], np.ones(len(block))
        regular, proven = credit.within(risen)[ESTABLISHED], risen[ESTABLISHED]
        crowd = Crowd(block, rows, timed=False)
        count = crowd.one_side(heads * regular, heads * proven, crowd.total(heads * proven).clip(voices))
        self.swung[rows] = 1 - regular * (1 - capped(*count))
        if block.time is not None:
            count = Crowd(block, rows, timed=True).one_side(heads * self.swung[rows], 0 * heads, voices)
            self.swung[rows] *= capped(*count)
        self.cut_unless_cleared("swing", self.swung)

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
