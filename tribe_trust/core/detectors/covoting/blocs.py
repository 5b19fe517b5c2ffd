"""Decides whether a camp is a ring. Honest crowds have camps too, so a split alone proves nothing.

An honest camp loses half of its disputes, and a ring any larger share r. So the log odds against a camp that
lost L verdicts and won W are

    log( 2 ∫ (2r)^L (2 - 2r)^W dr over r from 1/2 to 1 )
      + COHESION_ODDS * (cohesion - 1/2) * (how far the other camp is opposed to it, and has a line)
      - log(the chance that its disputes would meet so few verdicts), for a camp in lockstep

The belief that it is a ring grows with those odds, if it votes as one or outvotes the rest, and has lost a
verdict or dodged them. Camps that remain opposed are rivals: no one is accused, but what they dispute stays
in doubt.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betainc, betaln, expit, gammaincc

from tribe_trust.common.columns import Floats
from tribe_trust.core.accounts.suspicion import Suspicion
from tribe_trust.core.arrays.ballots import Ballots
from tribe_trust.core.arrays.sums import dot, sums
from tribe_trust.core.arrays.threads import summed
from tribe_trust.core.constants import FALSE_ALARM, FEWEST_TARGETS
from tribe_trust.core.degrees import between, past, significance, surprise_at
from tribe_trust.core.detectors.covoting import camps, copies, rings
from tribe_trust.core.detectors.covoting.disputes import OPPOSED, Disputes, measure
from tribe_trust.core.detectors.findings import FEWEST_NAMED, Finding, Scope
from tribe_trust.core.survey import Survey

MOST_RINGS = 3
# The log odds of being a ring that a cohesion of 1 adds, over one of 0.
COHESION_ODDS = 6.0
# The ranges over which belief grows: in the log odds against a camp, and in its share of the disputes' votes.
SUSPECT, DOMINANT = np.log([1.5, 3]), (0.5, 0.6)
# And in a source's chance of being in it. Many members' small doubts would otherwise add up to a voice.
MEMBER = 0.1, 0.9
PROOF = -np.log(FALSE_ALARM)


@dataclass(frozen=True, kw_only=True)
class Rivals(Finding):
    """Two opposed camps, of which neither is shown to be a ring."""

    camp: Floats  # each source's chance of being in the second
    edge: float  # the chance that the second is right in a dispute, going by the verdicts
    lockstep: float  # how far one of them votes as one


def find(survey: Survey) -> list[Finding]:
    """Sets copies aside, and then one ring at a time, and searches again without it."""
    found = copies.find(survey)
    share = Suspicion.of(survey.roster, found).own_share
    present = share * ~survey.roster.banned
    for _ in range(MOST_RINGS):
        search = outer = _Search(survey, present, share)
        if outer.may_hide_a_ring():
            inner = _Search(survey, present * (outer.membership(outer.smaller)[0] < PROOF), share)
            search = inner if inner.belief >= max(outer.belief, 0.5) else outer
        for finding in search.findings(taken=[each for each in found if each.scope is Scope.EVERYWHERE]):
            present = present.copy()
            present[finding.sources] *= 1 - finding.belief
            found.append(finding)
        if search.belief < 1:
            return found + outer.rivalry(1 - search.belief)
    return found


class _Search:
    """One split of the sources that are `present`, and the `belief` that its `camp` is a ring."""

    def __init__(self, survey: Survey, present: Floats, share: Floats) -> None:
        self.survey, self.present = survey, present
        self.split = camps.find_split(survey.blocks, survey.records, present)
        self.disputes = measure(survey.blocks, self.split, present, share)
        self.real = float(past(self.disputes.count, FEWEST_TARGETS / 2))
        odds, beliefs = _case(self.disputes)
        self.camp, self.smaller = int((beliefs * odds).argmax()), int(self.disputes.heads.argmin())
        self.odds, self.belief = float(odds[self.camp]), self.real * float(beliefs[self.camp])

    def may_hide_a_ring(self) -> bool:
        """The smaller camp's disputes may have drowned out a ring in the larger, or lumped it with others."""
        if self.belief == 1:
            return self.camp != self.smaller and self.disputes.lockstep[self.camp] < 0.5
        return self.real > 0 and self.disputes.opposition > 0 and self.disputes.lost.sum() >= 1

    def membership(self, camp: int) -> tuple[Floats, Floats]:
        """The log odds of following a camp on disputes as its members do, and not as the rest do.

        The first includes the cohort's prior. The second rests on the source's own votes alone.
        """

        def sided(block: Ballots) -> Floats:
            lines = camps.lines_of(block, self.split)
            both, *sides = lines.sides()
            each = block.strength / (lines.noise + both + sides[0] + sides[1])
            return np.stack([sums(block.source, side * each, self.survey.size) for side in sides])

        followed, left = summed(sided, self.survey.blocks)[[camp, 1 - camp]]
        inside = self.present * expit((2 * camp - 1) * self.split.lean)
        rate, usual = (
            (dot(x, followed) + 1) / (dot(x, followed + left) + 2) for x in (inside, self.present - inside)
        )
        own = followed * np.log(rate / usual) + left * np.log((1 - rate) / (1 - usual))
        return camps.with_cohorts(own, self.survey.records, self.present), own

    def findings(self, taken: list[Finding]) -> list[Finding]:
        """Those who are surely in the camp, and are not named yet, and those who only resemble them."""
        if not self.belief:
            return []
        survey, disputes, camp = self.survey, self.disputes, self.camp
        odds, own_odds = self.membership(camp)
        sure = (odds > PROOF + np.log(survey.size)) & (own_odds > 0) & survey.suspects & ~survey.roster.banned
        for finding in taken:
            sure[finding.sources] &= not finding.is_named
        sure &= sure.sum() >= FEWEST_NAMED
        evidence = {
            "disputed_propositions": round(disputes.count),
            "agreement": round(1 - (1 - disputes.cohesion[camp]) * (1 - 1 / survey.blocks[0].answers), 3),
            "verdicts_lost": round(disputes.lost[camp]),
            "verdicts_won": round(disputes.lost[1 - camp]),
        }
        belief = self.belief * between(expit(odds), *MEMBER)
        named = [replace(x, surprise=self.odds, evidence=evidence) for x in self._suspects(belief * sure)]
        return named + self._suspects(belief * ~sure)

    def rivalry(self, belief: float) -> list[Finding]:
        disputes, lockstep = self.disputes, float(self.disputes.lockstep.max())
        opposed = max(lockstep * disputes.opposition, disputes.opposed)
        if not (belief := belief * self.real * opposed):
            return []
        found: list[Finding] = [
            Rivals(
                kind=rings.KIND,
                scope=Scope.NOWHERE,
                sources=np.empty(0, np.intp),
                belief=belief,
                camp=expit(self.split.lean),
                edge=float((disputes.lost[0] + 1) / (disputes.lost.sum() + 2)),
                lockstep=lockstep,
            )
        ]
        if discipline := belief * _discipline(disputes)[self.smaller]:
            # It is not accused, but must not outvote a majority by discipline alone.
            found += self._suspects(discipline * between(expit(self.membership(self.smaller)[0]), *MEMBER))
        return found

    def _suspects(self, belief: Floats) -> list[Finding]:
        sources = np.flatnonzero(belief * self.survey.suspects)
        finding = Finding(kind=rings.KIND, scope=Scope.EVERYWHERE, sources=sources, belief=belief[sources])
        return [finding] if len(sources) else []


def _case(disputes: Disputes) -> tuple[Floats, Floats]:
    """The log odds that each camp is a ring, and the belief that it is one."""
    lost, won = disputes.lost, disputes.lost[::-1]
    odds = (
        betaln(won + 1, lost + 1)
        + (lost + won + 1) * np.log(2)
        - surprise_at(betainc(won + 1, lost + 1, 0.5))
    )
    # A ring may lie only where it expects no verdict. This is the Poisson chance of meeting so few.
    so_few = surprise_at(gammaincc(disputes.settled + 1, disputes.expected_settled))
    dodging = _discipline(disputes) * significance(so_few)
    # Against a crowd with no line, or one that is only less skilled, agreeing is no sign of anything.
    telling = disputes.opposition * np.maximum(disputes.coherent, disputes.lockstep)
    odds += dodging * so_few + COHESION_ODDS * (disputes.cohesion - 0.5) * telling
    # Honest camps lose disputes too. Short of lockstep, only one that outvotes the rest needs stopping.
    dominant = between(disputes.heads / max(disputes.heads.sum(), 1e-9), *DOMINANT) * disputes.cohesive
    caught = np.maximum(between(lost - won, 0.25, 0.75), dodging)
    return odds, between(odds, *SUSPECT) * np.maximum(dominant, disputes.lockstep) * caught


def _discipline(disputes: Disputes) -> Floats:
    """How far each camp is in lockstep against a looser one, and has won no more verdicts than it lost."""
    tighter = between(disputes.cohesion - disputes.cohesion[::-1], OPPOSED / 2, OPPOSED)
    unproven = 1 - between(disputes.lost[::-1] - disputes.lost, 0.25, 0.75)
    discipline: Floats = disputes.lockstep * tighter * unproven * disputes.opposed
    return discipline
