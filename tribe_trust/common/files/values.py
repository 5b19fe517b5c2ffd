"""Reads a column that may hold numbers, yes and no, or categories."""

import re
from collections.abc import Callable, Collection
from typing import Any

from tribe_trust.common.spellings import yes_or_no

# With a leading zero it is a code, such as 007.
NUMBER = re.compile(r"\s*[-+−]?(0|[1-9][\d.,'’ ]*)?([.,]\d+)?(?<=\d)([eE][-+]?\d+)?\s*")


def read_values(cells: Collection[str], numbers: Callable[[Any], dict[Any, Any]]) -> dict[Any, Any]:
    """What is left out is a category, and stays as it is."""
    values = numbers([cell for cell in cells if NUMBER.fullmatch(cell)])
    values = {cell: value for cell, value in values.items() if type(value) is not ValueError}
    for cell in set(cells) - values.keys():
        # One letter is as likely a category, as F is beside M.
        if not (len(cell.strip()) == 1 and cell.isascii()) and (truth := yes_or_no(cell)) is not None:
            values[cell] = truth
    return values
