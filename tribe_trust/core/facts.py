"""Opinions and verdicts as index arrays: the form in which every method sees them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from tribe_trust.common.columns import BLANK, Bools, Floats, Ints, stable_order

if TYPE_CHECKING:
    from tribe_trust.core.tables.evidence import Evidence

YES_NO = ("yes", "no")
PRIOR_WEIGHT = 2.0
HIT = 0.25  # TRIBE's δp


def is_hit(distance: Floats | float) -> Bools:
    """Whether two statements agree. `distance` runs from 0 (the same) to 1 (opposite)."""
    return np.less_equal(distance, HIT + 1e-9)


@dataclass(frozen=True, kw_only=True)
class Claims:
    """Rows of opinions, or of verdicts (whose source is always 0).

    A plain vote has an `answer` index. Otherwise `answer` is BLANK and the row's `mass` is its
    (belief, disbelief, uncertainty); a rating at share x of its scale is (x, 1 - x, 0). Where
    `mass` is present it is filled for plain votes too. `time` is in seconds, NaN where unknown.
    `vouched` marks the opinions for which one of the host's traits vouches.
    """

    source: Ints
    proposition: Ints
    answer: Ints
    mass: Floats | None = None
    time: Floats | None = None
    vouched: Bools | None = None

    @classmethod
    def empty(cls) -> "Claims":
        nothing = np.empty(0, np.intp)
        return cls(source=nothing, proposition=nothing, answer=nothing)

    @classmethod
    def joined(cls, parts: Sequence["Claims"]) -> "Claims":
        """End to end. A part that lacks an optional column gets it if another has it."""
        mass, time, vouched = None, None, None
        if any(part.vouched is not None for part in parts):
            vouched = np.concatenate(
                [np.zeros(len(x), bool) if x.vouched is None else x.vouched for x in parts]
            )
        if any(part.mass is not None for part in parts):
            mass = np.concatenate([_plain(part.answer) if part.mass is None else part.mass for part in parts])
        if any(part.time is not None for part in parts):
            time = np.concatenate([part.times(np.nan) for part in parts])
        return cls(
            source=np.concatenate([part.source for part in parts]),
            proposition=np.concatenate([part.proposition for part in parts]),
            answer=np.concatenate([part.answer for part in parts]),
            mass=mass,
            time=time,
            vouched=vouched,
        )

    def __len__(self) -> int:
        return len(self.source)

    def times(self, unknown: float) -> Floats:
        return np.full(len(self), unknown) if self.time is None else np.nan_to_num(self.time, nan=unknown)

    def expectations(self, answers: int) -> Floats:
        """The probability that each row gives to each answer."""
        if self.mass is None:
            return np.eye(answers)[self.answer]
        return self.mass[:, :2] + self.mass[:, 2:] / 2

    def __getitem__(self, rows: Ints | Bools | slice) -> "Claims":
        parts: dict[str, Any] = {name: part[rows] for name, part in vars(self).items() if part is not None}
        return Claims(**parts)

    def is_stated(self) -> Bools:
        """False for abstentions and withdrawals."""
        return self.answer != BLANK if self.mass is None else ~np.isnan(self.mass[:, 0])

    def stated(self) -> "Claims":
        keep = self.is_stated()
        return self if keep.all() else self[keep]

    def latest(self) -> "Claims":
        """One row per proposition and source, sorted so. An unknown time is the earliest; then rows count."""
        pair = self.proposition * (int(self.source.max(initial=0)) + 1) + self.source
        if (pair[1:] > pair[:-1]).all():
            return self
        order = stable_order(pair)
        last = np.append(np.diff(pair[order]) != 0, True)
        if self.time is not None and not last.all():
            # Few rows repeat, so only those are sorted again, by time.
            places = np.flatnonzero(~last | np.append(False, ~last[:-1]))
            rows = order[places]
            order[places] = rows[np.lexsort((self[rows].times(-1), pair[rows]))]
        return self[order[last]]


def _plain(answer: Ints) -> Floats:
    mass = np.full((len(answer), 3), np.nan)
    mass[answer == 0], mass[answer == 1] = (1, 0, 0), (0, 1, 0)
    return mass


def masses(answer: Ints, numbers: dict[str, Floats]) -> Floats | None:
    """The `mass` of yes/no rows, some of them given as evidence or beliefs. None if all are plain votes."""
    if not numbers:
        return None
    mass = _plain(answer)
    if "positive" in numbers:
        parts = np.stack([numbers["positive"], numbers["negative"], np.full(len(answer), PRIOR_WEIGHT)], 1)
        given = ~np.isnan(parts[:, 0])
        mass[given] = parts[given] / parts[given].sum(1, keepdims=True)
    if "belief" in numbers:
        belief, disbelief = numbers["belief"], numbers["disbelief"]
        rest = 1 - belief - disbelief
        given = ~np.isnan(belief)
        # 0.7 and 0.3 leave a rounding crumb, which must not pass for uncertainty.
        mass[given] = np.stack([belief, disbelief, np.where(rest < 1e-15, 0, rest)], 1)[given]
    return mass


@dataclass(frozen=True, kw_only=True)
class Roster:
    """What is known about each source apart from its opinions on this topic."""

    # Numbers that stay the same from one fit to the next, so that a state can name another source.
    ids: Ints
    vouched: Bools
    banned: Bools
    # A moderator has found it to be fake. It is banned too.
    fake: Bools
    # A moderator has looked at what it did on this topic, and found no fault.
    cleared: Bools
    # Agreements and disagreements with verdicts on other topics.
    hits_elsewhere: Floats
    misses_elsewhere: Floats
    # Anyone can speak through this source, so no record may raise it above a newcomer.
    anonymous: Bools
    # Its highest risk on another topic, going by that topic alone, or NaN.
    risk_elsewhere: Floats

    @classmethod
    def of_strangers(cls, size: int) -> "Roster":
        no, none = np.zeros(size, bool), np.zeros(size)
        return cls(
            ids=np.arange(size),
            vouched=no,
            banned=no,
            fake=no,
            cleared=no,
            hits_elsewhere=none,
            misses_elsewhere=none,
            anonymous=no,
            risk_elsewhere=none + np.nan,
        )

    def __len__(self) -> int:
        return len(self.vouched)

    @property
    def above_suspicion(self) -> Bools:
        return self.vouched | self.cleared


@dataclass(frozen=True, kw_only=True)
class Facts:
    """All that is known about some or all of a topic's propositions, which it numbers from 0.

    `judged` holds, for each proposition with a verdict, the opinions that stood when it was given:
    a later vote, change or withdrawal is not in it. All claims are sorted by proposition, then source.
    `authors` has each proposition's author as a source, or BLANK; it is None if none has one.
    """

    roster: Roster
    propositions: int
    opinions: Claims
    verdicts: Claims
    judged: Claims
    authors: Ints | None = None
    # Only a fit needs it.
    evidence: "Evidence | None" = None

    @classmethod
    def of(
        cls, roster: Roster, propositions: int, history: Claims, verdicts: Claims, authors: Ints | None = None
    ) -> "Facts":
        verdicts = verdicts.latest().stated()
        return cls(
            roster=roster,
            propositions=propositions,
            opinions=history.latest().stated(),
            verdicts=verdicts,
            judged=held_at_verdict(propositions, history, verdicts),
            authors=authors,
        )

    def answerable(self) -> Claims:
        """What sources answer for: their opinions, or where there is a verdict, those that it judged."""
        if self.opinions.time is None or not len(self.verdicts):
            return self.opinions
        unsettled = ~np.isin(self.opinions.proposition, self.verdicts.proposition, kind="table")
        both = Claims.joined([self.opinions[unsettled], self.judged])
        return both[np.argsort(both.proposition, kind="stable")]


def held_at_verdict(propositions: int, history: Claims, verdicts: Claims) -> Claims:
    settled_at = np.full(propositions, -np.inf)
    settled_at[verdicts.proposition] = verdicts.times(np.inf)
    cast_at = -1 if history.time is None else history.times(-1)
    return history[cast_at <= settled_at[history.proposition]].latest().stated()
