"""Opinions and verdicts as index arrays: the form in which every method sees them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tribe_trust.common.columns import BLANK, Bools, Floats, Ints

YES_NO = ("yes", "no")
PRIOR_WEIGHT = 2.0


@dataclass(frozen=True, kw_only=True)
class Claims:
    """Rows of opinions, or of verdicts (whose source is always 0).

    A plain vote has an `answer` index. Otherwise `answer` is BLANK and the row's `mass` is its
    (belief, disbelief, uncertainty); a rating at share x of its scale is (x, 1 - x, 0). Where
    `mass` is present it is filled for plain votes too. `time` is in seconds, NaN where unknown.
    """

    source: Ints
    proposition: Ints
    answer: Ints
    mass: Floats | None = None
    time: Floats | None = None

    @classmethod
    def empty(cls) -> "Claims":
        nothing = np.empty(0, np.intp)
        return cls(source=nothing, proposition=nothing, answer=nothing)

    def __len__(self) -> int:
        return len(self.source)

    def __getitem__(self, rows: Ints | Bools | slice) -> "Claims":
        parts: dict[str, Any] = {name: part[rows] for name, part in vars(self).items() if part is not None}
        return Claims(**parts)

    def stated(self) -> "Claims":
        """Without abstentions and withdrawals."""
        keep = self.answer != BLANK if self.mass is None else ~np.isnan(self.mass[:, 0])
        return self if keep.all() else self[keep]

    def latest(self) -> "Claims":
        """One row per proposition and source, sorted so. An unknown time is the earliest; then rows count."""
        pair = self.proposition * (int(self.source.max(initial=0)) + 1) + self.source
        if (pair[1:] > pair[:-1]).all():
            return self
        order = np.argsort(pair)
        last = np.append(np.diff(pair[order]) != 0, True)
        if not last.all():
            times = () if self.time is None else (np.nan_to_num(self.time, nan=-1),)
            order = np.lexsort((*times, pair))[last]
        return self[order]


def masses(answer: Ints, numbers: dict[str, Floats], scale: tuple[float, float] | None) -> Floats | None:
    """The `mass` of rows given as ratings, evidence or beliefs. None if all are plain votes."""
    if scale:
        share = (numbers["rating"] - scale[0]) / (scale[1] - scale[0])
        return np.stack([share, 1 - share, 0 * share], axis=1)
    if not numbers:
        return None
    mass = np.full((len(answer), 3), np.nan)
    mass[answer == 0], mass[answer == 1] = (1, 0, 0), (0, 1, 0)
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
class Shard:
    """All that is known about some of a topic's propositions, which it numbers from 0.

    Sources are numbered across the whole topic. `judged` holds, for each proposition with a
    verdict, the opinions that stood when it was given: a later vote, change or withdrawal is
    not in it. All three are sorted by proposition, then source.
    """

    propositions: int
    opinions: Claims
    verdicts: Claims
    judged: Claims
    # A method may keep here what it derives from the shard alone. It can be empty in any round.
    cache: dict[str, Any] = field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, propositions: int, history: Claims, verdicts: Claims) -> "Shard":
        verdicts = verdicts.latest().stated()
        settled_at = np.full(propositions, -np.inf)
        settled_at[verdicts.proposition] = (
            np.inf if verdicts.time is None else np.nan_to_num(verdicts.time, nan=np.inf)
        )
        cast_at = -1 if history.time is None else np.nan_to_num(history.time, nan=-1)
        judged = history[cast_at <= settled_at[history.proposition]]
        return cls(
            propositions=propositions,
            opinions=history.latest().stated(),
            verdicts=verdicts,
            judged=judged.latest().stated(),
        )
