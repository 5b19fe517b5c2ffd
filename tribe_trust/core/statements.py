"""Checks a table of opinions or verdicts. The library and the services share these rules."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tribe_trust.common import limits
from tribe_trust.common.columns import BLANK, Coded, Columns, Floats, Ints, Table
from tribe_trust.core.facts import YES_NO
from tribe_trust.exceptions import InvalidInput

PAIRS = {("positive", "negative"): limits.EVIDENCE, ("belief", "disbelief"): 1.0}


@dataclass(frozen=True, kw_only=True)
class Statements:
    """A checked table. `numbers` has `rating` on a scale, and otherwise the two-number columns in use."""

    source: Coded
    proposition: Coded
    answer: Coded
    numbers: dict[str, Floats]
    time: Floats | None

    @property
    def answers(self) -> list[str]:
        """The answers that these rows use or imply."""
        return [*self.answer.labels, *(YES_NO if self.numbers.keys() - {"rating"} else ())]


def checked_scale(scale: Sequence[float]) -> tuple[float, float]:
    try:
        low, high = map(float, scale)
    except (TypeError, ValueError):
        raise InvalidInput("scale must be two numbers: low and high", "scale") from None
    if not (math.isfinite(high - low) and low < high):
        raise InvalidInput(f"scale must run from low to high, not from {low:g} to {high:g}", "scale")
    return low, high


def ordered_answers(answers: Sequence[str]) -> tuple[str, ...]:
    """Yes comes first on a yes/no topic, because belief is belief in yes."""
    distinct = set(answers)
    if len(distinct) > limits.ANSWERS:
        raise InvalidInput(
            f"{len(distinct)} different answers; a topic has at most {limits.ANSWERS}. "
            "If they are ratings, give their scale.",
            "answer",
        )
    return YES_NO if distinct and distinct <= set(YES_NO) else tuple(sorted(distinct))


def recode(column: Coded, labels: Sequence[str]) -> Ints:
    """The column's indices into a list that holds all of its labels."""
    if column.labels is labels:
        return column.codes
    position = dict(zip(labels, range(len(labels)), strict=True))
    return np.array([*map(position.__getitem__, column.labels), BLANK], np.intp)[column.codes]


def read_statements(
    table: Table,
    name: str = "opinions",
    *,
    scale: tuple[float, float] | None = None,
    answers: Sequence[str] | None = None,
) -> Statements:
    """`name` is "opinions" or "verdicts". With `answers`, any other answer is refused."""
    columns = Columns(table, name)
    proposition = columns.text("proposition")
    size = len(proposition.codes)
    source = columns.text("source") if name == "opinions" else Coded(np.zeros(size, np.intp), [""])
    pairs = [pair for pair in PAIRS if any(column in columns for column in pair)]
    answer = Coded(np.full(size, BLANK), [])
    numbers = {}
    if scale:
        numbers["rating"] = columns.numbers("answer", *scale)
    elif "answer" in columns or not pairs:
        answer = columns.text("answer", required=False)
    if answers is not None and (unknown := [i for i, x in enumerate(answer.labels) if x not in answers]):
        columns.refuse(
            np.isin(answer.codes, unknown),
            "answer",
            lambda row: f"{answer.labels[answer.codes[row]]!r:.60} is not one of: {', '.join(answers):.200}",
        )
    taken = answer.codes != BLANK
    yes_no = not scale and {*answer.labels, *(answers or ())} <= set(YES_NO)
    for first, second in pairs:
        one, two = (columns.numbers(column, 0, PAIRS[first, second]) for column in (first, second))
        given = ~np.isnan(one) | ~np.isnan(two)
        unread = np.isin(np.arange(size), [problem.row - 1 for problem in columns.problems])
        columns.refuse(given & np.isnan(one) & ~unread, first, f"is needed beside {second}")
        columns.refuse(given & np.isnan(two) & ~unread, second, f"is needed beside {first}")
        columns.refuse(
            given & taken, first, "give one of: answer, positive and negative, belief and disbelief"
        )
        if not yes_no:
            columns.refuse(given, first, "only fits a topic whose answers are yes and no")
        if first == "belief":
            columns.refuse(one + two > 1 + 1e-9, first, "belief and disbelief add up to more than 1")
        if given.any():
            numbers |= {first: one, second: two}
        taken |= given
    time = columns.times() if "time" in columns else None
    columns.check()
    if time is not None and np.isnan(time).all():
        time = None
    return Statements(source=source, proposition=proposition, answer=answer, numbers=numbers, time=time)
