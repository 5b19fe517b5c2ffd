"""Reads JSON Lines: one object on each line."""

import json
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import starmap

from tribe_trust.common.files.headers import Headers
from tribe_trust.common.files.layout import Batch, Problems, Row, gathered
from tribe_trust.exceptions import InvalidInput, Problem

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


def json_batches(lines: Iterable[str], headers: Headers, problems: Problems, size: int) -> Iterator[Batch]:
    """Each object is its own header."""
    if headers.options.wide or headers.options.header:
        raise InvalidInput("--wide and --header are not for JSON Lines", "file")

    @lru_cache(maxsize=64)
    def keys_of(names: tuple[str, ...]) -> dict[str, str]:
        return {column: names[index] for column, index in headers.accept(names, "the object").items()}

    def rows() -> Iterator[Row]:
        for line, length, record in records(lines, problems):
            try:
                yield line, length, {column: record[key] for column, key in keys_of(tuple(record)).items()}
            except InvalidInput as error:
                raise InvalidInput(f"line {line}: {error}", error.field) from None

    return starmap(Batch.of_records, gathered(rows(), size))
