"""Reads JSON Lines: one object on each line."""

import json
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NoReturn

from tribe_trust.common.files import limits
from tribe_trust.common.files.headers import Headers
from tribe_trust.common.files.layout import Batch, Kind, Problems
from tribe_trust.exceptions import InvalidInput, Problem


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a number; write null for an empty value")


_decode = json.JSONDecoder(parse_constant=_refuse_constant).decode


def records(lines: Iterable[str], problems: Problems) -> Iterator[tuple[int, int, dict[str, Any]]]:
    """Each object, after its line number and its length. Other lines are added to `problems`."""
    for number, line in enumerate(lines, 1):
        try:
            record = _decode(line)
        except RecursionError:
            cause = "is nested too deeply"
        except ValueError as error:
            if line.isspace():
                continue
            cause = f"is not valid JSON: {getattr(error, 'msg', error)}"
        else:
            if isinstance(record, dict):
                yield number, len(line), record
                continue
            cause = "is not a JSON object"
        problems.add(Problem(number, "row", cause))


def json_batches(lines: Iterable[str], headers: Headers, problems: Problems, size: int) -> Iterator[Batch]:
    @lru_cache(maxsize=64)
    def keys_of(names: tuple[str, ...]) -> dict[str, str]:
        return {column: names[index] for column, index in headers.positions(names, "the object").items()}

    batch, characters, readable = Batch({}, []), 0, False
    for line, length, record in records(lines, problems):
        try:
            if len(record) > limits.COLUMNS:
                raise InvalidInput(f"has more than {limits.COLUMNS:,} keys")
            keys = keys_of(tuple(record))
        except InvalidInput as error:
            if not readable:
                raise InvalidInput(f"line {line}: {error}", error.field) from None
            problems.add(Problem(line, error.field or "row", str(error)))
            keys = {}
        readable, table = True, batch.table
        if keys.keys() == table.keys():
            for column, key in keys.items():
                table[column].append(record[key])
        elif keys:
            for column in {**table, **keys}:
                if column not in table:
                    table[column] = [None] * len(batch.lines)
                table[column].append(record[keys[column]] if column in keys else None)
        if keys:
            batch.lines.append(line)
        characters += length
        if len(batch.lines) >= size or characters > limits.BATCH_CHARACTERS:
            yield _flattened(batch, headers, problems)
            batch, characters = Batch({}, []), 0
    yield _flattened(batch, headers, problems)


def _flattened(batch: Batch, headers: Headers, problems: Problems) -> Batch:
    """Leaves text in every cell, or a number where one is expected."""
    for column, cells in batch.table.items():
        kind = headers.layout.columns[column]
        kept = {str, int, float} if kind in (Kind.NUMBER, Kind.TIME) else {str}
        if set(map(type, cells)) <= kept:
            continue
        from tribe_trust.common.columns import text_of

        for row, cell in enumerate(cells):
            if type(cell) in kept:
                continue
            parts = cell if kind is Kind.TERMS and isinstance(cell, list) else [cell]
            if any(isinstance(part, list | dict) for part in parts):
                problems.add(Problem(batch.lines[row], column, "must be one value, not a list or object"))
                cells[row] = ""
            elif kind is Kind.KEY and isinstance(cell, float) and abs(cell) >= limits.LARGEST_EXACT:
                problems.add(Problem(batch.lines[row], column, f"{cell} is rounded; write the key as text"))
                cells[row] = ""
            else:
                cells[row] = "|".join(map(text_of, parts)) if parts else "-"
    return batch
