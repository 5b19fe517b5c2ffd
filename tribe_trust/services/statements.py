"""Checks a table against its topic, and turns it into rows to store."""

import time
from collections.abc import Mapping
from decimal import Decimal
from typing import TYPE_CHECKING, Any, TypedDict

from tribe_trust.common import jobs, limits
from tribe_trust.common.clock import UNKNOWN_TIME, in_site_zone
from tribe_trust.common.db import bulk
from tribe_trust.exceptions import InvalidInput, InvalidRows, Problem
from tribe_trust.fields import ONE_OF, PAIRED
from tribe_trust.jobs import REFIT
from tribe_trust.models import Proposition, Topic
from tribe_trust.services.standing import source_ids
from tribe_trust.services.topics import check_fits, locked

if TYPE_CHECKING:
    from tribe_trust.core.tables.encoding import Statements

# One of the topic's answers, where True and False are yes and no, or a rating.
Answer = str | bool | float | Decimal | None
# Columns by name: a dict of sequences, or a DataFrame.
Table = Mapping[str, Any]


class Numbers(TypedDict, total=False):
    """Either pair stands in for an answer on a yes/no topic."""

    positive: float | None
    negative: float | None
    belief: float | None
    disbelief: float | None


def value_table(answer: Answer, numbers: Mapping[str, object]) -> dict[str, list[Any]]:
    """One row's value, which must not be blank."""
    from tribe_trust.common.columns import text_of

    for name in numbers.keys() - set(PAIRED):
        raise InvalidInput(f"{name} is not one of: {', '.join(PAIRED)}", name)
    if not any(text_of(cell).strip() for cell in (answer, *numbers.values())):
        raise InvalidInput(ONE_OF, "answer")
    paired = PAIRED if numbers else ()
    return {"answer": [answer], **{name: [numbers.get(name)] for name in paired}}


def stored_columns(topic: Topic, table: Table, name: str) -> dict[str, list[Any]]:
    """The table as model fields, in its own order. Creates its propositions, sources and answers."""
    statements = checked_statements(topic, table, name)
    admit_answers(topic, statements.answers)
    ids = {"proposition": bulk.ids_for(Proposition, statements.proposition.labels, {"topic": topic.pk})}
    if name == "opinions":
        ids["source"] = source_ids(statements.source.labels)
    return as_fields(statements, ids)


def checked_statements(topic: Topic, table: Table, name: str) -> "Statements":
    from tribe_trust.core.tables.encoding import read_statements

    if hasattr(table, "keys") and "time" in table:
        table = {**table, "time": in_site_zone(table["time"])}
    statements = read_statements(table, name, topic.rules)
    if statements.time is not None:
        late = (statements.time > time.time() + limits.FUTURE_SECONDS).nonzero()[0].tolist()
        if late:
            raise InvalidRows(Problem(row + 1, "time", "is in the future") for row in late)
    return statements


def admit_answers(topic: Topic, answers: list[str], *, save: bool = True) -> None:
    """An open topic gains those that it lacks. Without `save`, only this instance does."""
    if not topic.open_answers or set(answers) <= set(topic.answers):
        return
    current = locked(topic, "change") if save else topic
    before = current.rules
    current.answers = list(before.admitting(answers).answers)
    if current.pk and current.rules.fields != before.fields:
        check_fits(current)
    if save:
        current.save(update_fields=["answers"])
        topic.answers = current.answers
        jobs.mark(REFIT, [topic.pk])


def as_fields(statements: "Statements", ids: Mapping[str, list[int]]) -> dict[str, list[Any]]:
    """`ids` has the id of each distinct proposition and, for opinions, of each distinct source."""
    import numpy as np

    size = len(statements.proposition.codes)
    columns = {key: np.array(found, int)[getattr(statements, key).codes] for key, found in ids.items()}
    times = np.full(size, np.nan) if statements.time is None else statements.time
    if (ahead := times > (now := time.time())).any():
        # Nothing is said later than it arrives, or it would outlast its correction. Their order is kept.
        distinct, rank = np.unique(times[ahead], return_inverse=True)
        times = times.copy()
        times[ahead] = now - (len(distinct) - 1 - rank) * np.spacing(now)
    columns["timestamp"] = np.where(np.isnan(times), UNKNOWN_TIME, times)
    columns["answer"] = np.array([*statements.answer.labels, ""], object)[statements.answer.codes]
    for field, numbers in statements.numbers.items():
        columns[field] = np.where(np.isnan(numbers), None, numbers)  # type: ignore[call-overload]
    return {field: column.tolist() for field, column in columns.items()}
