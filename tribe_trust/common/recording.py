"""What the services of both apps share when they record a table."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from tribe_trust.exceptions import InvalidInput, InvalidRows


@dataclass(frozen=True)
class Recorded:
    """Rows that were new, and stored rows that were replaced. The rest were known, or outdated."""

    rows: int = 0
    new: int = 0
    changed: int = 0

    def __add__(self, other: "Recorded") -> "Recorded":
        return Recorded(self.rows + other.rows, self.new + other.new, self.changed + other.changed)


@contextmanager
def one_row() -> Iterator[None]:
    """Reports a fault in a one-row table without a row number."""
    try:
        yield
    except InvalidRows as error:
        _, field, cause = error.problems[0]
        raise InvalidInput(f"{field}: {cause}", field) from None


def keys_in(table: Mapping[str, list[Any]], column: str) -> list[str]:
    from tribe_trust.common.columns import Columns

    columns = Columns(table, "the records")
    codes, labels = columns.text(column)
    columns.check()
    return [labels[code] for code in codes.tolist()]
