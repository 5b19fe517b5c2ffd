"""The JSON Lines form of an app's recorded facts: a first line, typed records, and a last line."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, groupby
from typing import IO, Any

from tribe_trust.common.db.transactions import one_moment
from tribe_trust.common.files import limits
from tribe_trust.common.files.jsonlines import records
from tribe_trust.common.files.layout import Batch, Problems, Row
from tribe_trust.common.files.reader import Progress
from tribe_trust.common.files.streams import encoding_of, text_lines
from tribe_trust.common.files.writer import jsonl_text
from tribe_trust.exceptions import InvalidInput, InvalidRows, NotFound, Problem

VERSION = 1
Record = dict[str, Any]
# Called with the name of what a batch belongs to, and its table.
Restorer = Callable[[str, dict[str, list[Any]]], object]


def typed(kind: str, names: Iterable[str], rows: Iterable[Iterable[Any]], **shared: Any) -> Iterator[Record]:
    """Rows as records, without their empty cells."""
    names = tuple(names)
    for row in rows:
        cells = {name: cell for name, cell in zip(names, row, strict=True) if cell not in (None, "")}
        yield {"type": kind, **shared, **cells}


def archive_text(app: str, facts: Iterable[Record]) -> Iterator[str]:
    """`facts` must be lazy, so that its queries all see one moment."""
    with one_moment():
        yield from jsonl_text(
            chain([{"type": "facts", "app": app, "version": VERSION}], facts, [{"type": "end"}])
        )


def _opening(file: IO[bytes]) -> Record:
    try:
        line = next(text_lines(file, encoding_of(file)), "")
    except InvalidInput:
        return {}
    return next((record for _, _, record in records([line], Problems())), {})


def refuse_archive(file: IO[bytes]) -> None:
    opening = _opening(file)
    if opening.get("type") == "facts" and "app" in opening:
        raise InvalidInput("the file is an export of all facts; import it without a topic or domain", "file")


def size_of(table: Mapping[str, list[Any]]) -> int:
    return len(next(iter(table.values()), ()))


def read_archive(
    file: IO[bytes], app: str, restorers: Mapping[str, Restorer], progress: Progress | None = None
) -> None:
    """Hands each run of records with one `type` and one `of` to that type's restorer."""
    opening = _opening(file)
    if (opening.get("app"), opening.get("version")) != (app, VERSION):
        option = "--topic" if app == "tribe_trust" else "--domain"
        raise InvalidInput(
            f"the file is not an export of the facts of {app}, version {VERSION}. "
            f"If it is a table, import it as one, and say where it goes with {option}.",
            "file",
        )
    total, problems, kind = file.seek(0, 2), Problems(), ""
    for (kind, owner), batch in _runs(file, problems):
        try:
            if kind in restorers:
                restorers[kind](owner, batch.table)
            elif kind not in ("facts", "end"):
                raise InvalidInput(f"{kind!r:.60} is not one of: {', '.join(restorers)}", "type")
        except InvalidRows as error:
            problems.add(*batch.locate(error).problems)
        except (InvalidInput, NotFound) as error:
            problems.add(Problem(batch.lines[0], getattr(error, "field", None) or kind, str(error)))
        if progress:
            progress(file.tell(), total)
    problems.check()
    if kind != "end":
        raise InvalidInput("the export was cut short: its last line is missing", "file")


def _runs(file: IO[bytes], problems: Problems) -> Iterator[tuple[tuple[str, str], Batch]]:
    rows = records(text_lines(file, encoding_of(file)), problems)
    for key, run in groupby(rows, lambda row: (str(row[2].pop("type", None)), str(row[2].pop("of", "")))):
        for batch in Batch.of_records(_with_few_keys(run), limits.BATCH_ROWS):
            yield key, batch


def _with_few_keys(rows: Iterable[Row]) -> Iterator[Row]:
    """Every key becomes a column of its batch."""
    keys: set[str] = set()
    for row in rows:
        keys.update(row[2])
        if len(keys) > limits.FACT_KEYS:
            raise InvalidInput(f"line {row[0]}: the records have more than {limits.FACT_KEYS} keys", "file")
        yield row


def each_record(table: Mapping[str, list[Any]], restore: Callable[..., object]) -> None:
    """Calls `restore` with each record as keyword arguments. A refusal is reported by its row."""
    for row, cells in enumerate(zip(*table.values(), strict=True), 1):
        try:
            restore(**{name: cell for name, cell in zip(table, cells, strict=True) if cell is not None})
        except (InvalidInput, TypeError) as error:
            raise InvalidRows([Problem(row, getattr(error, "field", None) or "row", str(error))]) from None
