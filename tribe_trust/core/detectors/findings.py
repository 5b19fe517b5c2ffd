"""What every detector returns. A detector never touches a weight: `suspicion` and `weights` do that."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np

from tribe_trust.common.columns import BLANK, Floats, Ints
from tribe_trust.core.arrays.sums import joined
from tribe_trust.core.constants import FALSE_ALARM
from tribe_trust.core.degrees import between
from tribe_trust.core.model import Group

STRONGEST = 99.0
# Two accounts may be a couple, and are not named as a group.
FEWEST_NAMED = 3
# So many groups, over this share of a topic, are how the site works.
SEVERAL, WIDESPREAD = 5, 0.25


class Scope(Enum):
    """Which of its members' opinions a finding is about."""

    TOGETHER = auto()  # those on which they meet and agree
    COPIED = auto()  # all, which are one voice between them
    AMONG = auto()  # those on each other's work
    AGAINST = auto()  # those against its `author`
    EVERYWHERE = auto()  # all
    NOWHERE = auto()  # none beyond those that were held back when they arrived


@dataclass(frozen=True, kw_only=True)
class Finding:
    """Who acts together, and where.

    `belief` runs from 0 to 1, for all the sources or for each, and is how far their opinions are cut.
    `surprise` is minus the log of the chance of such a finding on an honest topic.
    """

    kind: str
    scope: Scope
    sources: Ints
    propositions: Ints = field(default_factory=lambda: np.empty(0, np.intp))
    author: int = BLANK
    belief: Floats | float
    surprise: float = 0.0
    evidence: dict[str, float] = field(default_factory=dict)

    @property
    def is_named(self) -> bool:
        """Whether moderators are told. Nothing but the report depends on this."""
        return self.surprise > -np.log(FALSE_ALARM) and bool(np.mean(self.belief) >= 0.5)

    def group(self) -> Group:
        return Group(
            kind=self.kind,
            sources=self.sources,
            propositions=self.propositions,
            strength=round(min(self.surprise / float(np.log(10)), STRONGEST), 1),
            evidence=self.evidence,
        )


def unusual(groups: Sequence[Ints], present: float) -> float:
    """Falls to 0 where groups of sources or of propositions are the custom, as with work in batches."""
    covered = len(np.unique(joined(groups))) / present if groups else 0
    several = between(len(groups), SEVERAL / 2, SEVERAL)
    return float(1 - several * between(covered, WIDESPREAD / 2, WIDESPREAD))


def named_once(findings: Sequence[Finding]) -> list[Finding]:
    """Those that are named, without any that only repeat the members of an earlier one."""
    named, known = [], set[int]()
    for finding in findings:
        # Each campaign is about another author.
        if finding.is_named and (finding.scope is Scope.AGAINST or not known.issuperset(finding.sources)):
            named.append(finding)
            known.update(finding.sources)
    return named
