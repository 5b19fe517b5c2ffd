"""Imports a file of traits or identifiers."""

from collections.abc import Callable
from functools import partial

from tribe_trust import services
from tribe_trust.common.files.archive import refuse_archive
from tribe_trust.common.files.headers import PEOPLE
from tribe_trust.common.files.importing import Imported, all_or_nothing
from tribe_trust.common.files.layout import Batch, CellType, Layout, ReadOptions
from tribe_trust.common.files.reader import Progress, read_batches
from tribe_trust.common.files.streams import Source, opened
from tribe_trust.exceptions import InvalidInput
from tribe_trust.models import Topic
from tribe_trust.services.statements import Table

TRAITS = Layout(
    columns={"source": CellType.PERSON, "proposition": CellType.NAME},
    required=("source",),
    others=CellType.VALUE,
    counted=("source", "proposition"),
    unique=("source", "proposition"),
)
IDENTIFIERS = Layout(
    columns={"source": CellType.PERSON, "identifier": CellType.NAME, "time": CellType.TIME},
    required=("source", "identifier"),
    rivals={"source": PEOPLE},
    counted=("source", "identifier"),
)


def import_traits(
    source: Source,
    topic: Topic | str | None = None,
    *,
    options: ReadOptions | None = None,
    dry_run: bool = False,
    progress: Progress | None = None,
) -> Imported:
    """All or nothing. Rows about opinions need the `topic`."""
    imported, record = (
        Imported(what="rows of traits", dry_run=dry_run),
        partial(services.record_traits, topic=topic),
    )
    return _import(source, TRAITS, record, imported, options, progress)


def import_identifiers(
    source: Source,
    *,
    options: ReadOptions | None = None,
    dry_run: bool = False,
    progress: Progress | None = None,
) -> Imported:
    """All or nothing. Each is hashed as it is read."""
    imported = Imported(what="identifiers", dry_run=dry_run)
    return _import(source, IDENTIFIERS, services.record_identifiers, imported, options, progress)


def _import(
    source: Source,
    layout: Layout,
    record: Callable[[Table], services.Recorded],
    imported: Imported,
    options: ReadOptions | None,
    progress: Progress | None,
) -> Imported:
    if options and options.wide:
        raise InvalidInput("--wide is for a file of opinions", "wide")

    def consume(batch: Batch) -> None:
        done = record(batch.table)
        imported.count(done.rows, done.new, done.changed)

    with opened(source) as file, all_or_nothing(imported.dry_run):
        refuse_archive(file)
        imported.notes += read_batches(file, layout, consume, options, progress=progress)
        if imported.new or imported.changed:
            services.request_refit()
    return imported
