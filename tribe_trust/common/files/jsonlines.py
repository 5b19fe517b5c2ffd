"""Reads JSON Lines: one object on each line."""

import json
from collections.abc import Iterable, Iterator

from tribe_trust.common.files.headers import Headers
from tribe_trust.common.files.layout import Problems, Row
from tribe_trust.exceptions import InvalidInput, Problem

KEPT_HEADERS = 256
# Python writes an empty cell of a data frame as NaN.
_decode = json.JSONDecoder(parse_constant=lambda name: None if name == "NaN" else name).decode


def records(lines: Iterable[str], problems: Problems) -> Iterator[Row]:
    """The objects. Other lines are added to `problems`."""
    for number, line in enumerate(lines, 1):
        try:
            if not isinstance(record := _decode(line), dict):
                raise ValueError("an object is expected")
            yield number, len(line), record
        except (ValueError, RecursionError) as error:
            if line.strip():
                problems.add(Problem(number, "row", f"is not valid JSON: {getattr(error, 'msg', error)}"))


def named_records(lines: Iterable[str], headers: Headers, problems: Problems) -> Iterator[Row]:
    """The objects, with our names for their keys. Each object is its own header."""
    if headers.options.wide or headers.options.header:
        raise InvalidInput("--wide and --header are not for JSON Lines", "file")
    known: dict[tuple[str, ...], dict[str, str]] = {}
    for line, length, record in records(lines, problems):
        if (names := tuple(record)) not in known:
            known = known if len(known) < KEPT_HEADERS else {}
            known[names] = {column: names[at] for column, at in headers.accept(names, f"line {line}").items()}
        yield line, length, {column: record[key] for column, key in known[names].items()}
