"""Reads JSON Lines: one object on each line."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from tribe_trust.common.files import limits
from tribe_trust.common.files.headers import Headers, plain
from tribe_trust.common.files.layout import CellType, Problems, Row
from tribe_trust.exceptions import InvalidInput, Problem

KEPT_HEADERS = 256
# The keys of so many objects stand in for a header, to tell at once that a needed column is not there.
FIRST_OBJECTS = 200
ANSWERS = (CellType.ANSWER, CellType.NUMBER)
# Python writes an empty cell of a data frame as NaN.
_decode = json.JSONDecoder(parse_constant=lambda name: None if name == "NaN" else name).raw_decode


def records(lines: Iterable[str], problems: Problems) -> Iterator[Row]:
    """The objects. Other lines are added to `problems`."""
    for number, line in enumerate(lines, 1):
        try:
            record, end = _decode(text := line.strip())
            if end < len(text) or not isinstance(record, dict):
                raise ValueError("one object is expected")
            yield number, len(line), record
        except (ValueError, RecursionError) as error:
            if line.strip():
                problems.add(Problem(number, "row", f"is not valid JSON: {getattr(error, 'msg', error)}"))


def named_records(lines: Iterable[str], headers: Headers, problems: Problems) -> Iterator[Row]:
    """The objects, with our names for their keys. The header is every key that any of them has."""
    if headers.options.wide or headers.options.header:
        raise InvalidInput("--wide and --header are not for JSON Lines", "file")
    rows = records(lines, problems)
    if not (first := list(islice(rows, FIRST_OBJECTS))):
        return
    header = {plain(name): name for _, _, record in first for name in record}
    headers.preview.names = list(header.values())
    if headers.lacking(list(header)):
        headers.accept(list(header.values()), "the file")
    # By the keys of an object: which of them each of our columns is, and a needed answer that it lacks.
    known: dict[tuple[str, ...], tuple[dict[str, str] | None, str | None]] = {}
    for line, length, record in chain(first, rows):
        if (names := tuple(record)) not in known:
            header |= {plain(name): name for name in names if plain(name) not in header}
            if len(header) > limits.COLUMNS:
                raise InvalidInput(f"the objects have more than {limits.COLUMNS:,} different keys", "file")
            known = known if len(known) < KEPT_HEADERS else {}
            matched, lacking = _matched(names, headers, line)
            # An object that has only our own names is passed on as it is.
            known[names] = None if matched == {name: name for name in names} else matched, lacking
        keys, lacking = known[names]
        if lacking:
            problems.fixes[f"no {lacking}"] = f"To leave such rows out, use --empty {lacking}=skip"
            problems.add(Problem(line, lacking, "is missing from this object. For none, write null."))
        elif keys is None:
            yield line, length, record
        else:
            yield line, length, {column: record[key] for column, key in keys.items()}
    headers.accept(list(header.values()), "the file")


def _matched(names: tuple[str, ...], headers: Headers, line: int) -> tuple[dict[str, str], str | None]:
    """A key that an object lacks is an empty cell, but a misspelt answer must not pass for an abstention."""
    keys = {column: names[at] for column, at in headers.locate(names, f"line {line}").items()}
    headers.preview.matched |= keys
    layout, skipped = headers.layout, headers.options.empty
    answers = (name for name in headers.lacking(names) if layout.columns[name] in ANSWERS)
    return keys, next((name for name in answers if name not in skipped), None)
