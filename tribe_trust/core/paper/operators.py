"""Subjective logic's fusion operators, for many propositions at once.

They fuse all of a proposition's opinions in one step, because averaging and weighted fusion are
not associative. `subjective` wraps them for single opinions.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tribe_trust.common.columns import Floats, Ints
from tribe_trust.exceptions import InvalidInput


@dataclass(frozen=True, kw_only=True)
class Batch:
    """Opinions, one a row. `belief[i, j]` is in the answer `answer[i, j]`, and the two broadcast.

    So a vote takes one column however many answers there are.
    """

    propositions: int
    answers: int
    proposition: Ints
    answer: Ints
    belief: Floats
    uncertainty: Floats

    def total(self, values: Floats) -> Floats:
        """Sums a number per opinion, by proposition."""
        return np.bincount(self.proposition, values, self.propositions).astype(float, copy=False)

    def total_by_answer(self, values: Floats) -> Floats:
        """Sums numbers shaped like `belief`, by proposition and answer."""
        cell = self.proposition[:, None] * self.answers + self.answer
        sums = np.bincount(cell.ravel(), values.ravel(), self.propositions * self.answers)
        return sums.reshape(self.propositions, self.answers).astype(float, copy=False)


def _precision(batch: Batch) -> tuple[Floats, Floats]:
    """1 / uncertainty in units of each proposition's largest, and that unit's inverse.

    This is the limit in which dogmatic opinions share all the weight evenly, and it cannot overflow.
    """
    least = np.ones(batch.propositions)
    np.minimum.at(least, batch.proposition, batch.uncertainty)
    ones = np.ones(len(batch.uncertainty))
    return np.divide(least[batch.proposition], batch.uncertainty, ones, where=batch.uncertainty > 0), least


def _cumulative(batch: Batch) -> tuple[Floats, Floats]:
    precision, least = _precision(batch)
    return batch.total_by_answer(batch.belief * precision[:, None]), least


def _averaging(batch: Batch) -> tuple[Floats, Floats]:
    belief, least = _cumulative(batch)
    return belief, least * np.bincount(batch.proposition, minlength=batch.propositions).clip(1)


def _weighted(batch: Batch) -> tuple[Floats, Floats]:
    precision, least = _precision(batch)
    confidence = batch.belief.sum(1)
    total = batch.total(confidence)
    belief = batch.total_by_answer(batch.belief * (precision * confidence)[:, None])
    return belief, np.where(total > 0, least * total, 1)


def _constraint(batch: Batch) -> tuple[Floats, Floats]:
    """Dempster's rule, from products of belief + uncertainty. Logarithms keep them from underflowing."""
    dogmatic = batch.uncertainty == 0
    divisor = np.where(dogmatic, 1, batch.uncertainty)[:, None]
    plausibility = batch.belief + batch.uncertainty[:, None]
    logs = batch.total_by_answer(np.log(np.where(plausibility > 0, plausibility, 1)) - np.log(divisor))
    dogmas = batch.total(dogmatic * 1.0)
    backers = batch.total_by_answer((dogmatic[:, None] & (batch.belief > 0)) * 1.0)
    logs[backers < dogmas[:, None]] = -np.inf
    top = logs.max(1)
    if np.isinf(top).any():
        raise InvalidInput("belief-constraint fusion is undefined for opinions in total conflict", "operator")
    uncertainty = np.exp(-np.where(dogmas > 0, np.inf, top))
    return np.exp(logs - top[:, None]) - uncertainty[:, None], uncertainty


# Each gives belief and uncertainty up to a factor per proposition.
OPERATORS: dict[str, Callable[[Batch], tuple[Floats, Floats]]] = {
    "cumulative": _cumulative,
    "averaging": _averaging,
    "weighted": _weighted,
    "constraint": _constraint,
}


def check_operator(operator: object) -> None:
    if not isinstance(operator, str) or operator not in OPERATORS:
        raise InvalidInput(
            f"operator must be one of {', '.join(OPERATORS)}, not {operator!r:.60}", "operator"
        )


def fuse_batch(batch: Batch, operator: str = "cumulative") -> tuple[Floats, Floats]:
    """Each proposition's belief by answer, and uncertainty. One without opinions is vacuous."""
    check_operator(operator)
    belief, uncertainty = OPERATORS[operator](batch)
    total = belief.sum(1) + uncertainty
    return belief / total[:, None], uncertainty / total
