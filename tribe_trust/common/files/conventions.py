"""Numbers and dates can be written in several ways. A column keeps to one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from tribe_trust.exceptions import InvalidInput

# A cell's value under each convention that suits it, or under "" if the convention plays no part.
Readings = dict[str, Any]


@dataclass
class Convention:
    """`chosen` starts as the user's `option`. `show` puts a value into a message."""

    option: str
    chosen: str | None
    show: Callable[[float], str] = str

    def settle(self, cells: Mapping[Any, Readings], usual: str = "") -> dict[Any, Any]:
        """Each cell's value. The first that reads only one way decides, and failing that `usual`."""
        shown = (min(found) for found in cells.values() if len(found) == 1 and "" not in found)
        self.chosen = self.chosen or next(shown, None)
        return {cell: self._value(found, usual) for cell, found in cells.items()}

    def _value(self, found: Readings, usual: str) -> Any:
        if not self.chosen and len(set(found.values())) > 1:
            if usual not in found:
                fixes = " or ".join(f"--{self.option} {way}" for way in found)
                meanings = " or ".join(map(self.show, found.values()))
                return InvalidInput(f"may be {meanings}. Say which: {fixes}", self.option)
            self.chosen = usual
        if (way := self.chosen or min(found)) in found or "" in found:
            return found[way if way in found else ""]
        return ValueError(f"does not suit its column's {self.option} format, {way!r}")
