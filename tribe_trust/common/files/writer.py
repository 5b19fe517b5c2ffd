"""The one writer of tables. Both forms yield text in pieces, for a file or a streamed response."""

import csv
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from itertools import chain, islice
from types import SimpleNamespace
from typing import Any, TypeVar

T = TypeVar("T")

FORMATS = ("csv", "jsonl")
CONTENT_TYPES = {"csv": "text/csv; charset=utf-8", "jsonl": "application/jsonl; charset=utf-8"}
PIECE_ROWS = 1_000

NUMBER_OR_DASH = re.compile(r"-|[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)
# A spreadsheet set to semicolons starts a new cell inside ours, so a formula can start there too.
# An apostrophe before digits makes a spreadsheet keep them as text, and is then no part of the key.
FORMULA_START = re.compile(r"""^(?='*[\t\r]|'+[0-9]+$)|(?:^|(?<=[;\t\r\n]))(?=[' "]*[=+\-@＝＋－＠])""")
DEFUSED = re.compile(f"(?:{FORMULA_START.pattern})'")
# Finds at least as much in cells that each follow a line break, and far more quickly.
SUSPECT = re.compile(r"""[;\t\r\n][' "]*[=+\-@＝＋－＠\t\r]|\n'+[0-9]""")


def defused(text: str) -> str:
    """An apostrophe goes before what a spreadsheet would run as a formula, even if it has one already."""
    if not SUSPECT.search("\n" + text) or NUMBER_OR_DASH.fullmatch(text):
        return text
    return FORMULA_START.sub("'", text)


def undefused(text: str) -> str:
    return DEFUSED.sub("", text)


def plain(value: Any) -> Any:
    """The value in JSON's types. NaN is an empty cell."""
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    return plain(value.tolist()) if hasattr(value, "tolist") else str(value)


def _pieces(items: Iterable[T]) -> Iterator[list[T]]:
    pending = iter(items)
    return iter(lambda: list(islice(pending, PIECE_ROWS)), [])


def _csv_cell(value: Any) -> Any:
    if type(value) is not str:
        value = plain(value)
        if isinstance(value, bool):
            return "yes" if value else "no"
        if isinstance(value, list | dict):
            value = json.dumps(value, ensure_ascii=False)
        elif not isinstance(value, str):
            return value
    return defused(value)


def _csv_column(cells: Sequence[Any]) -> Iterable[Any]:
    """Most columns need no change, which is quicker to tell of a whole column than of each cell."""
    kinds = set(map(type, cells))
    if kinds == {str} and not SUSPECT.search("\n".join(["", *cells])):
        return cells
    return cells if kinds <= {int, float} and math.isfinite(sum(cells)) else map(_csv_cell, cells)


def csv_text(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> Iterator[str]:
    lines: list[str] = []
    # Python 3.11 quotes a carriage return only if the line end has one, so that is taken off afterwards.
    writer = csv.writer(SimpleNamespace(write=lines.append), lineterminator="\r\n")
    for piece in _pieces(chain([columns], rows)):
        writer.writerows(zip(*map(_csv_column, zip(*piece, strict=True)), strict=True))
        yield "".join([line[:-2] + "\n" for line in lines])
        lines.clear()


def jsonl_text(records: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    encode = json.JSONEncoder(
        ensure_ascii=False, separators=(",", ":"), allow_nan=False, default=plain
    ).encode
    for piece in _pieces(records):
        try:
            lines = list(map(encode, piece))
        except ValueError:  # JSON has no NaN.
            lines = list(map(encode, map(plain, piece)))
        yield "\n".join([*lines, ""])


def table_text(columns: Sequence[str], rows: Iterable[Sequence[Any]], form: str = "csv") -> Iterator[str]:
    """`form` is one of FORMATS. CSV is safe to open in a spreadsheet; JSON Lines alters nothing."""
    if form == "csv":
        return csv_text(columns, rows)
    return jsonl_text(dict(zip(columns, row, strict=True)) for row in rows)
