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

import numpy as np
from scipy.sparse import csr_array

from tribe_trust.common.columns import Bools, Floats
from tribe_trust.core.adaptive import constants
from tribe_trust.core.adaptive.ballots import THREADS, Ballots, each, joined, softmax, summed

DETAILED = 10
SUBTYPES = 2
TOLERANCE = 1e-3  # the mean change of a proposition's belief
MOST_ROUNDS = 25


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


# From the agreement so far: each source's accuracy, and its weight by answer.
Assess = Callable[[Agreement], tuple[Floats, Floats]]


def width(answers: int) -> int:
    return answers if answers <= DETAILED else 1


class Part:
    """One core's propositions, as sparse matrices of their votes.

    `heard` has the weight of each vote as evidence on its proposition, and `heeded` on its source.
    """

    def __init__(self, blocks: Sequence[Ballots], kept: Floats, heed: Floats, sources: int) -> None:
        answers, self.span = blocks[0].answers, slice(blocks[0].span.start, blocks[-1].span.stop)
        size, firmness = self.span.stop - self.span.start, joined(block.firmness for block in blocks)
        self.settled = np.flatnonzero(firmness)
        self.truth = np.arange(answers)[:, None] == joined(block.truth for block in blocks)[self.settled]
        self.emphasis = np.where(firmness > 0, constants.VERDICT_WORTH * firmness, 1)
        if answers <= DETAILED:
            column = joined(block.answer * sources + block.source for block in blocks)
            starts, shape = (
                np.append(0, joined(block.voters for block in blocks).cumsum()),
                (size, answers * sources),
            )
            self.heard, self.heeded = (csr_array((data, column, starts), shape) for data in (kept, heed))
        else:
            cell = joined(b.answer * size + b.proposition + b.span.start - self.span.start for b in blocks)
            at, shape = (cell, joined(block.source for block in blocks)), (answers * size, sources)
            self.heard, self.heeded = (csr_array((data, at), shape) for data in (kept, heed))

    def obeying(self, belief: Floats) -> Floats:
        """Beliefs by answer, subtype and proposition, with verdicts in place of what they overrule."""
        ruled = belief[:, :, self.settled] + 1e-200
        belief[:, :, self.settled] = self.truth[:, None] * ruled / ruled.sum(1, keepdims=True)
        return belief


def parts_of(
    blocks: Sequence[Ballots], kept: Sequence[Floats], heed: Sequence[Floats], sources: int
) -> list[Part]:
    def part(run: slice) -> Part:
        return Part(blocks[run], joined(kept[run]), joined(heed[run]), sources)

    step = -(-len(blocks) // THREADS)
    return list(each(part, [slice(start, start + step) for start in range(0, len(blocks), step)]))


def learn(parts: Sequence[Part], shares: Floats, assess: Assess) -> Learned:
    """Starts from `shares`, each answer's share of the vote on each proposition."""
    answers, known = len(shares), shares.sum(0) > 0
    step = _detailed_round if answers <= DETAILED else _one_coin_round
    clear = shares**constants.CLEAR
    start = (
        shares[:, None] * np.stack([clear, 1 - clear], 1) if answers <= DETAILED else shares[:, None].copy()
    )
    belief = joined(part.obeying(start[:, :, part.span]) for part in parts)
    for _ in range(MOST_ROUNDS):
        before, (agreement, belief) = belief, step(parts, belief, assess, known)
        if converged := np.abs((belief - before).sum(1)).sum() <= 2 * TOLERANCE * known.sum():
            break
    return Learned(belief=belief.sum(1), agreement=agreement, converged=bool(converged))


def _base(belief: Floats) -> Floats:
    base: Floats = np.log(belief.sum(2, keepdims=True) + constants.COHORT_PRIOR / len(belief) / 2)
    return base


def _detailed_round(
    parts: Sequence[Part], belief: Floats, assess: Assess, known: Bools
) -> tuple[Agreement, Floats]:
    answers, base = len(belief), _base(belief)
    same = np.eye(answers)[:, :, None, None]

    def count(part: Part) -> Floats:
        counts: Floats = (
            part.heeded.T @ (belief[:, :, part.span] * part.emphasis).reshape(SUBTYPES * answers, -1).T
        )
        return counts

    # Axes: what was said, what is true, the subtype, the source.
    counts = np.ascontiguousarray(
        summed(count, parts).reshape(answers, -1, answers, SUBTYPES).transpose(0, 2, 3, 1)
    )
    true, right = counts.sum(0), np.einsum("aams->as", counts)
    agreement = Agreement(said=counts.sum((1, 2)), right=right, true=true.sum(1))
    accuracy, weight = assess(agreement)

    errors = (1 - same) * ((counts @ weight.any(0)).sum(2) + 2)[:, :, None, None]
    pooled = same * accuracy + errors / errors.sum(0) * (1 - accuracy)
    own = 2 / answers / (true + constants.ANSWER_PRIOR)
    counts *= own
    counts += pooled * (1 - own * true)
    evidence = np.log(counts, out=counts)
    # No vote counts against its answer, or a known liar could steer by telling the truth.
    evidence *= (weight > 0)[:, None, None]
    evidence = evidence.transpose(0, 3, 1, 2).reshape(-1, answers * SUBTYPES)

    def infer(part: Part) -> Floats:
        scores = np.ascontiguousarray((part.heard @ evidence).T) + base.reshape(-1, 1)
        return part.obeying((softmax(scores) * known[part.span]).reshape(answers, SUBTYPES, -1))

    return agreement, joined(each(infer, parts))


def _one_coin_round(
    parts: Sequence[Part], belief: Floats, assess: Assess, known: Bools
) -> tuple[Agreement, Floats]:
    def count(part: Part) -> Floats:
        right = belief[:, 0, part.span] * part.emphasis
        said = np.broadcast_to(right.sum(0), right.shape)
        return np.stack([part.heeded.T @ each.ravel() for each in (right, said)])

    right, said = summed(count, parts)[:, None]
    agreement = Agreement(said=said, right=right, true=said)
    weight, base = assess(agreement)[1][0], _base(belief)[:, 0]

    def infer(part: Part) -> Floats:
        scores = (part.heard @ weight).reshape(len(belief), -1) + base
        return part.obeying((softmax(scores) * known[part.span])[:, None])

    return agreement, joined(each(infer, parts))
