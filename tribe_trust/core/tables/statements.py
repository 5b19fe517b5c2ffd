"""Reads the columns that say something: an answer, evidence, or belief and disbelief."""

from collections.abc import Sequence

import numpy as np

from tribe_trust.common import limits
from tribe_trust.common.columns import BLANK, Bools, Coded, Columns, Floats
from tribe_trust.core.facts import YES_NO
from tribe_trust.fields import BELIEF, ONE_OF, PAIRED, PAIRS


def read_answers(
    columns: Columns, answers: Sequence[str], open_answers: bool
) -> tuple[Coded, dict[str, Floats]]:
    answer = Coded(np.full(columns.size or 0, BLANK), [])
    if "answer" in columns or not any(name in columns for name in PAIRED):
        answer = columns.text("answer", required=False)
    if not open_answers and (unknown := [i for i, x in enumerate(answer.labels) if x not in answers]):
        columns.refuse(
            np.isin(answer.codes, unknown),
            "answer",
            lambda row: f"{answer.labels[answer.codes[row]]!r:.60} is not one of: {', '.join(answers):.200}",
        )
    return answer, read_pairs(
        columns, answer.codes != BLANK, allowed={*answer.labels, *answers} <= set(YES_NO)
    )


def read_pairs(columns: Columns, taken: Bools, *, allowed: bool) -> dict[str, Floats]:
    """The two-number columns that are in use. `taken` marks the rows that have said something already."""
    numbers: dict[str, Floats] = {}
    for pair in (pair for pair in PAIRS if any(name in columns for name in pair)):
        first, second = pair
        one, two = (columns.numbers(name, 0, 1 if pair == BELIEF else limits.EVIDENCE) for name in pair)
        given = ~np.isnan(one) | ~np.isnan(two)
        unread = np.isin(np.arange(len(taken)), [problem.row - 1 for problem in columns.problems])
        columns.refuse(given & np.isnan(one) & ~unread, first, f"is needed beside {second}")
        columns.refuse(given & np.isnan(two) & ~unread, second, f"is needed beside {first}")
        if allowed:
            columns.refuse(given & taken, first, ONE_OF)
        else:
            columns.refuse(given, first, "only fits a choice whose answers are yes and no")
        if pair == BELIEF:
            columns.refuse(one + two > 1 + 1e-9, first, "belief and disbelief add up to more than 1")
        if given.any():
            numbers |= {first: one, second: two}
        taken = taken | given
    return numbers
