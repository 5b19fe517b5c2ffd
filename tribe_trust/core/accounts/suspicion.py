"""The findings against each source, as the few numbers that are stored with it and weigh its live votes."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from tribe_trust.common.columns import BLANK, Floats, Ints
from tribe_trust.core.detectors.findings import Finding, Scope
from tribe_trust.core.facts import Roster
from tribe_trust.reasons import REASONS

# The campaigns that are kept for one source.
VICTIMS = 3
# The reason for doubting a source that is not named.
SUSPECT = list(REASONS).index("suspect")


@dataclass(frozen=True, kw_only=True)
class Suspicion:
    """There are fields for each `Scope`. A group is known by the id of its first member, or is BLANK."""

    ring: Ints
    ring_belief: Floats
    own_share: Floats  # of the one voice that it shares with its copies
    circle: Ints
    circle_belief: Floats
    victims: Ints
    victim_beliefs: Floats
    doubt: Floats  # of all its opinions
    doubt_reason: Ints  # a place in REASONS

    @staticmethod
    def of(roster: Roster, findings: Iterable[Finding] = ()) -> "Suspicion":
        """Of two findings that would take one place, the stronger is kept."""
        size = len(roster)
        found = Suspicion(
            ring=np.full(size, BLANK),
            ring_belief=np.zeros(size),
            own_share=np.ones(size),
            circle=np.full(size, BLANK),
            circle_belief=np.zeros(size),
            victims=np.full((size, VICTIMS), BLANK),
            victim_beliefs=np.zeros((size, VICTIMS)),
            doubt=np.zeros(size),
            doubt_reason=np.full(size, SUSPECT, np.int8),
        )
        for finding in sorted(findings, key=lambda each: float(np.mean(each.belief))):
            found._add(finding, roster.ids)
        return found

    def _add(self, finding: Finding, ids: Ints) -> None:
        members, belief = finding.sources, finding.belief
        match finding.scope:
            case Scope.TOGETHER:
                self.ring[members], self.ring_belief[members] = ids[members[0]], belief
            case Scope.COPIED:
                # Just enough more than one voice to break a tie.
                self.own_share[members] = 1 - belief * (1 - 1.02 / len(members))
            case Scope.AMONG:
                self.circle[members], self.circle_belief[members] = ids[members[0]], belief
            case Scope.AGAINST:
                weakest = members, self.victim_beliefs[members].argmin(1)
                self.victims[weakest], self.victim_beliefs[weakest] = ids[finding.author], belief
            case Scope.EVERYWHERE:
                reason = list(REASONS).index(finding.kind) if finding.is_named else SUSPECT
                self.doubt_reason[members[belief >= self.doubt[members]]] = reason
                self.doubt[members] = 1 - (1 - self.doubt[members]) * (1 - belief)

    def unsuspected(self) -> Floats:
        """From 0 to 1, whatever moderators have decided."""
        beliefs = [self.ring_belief, self.circle_belief, self.victim_beliefs.max(1), self.doubt]
        left: Floats = (1 - np.max(beliefs, 0)) * self.own_share
        return left

    def good_faith(self, roster: Roster) -> Floats:
        """It scales a source's trust, its credit and its days towards a tier."""
        return np.where(roster.above_suspicion, 1, self.unsuspected())
