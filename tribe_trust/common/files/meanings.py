"""What the texts of a column mean: as the user has said, or as sites usually write votes."""

from collections.abc import Collection, Mapping
from typing import Any

from tribe_trust.common.columns import text_of
from tribe_trust.common.files.answers import sameness
from tribe_trust.common.files.options import ReadOptions, as_typed
from tribe_trust.common.spellings import up_or_down
from tribe_trust.exceptions import InvalidInput

NEITHER = "neither"


class Meanings:
    """One column's `values` and `otherwise` options. Keys match `exactly`, and other texts in any case."""

    def __init__(self, column: str, options: ReadOptions, *, exactly: bool) -> None:
        self.alike = str if exactly else sameness
        named = options.values.get(column, {})
        self.named = {self.alike(text): meaning for text, meaning in named.items()}
        self.otherwise = options.otherwise.get(column)
        self.unseen = {self.alike(text): text for text in named if text}

    def __bool__(self) -> bool:
        return bool(self.named) or self.otherwise is not None

    def of(self, cells: Collection[Any], empty: Collection[Any], doubtful: Collection[Any]) -> dict[Any, str]:
        """The meanings of those cells that were given one. `otherwise` is not for one that may be empty."""
        found = {}
        for cell in cells:
            self.unseen.pop(text := self.alike(text_of(cell)), None)
            if text in self.named:
                found[cell] = self.named[text]
            elif cell in empty and "" in self.named:
                found[cell] = self.named[""]
            elif self.otherwise is not None and cell not in empty and cell not in doubtful:
                found[cell] = self.otherwise
        return found


class Votes:
    """Turns the usual words for a vote into yes and no. Any other word is left for the topic to refuse."""

    def __init__(self, named: Mapping[str, str]) -> None:
        """`named` has the meanings that the user gave, which were put in before this sees the cells."""
        self.numbers: dict[str, set[str]] = {"yes": set(), "no": set()}
        self.named = {_number(text): _vote(meaning) for text, meaning in named.items() if _number(text)}

    def __call__(self, cells: Collection[str]) -> dict[str, str]:
        votes = {cell: _vote(cell) for cell in cells}
        for cell, vote in votes.items():
            if vote in self.numbers and (number := _number(cell)):
                self.numbers[vote].add(number)
        self._ask_about_numbers()
        return votes

    def _ask_about_numbers(self) -> None:
        """A site has one number for each vote. So 0 is not a no beside -1, nor is 1 a yes once 2 is."""
        for vote, numbers in self.numbers.items():
            alike = numbers | {number for number, meaning in self.named.items() if meaning == vote}
            if len(alike) > 1 and (open_numbers := numbers - self.named.keys()):
                number = min(open_numbers, key=len)
                fixes = [as_typed("value", f"answer:{number}={each}") for each in (NEITHER, "yes", "no")]
                raise InvalidInput(
                    f"the answer {min(alike - {number})} means {vote}, so {number} may mean something else. "
                    f"Say which: {' or '.join(fixes)}",
                    "answer",
                )


def _vote(text: str) -> str:
    if (up := up_or_down(_number(text) or sameness(text))) is not None:
        return "yes" if up else "no"
    return "" if sameness(text) == NEITHER else text


def _number(text: str) -> str:
    """The one spelling of a whole number, or nothing."""
    try:
        number = float(text.replace("−", "-").replace(",", "."))
    except ValueError:
        return ""
    return str(int(number)) if number.is_integer() else ""
