"""Adds an import's layers to facts, and takes them out again. It touches no database."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, groupby, repeat
from typing import Any

from tribe_trust.common.imports.layers import PERSON, Cells, Layer, layers_text, mark, numbers_in, read_layers
from tribe_trust.exceptions import InvalidInput, InvalidRows, Problem

# The cells of a ledger's `key_fields`.
Key = tuple[Any, ...]
# The stored value, and the text of its layers. Either may be None. A plain tuple is the fastest to make.
Fact = tuple[Any, Any]
Facts = dict[Key, Fact]

NO_FACT: Fact = (None, None)
# The number that a check gives its layers, as it has no import of its own.
CHECK = 2**63


class Stacker:
    """A kind of fact overrides `add_up` and `beside`, unless the last word on it simply counts."""

    def __init__(self) -> None:
        self.number = CHECK
        self.replaced: int | None = None
        # The earlier imports that keep a fact from being as the file has it.
        self.contradicted: set[int] = set()

    def add_up(self, layers: Sequence[Layer], stored: Cells) -> Cells:
        """The value that one or more layers give. Raises InvalidInput if they cannot be of one fact."""
        last: Cells = layers[-1].cells
        return last

    def beside(self, said: tuple[Any, ...], stored: tuple[Any, ...]) -> Cells:
        """What a row says of a fact that is stored already, if some of its cells depend on that."""
        return said

    def laid_over(self, before: Facts, keys: list[Key], values: list[Any]) -> Facts:
        """The facts that a batch states, once its rows have been laid over what is stored."""
        # A fact that is new and has one row is done with here.
        after: Facts = dict(zip(keys, zip(values, repeat(mark(self.number))), strict=True))
        several = _rows_of_repeated(keys, values) if len(after) < len(keys) else {}
        refused: dict[Key, InvalidInput] = {}
        for key, fact in (dict.fromkeys(several, NO_FACT) | before).items():
            try:
                if key in several:
                    _, *said = accumulate([fact[0], *several[key]], self._following)
                    after[key] = self._with(fact, said)
                else:
                    after[key] = self._with_one(fact, after[key])
            except InvalidInput as error:
                refused[key] = error
        if refused:
            last_row = {key: row for row, key in enumerate(keys, 1)}
            raise InvalidRows(Problem(last_row[key], e.field or "row", str(e)) for key, e in refused.items())
        return after

    def _with_one(self, fact: Fact, alone: Fact) -> Fact:
        """`_with` for one row, which `alone` has as a new fact. Most need no look at the layers."""
        (stored, text), (said, own) = fact, alone
        if said != stored:
            said = self._following(stored, said)
        if self.replaced is None and said == stored:
            text = text or mark(PERSON)
            return stored, text if text.endswith(own) else text + own
        if self.replaced and text == mark(self.replaced):
            return stored if said == stored else said, own
        return self._with(fact, [said])

    def _with(self, fact: Fact, said: list[Any]) -> Fact:
        stored, text = fact
        layers = read_layers(text, stored)
        # A replacement takes the place of what it replaces, and so stays under whatever was said since.
        places = [
            place for place, layer in enumerate(layers, 1) if layer.number in (self.number, self.replaced)
        ]
        place = max(places, default=len(layers))
        layers[place:place] = [Layer(self.number, cells) for cells, _ in groupby(said)]
        layers = [layer for layer in layers if layer.number != self.replaced]
        value = self.add_up(layers, stored)
        earlier = self.last_import(text)
        if_replaced = [layer for layer in layers if layer.number != earlier]
        if earlier != PERSON and self.add_up(if_replaced, stored) != value:
            self.contradicted.add(earlier)
        return value, layers_text(layers, value)

    def _following(self, earlier: Cells, said: Cells) -> Cells:
        return self.beside(said, earlier) if said and earlier else said

    def without(self, fact: Fact, number: int) -> Fact:
        """The fact as it would be if that import had never been made."""
        stored, text = fact
        if text == mark(number):
            return NO_FACT
        layers = [layer for layer in read_layers(text, stored) if layer.number != number]
        value = self.add_up(layers, stored) if layers else None
        return value, layers_text(layers, value)

    def last_import(self, text: str | None) -> int:
        """The last one before this one to state a fact."""
        return next((number for number in reversed(numbers_in(text)) if number != self.number), PERSON)


def _rows_of_repeated(keys: list[Key], values: list[Any]) -> dict[Key, list[Any]]:
    """The values of each key that has several, in their order."""
    found: dict[Key, list[Any]] = {key: [] for key, rows in Counter(keys).items() if rows > 1}
    for key, value in zip(keys, values, strict=True):
        if key in found:
            found[key].append(value)
    return found
