"""Learns how each source confuses the answers, by expectation maximisation (Dawid and Skene 1979).

People err together on hard cases. So, as in EBCC (Li, Rubinstein and Cohn 2019), each answer k has
subtypes m, here "clear" and "hard", and source s says a with its own chance p[s, a, k, m]:

    E step    belief[j, k, m] ∝ base[k, m] * Π over the votes on j of p[s, a, k, m] ^ weight of the vote
    M step    p[s, a, k, m] = λ * (the source's counts, smoothed towards g) + (1 - λ) * g

g puts the source's accuracy on a = k, and spreads its errors as the whole topic does. λ = 2 / answers,
because a larger matrix is easier to bend towards a wrong truth. Past DETAILED answers a source has
only an accuracy (the one-coin model), which is λ = 0 without the matrices.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from tribe_trust.common.columns import Floats
from tribe_trust.core import constants
from tribe_trust.core.arrays.ballots import Ballots
from tribe_trust.core.arrays.sums import joined, softmax
from tribe_trust.core.arrays.threads import THREADS, each, summed

# How soon a source's record on one answer outweighs its accuracy.
ANSWER_PRIOR = 6.0
# A proposition starts as clear with the chance that this many votes would all agree.
CLEAR = 3.0
DETAILED = 10
SUBTYPES = 2
TOLERANCE = 1e-3  # the mean change of a proposition's belief
MOST_ROUNDS = 25
SOURCES_AT_ONCE = 1 << 13


@dataclass(frozen=True, kw_only=True)
class Agreement:
    """By answer and source: how often it `said` that answer, was `right` to, and that answer was `true`.

    Past DETAILED answers there is one row for all of them.
    """

    said: Floats
    right: Floats
    true: Floats


@dataclass(frozen=True, kw_only=True)
class Learned:
    """`belief` is by answer and proposition, and is 0 where nothing is known."""

    belief: Floats
    agreement: Agreement
    converged: bool


class Start(NamedTuple):
    """A block's votes: how much of each is kept, how much it tells of its source, and the answers' shares."""

    kept: Floats
    relevance: Floats
    shares: Floats


# From the agreement so far: each source's accuracy, and its weight by answer.
Assess = Callable[[Agreement], tuple[Floats, Floats]]


def width(answers: int) -> int:
    return answers if answers <= DETAILED else 1


class Part:
    """One core's propositions, as sparse matrices of their votes.

    `on_propositions` has each vote's weight as evidence on its proposition, and `on_sources` on its source.
    """

    def __init__(self, blocks: Sequence[Ballots], starts: Sequence[Start], sources: int) -> None:
        answers, self.span = blocks[0].answers, slice(blocks[0].span.start, blocks[-1].span.stop)
        size, firmness = self.span.stop - self.span.start, joined(block.firmness for block in blocks)
        self.settled = np.flatnonzero(firmness)
        self.truth = np.arange(answers)[:, None] == joined(block.truth for block in blocks)[self.settled]
        self.emphasis = np.where(firmness > 0, constants.VERDICT_WORTH * firmness, 1)
        kept, relevance, self.shares = map(joined, zip(*starts, strict=True))
        if answers <= DETAILED:
            column = joined((block.answer * sources + block.source).astype(np.int32) for block in blocks)
            first = np.append(0, joined(block.voters for block in blocks).cumsum()).astype(np.int32)
            shape = size, answers * sources
            self.on_propositions, self.on_sources = (
                csr_array((data, column, first), shape) for data in (kept, relevance)
            )
        else:
            cell = joined(b.answer * size + b.proposition + b.span.start - self.span.start for b in blocks)
            at, shape = (cell, joined(block.source for block in blocks)), (answers * size, sources)
            self.on_propositions, self.on_sources = (
                csr_array((data, at), shape) for data in (kept, relevance)
            )
        self.known = self.shares.any(0)
        clear = self.shares**CLEAR
        # By answer, subtype and proposition.
        self.belief = self.shares[:, None] * (np.stack([clear, 1 - clear], 1) if answers <= DETAILED else 1)
        self._obey()

    def believe(self, scores: Floats) -> float:
        """Takes new log odds, by answer and subtype together. Returns how far the answers' beliefs moved."""
        before, self.belief = self.belief.sum(1), softmax(scores).reshape(self.belief.shape)
        self.belief *= self.known
        self._obey()
        return float(np.abs(self.belief.sum(1) - before).sum() / 2)

    def _obey(self) -> None:
        """A verdict fixes the answer, and leaves only the subtype to be inferred."""
        ruled = self.belief[:, :, self.settled] + 1e-200
        self.belief[:, :, self.settled] = self.truth[:, None] * ruled / ruled.sum(1, keepdims=True)


def parts_of(blocks: Sequence[Ballots], starts: Sequence[Start], sources: int) -> list[Part]:
    step = -(-len(blocks) // THREADS)
    runs = [slice(first, first + step) for first in range(0, len(blocks), step)]
    return list(each(lambda run: Part(blocks[run], starts[run], sources), runs))


def learn(parts: Sequence[Part], assess: Assess) -> Learned:
    step = _detailed_round if len(parts[0].belief) <= DETAILED else _one_coin_round
    for _ in range(MOST_ROUNDS):
        counts = np.sum([part.belief.sum(2) for part in parts], 0)
        agreement, moved = step(parts, np.log(counts + constants.COHORT_PRIOR / len(counts) / 2), assess)
        if converged := moved <= TOLERANCE * sum(part.known.sum() for part in parts):
            break
    belief = joined(part.belief.sum(1) for part in parts)
    return Learned(belief=belief, agreement=agreement, converged=bool(converged))


def _detailed_round(parts: Sequence[Part], base: Floats, assess: Assess) -> tuple[Agreement, float]:
    answers, same = len(base), np.eye(len(base))[:, :, None, None]

    def count(part: Part) -> Floats:
        counts: Floats = part.on_sources.T @ (part.belief * part.emphasis).reshape(base.size, -1).T
        return counts

    # Axes: what was said, the source, what is true, the subtype. It is overwritten with the evidence.
    table = summed(count, parts).reshape(answers, -1, answers, SUBTYPES)
    runs = [
        slice(start, start + SOURCES_AT_ONCE) for start in range(0, max(table.shape[1], 1), SOURCES_AT_ONCE)
    ]

    def by_source(run: slice) -> Floats:
        """With the source as the last axis, along which NumPy is fast."""
        return np.ascontiguousarray(table[:, run].transpose(0, 2, 3, 1))

    def agreeing(run: slice) -> Floats:
        counts = by_source(run).sum(2)
        return np.stack([counts.sum(1), np.einsum("aas->as", counts), counts.sum(0)])

    said, right, true = joined(each(agreeing, runs))
    accuracy, weight = assess(agreement := Agreement(said=said, right=right, true=true))
    errors = np.einsum("s,askm->akm", weight.any(0).astype(float), table)[..., None]
    errors = (1 - same) * (errors.sum(2, keepdims=True) + 2)

    def estimate(run: slice) -> None:
        counts = by_source(run)
        cases = counts.sum(0)
        own = 2 / answers / (cases + ANSWER_PRIOR)
        counts *= own
        counts += (same * accuracy[run] + errors / errors.sum(0) * (1 - accuracy[run])) * (1 - own * cases)
        # No vote counts against its answer, or a known liar could steer by telling the truth.
        table[:, run] = (np.log(counts) * (weight[:, None, None, run] > 0)).transpose(0, 3, 1, 2)

    def infer(part: Part) -> float:
        scores = part.on_propositions @ table.reshape(-1, base.size)
        return part.believe(np.add(scores.T, base.reshape(-1, 1), order="C"))

    list(each(estimate, runs))
    return agreement, sum(each(infer, parts))


def _one_coin_round(parts: Sequence[Part], base: Floats, assess: Assess) -> tuple[Agreement, float]:
    def count(part: Part) -> Floats:
        right = part.belief[:, 0] * part.emphasis
        said = np.broadcast_to(right.sum(0), right.shape)
        return np.stack([part.on_sources.T @ each.ravel() for each in (right, said)])

    right, said = summed(count, parts)[:, None]
    weight = assess(agreement := Agreement(said=said, right=right, true=said))[1][0]
    return agreement, sum(
        each(lambda part: part.believe((part.on_propositions @ weight).reshape(len(base), -1) + base), parts)
    )
