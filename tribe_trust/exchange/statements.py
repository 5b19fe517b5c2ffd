"""Imports a file of opinions, verdicts or authors."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from tribe_trust import services
from tribe_trust.common.db.transactions import alias
from tribe_trust.common.files.archive import refuse_archive
from tribe_trust.common.files.headers import PEOPLE
from tribe_trust.common.files.importing import Imported, all_or_nothing
from tribe_trust.common.files.layout import Batch, CellType, Layout, ReadOptions
from tribe_trust.common.files.reader import Progress, read_batches
from tribe_trust.common.files.streams import Source, opened
from tribe_trust.common.people import Person
from tribe_trust.exceptions import Conflict, InvalidInput, NotFound
from tribe_trust.fields import NUMBER_FIELDS, PAIRS
from tribe_trust.models import Topic
from tribe_trust.queries import get_topic

if TYPE_CHECKING:
    from tribe_trust.core.kinds import Kind

AUTHORS = Layout(
    columns={"proposition": CellType.KEY, "source": CellType.NAME},
    required=("proposition", "source"),
    rivals={"source": PEOPLE},
    counted=("proposition", "source"),
    unique=("proposition",),
)
MOST_STEPS = 20
# By what heads the columns of a wide file: our name for the key of its rows, and the usual other ones.
ROW_KEYS = {
    "source": ("proposition", "id", "item", "item_id", "task", "task_id", "question", "post", "unit"),
    "proposition": ("source", "id", "user", "user_id", "rater", "worker", "annotator", "coder"),
}


def import_statements(
    source: Source,
    topic: Topic | str,
    *,
    verdicts: bool = False,
    authors: bool = False,
    kind: str | None = None,
    scale: Sequence[float] | None = None,
    method: str | None = None,
    by: "Person | None" = None,
    options: ReadOptions | None = None,
    dry_run: bool = False,
    progress: Progress | None = None,
) -> Imported:
    """All or nothing. Creates the topic if it is new. `by` is named in the verdicts' audit entries."""
    if verdicts and authors:
        raise InvalidInput("a file holds verdicts or authors, not both", "authors")
    if options and options.wide and (verdicts or authors):
        raise InvalidInput("--wide is for a file of opinions", "wide")
    imported = Imported(
        what="verdicts" if verdicts else "authors" if authors else "opinions", dry_run=dry_run
    )
    with opened(source) as file, all_or_nothing(dry_run):
        refuse_archive(file)
        stored, created = _topic(str(topic), kind, scale, method)

        def record(batch: Batch) -> None:
            if verdicts:
                done = services.record_verdicts(stored, batch.table, by=by, reason="Imported from a file")
            elif authors:
                done = services.record_authors(stored, batch.table)
            else:
                done = services.record_opinions(stored, batch.table)
            imported.count(done.rows, done.new, done.changed)

        layout = AUTHORS if authors else layout_of(stored.rules, verdicts=verdicts)
        if options and options.wide:
            layout = replace(layout, rename=partial(_after_index, options.wide))
        notes = read_batches(file, layout, record, options, progress=progress)
        answers = get_topic(stored, using=alias()).answers
        if created:
            imported.notes.append(f"Created the topic {stored.name!r}.")
        if added := [answer for answer in answers if answer not in stored.answers]:
            imported.notes.append(f"New answers: {', '.join(map(repr, added)):.300}.")
        imported.notes += notes
    return imported


def _topic(
    name: str, kind: str | None, scale: Sequence[float] | None, method: str | None
) -> tuple[Topic, bool]:
    given = {"kind": kind, "scale": scale, "method": method}
    settings: dict[str, Any] = {setting: value for setting, value in given.items() if value is not None}
    try:
        topic = get_topic(name, using=alias())
    except NotFound:
        return services.ensure_topic(name, **settings), True
    if topic.bound_to and kind not in (None, topic.kind):
        raise Conflict(f"Topic {name!r} takes its kind from its binding")
    if topic.scale and scale is not None and topic.scale != tuple(scale):
        # Another scale would change the meaning of every stored rating.
        raise Conflict("Topic {!r} has the scale {:g} to {:g}".format(name, *topic.scale))
    return services.configure_topic(topic, **settings), False


def _after_index(wide: str, names: list[str]) -> list[str]:
    """A data frame is saved with its rows' numbers first, and their keys after them."""
    key = ROW_KEYS[wide][0]
    if names[1:] and names[0] in ("", "unnamed:_0") and names[1] in ROW_KEYS[wide] and key not in names[2:]:
        return ["", key, *names[2:]]
    return names


def layout_of(kind: "Kind", *, verdicts: bool) -> Layout:
    keys = ("proposition",) if verdicts else ("source", "proposition")
    pairs = PAIRS if kind.may_be_open else ()
    columns = {
        **({} if verdicts else {"source": CellType.PERSON}),
        "proposition": CellType.KEY,
        "answer": CellType.NUMBER if kind.answer_field in NUMBER_FIELDS else CellType.ANSWER,
        **{column: CellType.NUMBER for pair in pairs for column in pair},
        "time": CellType.TIME,
    }
    hint = "" if verdicts else "If each source has a column of its own, use --wide source."
    return Layout(
        columns=columns,
        required=keys,
        one_of=(("answer",), *pairs),
        hint=hint,
        rivals={"source": PEOPLE},
        answers=kind.answers,
        meanings=_steps(*kind.scale) if kind.scale else kind.answers or ("yes", "no"),
        votes=kind.name == "vote",
        counted=(*keys, "answer"),
        unique=keys,
        anonymous=() if verdicts else ("source",),
    )


def _steps(low: float, high: float) -> list[str]:
    """The ratings that a value may be matched to: the ends of the scale, and the whole numbers if few."""
    between = range(math.ceil(low), math.floor(high) + 1) if high - low <= MOST_STEPS else ()
    return [f"{step:g}" for step in sorted({low, *between, high}, reverse=True)]
