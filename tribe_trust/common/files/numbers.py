"""Reads a column of numbers, with either decimal mark and any usual grouping of thousands."""

import math
import unicodedata
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from tribe_trust.common.files.conventions import Convention, Readings

# By decimal mark, what turns a number into Python's spelling of it.
TO_PYTHON = {".": str.maketrans(", '’−_", "____-?"), ",": str.maketrans(". '’−_,", "____-?.")}


def _readings(cell: Any) -> Readings:
    found, text = {}, unicodedata.normalize("NFKC", str(cell)).strip()
    for mark, table in TO_PYTHON.items():
        # A number that JSON or a workbook holds as one reads the same under both.
        python = text.translate(table) if type(cell) is str else text
        whole, _, fraction = python.lstrip("+-").partition(".")
        with suppress(ValueError):
            grouped = "_" not in python or (whole == f"{int(whole):_}" and "_" not in fraction)
            if grouped and math.isfinite(value := float(python)):
                found[mark] = value
    return found or {"": ValueError("is not a number")}


def read_numbers(cells: Collection[Any], mark: Convention, *, comma_likely: bool) -> dict[Any, Any]:
    """`1.234` is in doubt only among commas, or where `comma_likely`, as in a file with semicolons."""
    text = "".join(map(str, cells))
    usual = "" if comma_likely or "," in text else "."
    # The quick way, for nothing but digits and decimal points.
    if text.replace(".", "").isdecimal() and ("." not in text or (mark.chosen or usual) == "."):
        with suppress(ValueError, OverflowError):
            values = dict(zip(cells, map(float, cells), strict=True))
            mark.chosen = "." if "." in text and str in map(type, cells) else mark.chosen
            return values
    return mark.settle({cell: _readings(cell) for cell in cells}, usual)
