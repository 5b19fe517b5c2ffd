"""A shard's opinions in the form that the method computes on, in blocks that bound its memory."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from tribe_trust.common.columns import Bools, Floats, Ints
from tribe_trust.core.facts import Claims, Shard
from tribe_trust.core.method import Frame

BLOCK = 1 << 15
# Up to this many answers, a source has a weight for each. Beyond it, one weight serves all.
DETAILED = 10
NEAR = 0.25  # a rating within this share of the scale agrees with a verdict


def width(frame: Frame) -> int:
    return frame.answers if frame.answers <= DETAILED and not frame.scale else 1


def _backing(frame: Frame, claims: Claims) -> tuple[Ints, Floats, Floats]:
    """Each row's answer, strength and value."""
    whole = np.broadcast_to(1.0, len(claims))
    if claims.mass is None:
        return claims.answer, whole, whole
    lead = claims.mass[:, 0] - claims.mass[:, 1]
    return (lead < 0).astype(np.intp), whole if frame.scale else np.abs(lead), claims.mass[:, 0]


class Ballots:
    """The opinions on a run of propositions, which it numbers from 0.

    Each row backs one `answer` with a `strength` of at most 1, however much evidence it claims. A rating
    has its share of the scale as `value`. `truth` and `firmness` are each proposition's verdict, in the
    same terms. `judged` lists the rows that have a verdict, and `hit` says which of those agree with it.
    """

    def __init__(self, frame: Frame, claims: Claims, verdicts: Claims, first: int, after: int) -> None:
        claims, verdicts = (
            rows[slice(*np.searchsorted(rows.proposition, [first, after]))] for rows in (claims, verdicts)
        )
        self.size, self.answers = after - first, frame.answers
        self.source, self.proposition, self.time = claims.source, claims.proposition - first, claims.time
        self.answer, self.strength, self.value = _backing(frame, claims)
        self.cell = self.answer * self.size + self.proposition
        counts = np.bincount(self.proposition, minlength=self.size)
        self.voted, self.starts = counts > 0, np.append(0, counts.cumsum())

        ruled = verdicts.proposition - first
        self.truth, self.firmness, ruling = np.zeros(self.size, np.intp), *np.zeros((2, self.size))
        self.truth[ruled], self.firmness[ruled], ruling[ruled] = _backing(frame, verdicts)
        self.settled = self.firmness > 0
        self.judged = np.flatnonzero(self.settled[self.proposition] & (self.strength > 0))
        where = self.proposition[self.judged]
        if frame.scale:
            self.hit = np.abs(self.value[self.judged] - ruling[where]) <= NEAR + 1e-9
        else:
            self.hit = self.answer[self.judged] == self.truth[where]

    def __len__(self) -> int:
        return len(self.source)

    def at_verdict(self, table: Floats) -> Floats:
        """From a table by answer and proposition, the entries for the verdicts' answers."""
        return table[self.truth, np.arange(self.size)]

    def tally(self, amounts: Floats | Bools) -> Floats:
        """Sums by answer and proposition."""
        return sums(self.cell, amounts, self.answers * self.size).reshape(self.answers, self.size)

    def total(self, amounts: Floats | Bools) -> Floats:
        return sums(self.proposition, amounts, self.size)


def sums(index: Ints, amounts: Floats | Bools | None, size: int) -> Floats:
    return np.bincount(index, amounts, size).astype(float, copy=False)


def ratio(top: Floats | float, bottom: Floats, otherwise: float = 0.0) -> Floats:
    share: Floats = np.divide(
        top, bottom, out=np.full(np.broadcast(top, bottom).shape, otherwise, float), where=bottom > 0
    )
    return share


def normalised(scores: Floats) -> Floats:
    """Probabilities from log odds, one column per proposition."""
    odds: Floats = np.exp(scores - scores.max(0))
    odds /= odds.sum(0)
    return odds


def blocks(frame: Frame, shard: Shard, claims: Claims) -> Iterator[Ballots]:
    """At least one. A block outweighs the per-source sums that it yields, so that time stays linear."""
    rows = max(BLOCK, len(frame.roster) * width(frame))
    by_cells = np.arange(0, shard.propositions, max(1, 4 * rows // frame.answers))
    edges = [0, *np.union1d(claims.proposition[rows::rows], by_cells)[1:].tolist(), shard.propositions]
    for first, after in pairwise(edges):
        yield Ballots(frame, claims, shard.verdicts, first, after)


def record(frame: Frame, shard: Shard) -> list[Ballots]:
    """What sources answer for: their opinions, or where there is a verdict, those that stood then."""
    if "record" not in shard.cache:
        claims = shard.opinions
        if claims.time is not None and len(shard.verdicts):
            unsettled = claims[~np.isin(claims.proposition, shard.verdicts.proposition, kind="table")]
            places = np.searchsorted(unsettled.proposition, shard.judged.proposition)
            parts: dict[str, Any] = {
                name: None if part is None else np.insert(part, places, getattr(shard.judged, name), 0)
                for name, part in vars(unsettled).items()
            }
            claims = Claims(**parts)
        shard.cache["record"] = list(blocks(frame, shard, claims))
    found: list[Ballots] = shard.cache["record"]
    return found
