"""Imports a file of opinions, verdicts or authors."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

from tribe_trust import services
from tribe_trust.common.db.transactions import alias
from tribe_trust.common.files.headers import PEOPLE
from tribe_trust.common.files.importing import Imported
from tribe_trust.common.files.layout import CellType, Layout
from tribe_trust.common.files.streams import Source
from tribe_trust.common.imports.ledger import Ledger
from tribe_trust.common.imports.running import How, import_file, importing
from tribe_trust.common.keys import key_fault
from tribe_trust.exceptions import Conflict, InvalidInput, NotFound
from tribe_trust.fields import NUMBER_FIELDS, PAIRS
from tribe_trust.models import Topic
from tribe_trust.queries.scores import DECLARED_TOPICS, get_topic
from tribe_trust.services.imports.authors import AuthorLedger
from tribe_trust.services.imports.opinions import OpinionLedger
from tribe_trust.services.imports.verdicts import VerdictLedger
from tribe_trust.services.topics import apply_settings, kept, unsaved_topic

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
    **how: Unpack[How],
) -> Imported:
    """All or nothing. Creates the topic if it is new."""
    wide, dry_run = getattr(how.get("options"), "wide", None), how.get("dry_run", False)
    if verdicts and authors:
        raise InvalidInput("a file holds verdicts or authors, not both", "authors")
    if wide and (verdicts or authors):
        raise InvalidInput("--wide is for a file of opinions", "wide")
    given = {"kind": kind, "scale": scale, "method": method}
    name, settings = str(topic), {setting: value for setting, value in given.items() if value is not None}
    converts = dry_run and _converts(name, settings)
    with importing(source, name, dry_run=dry_run, converts=converts) as file:
        stored, created = _topic(name, settings, save=converts or not dry_run)
        ledger: Ledger
        if verdicts:
            ledger = VerdictLedger(stored, how.get("by"), checking=dry_run)
        else:
            ledger = (AuthorLedger if authors else OpinionLedger)(stored, checking=dry_run)
        layout = AUTHORS if authors else layout_of(stored.rules, verdicts=verdicts)
        if wide:
            layout = replace(layout, rename=partial(_after_index, wide))
        imported = import_file(file, ledger, layout, **how)
    if created:
        imported.notes.insert(0, f"{imported.did('Created', 'create')} the topic {name!r}.")
    return imported


def _converts(name: str, settings: dict[str, Any]) -> bool:
    """Whether only a write can show what the topic would be: it changes its kind, or a binding creates it."""
    topic = None if key_fault(name) else Topic.objects.using(alias()).filter(name=name).first()
    if topic is None:
        return name in DECLARED_TOPICS
    return settings.get("kind", topic.kind) != topic.kind or ("scale" in settings and not topic.scale)


def _topic(name: str, settings: dict[str, Any], *, save: bool) -> tuple[Topic, bool]:
    """The topic with these settings, and whether it is new."""
    try:
        topic = get_topic(name, using=alias())
    except NotFound:
        return (services.ensure_topic if save else unsaved_topic)(name, **settings), True
    if topic.bound_to and settings.get("kind", topic.kind) != topic.kind:
        raise Conflict(f"Topic {name!r} takes its kind from its binding")
    if topic.scale and topic.scale != tuple(settings.get("scale", topic.scale)):
        # Another scale would change the meaning of every stored rating.
        raise Conflict("Topic {!r} has the scale {:g} to {:g}".format(name, *topic.scale))
    if save:
        return kept(services.configure_topic(topic, **settings)), False
    apply_settings(topic, settings)
    return topic, False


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
