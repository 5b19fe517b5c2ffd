"""Who has said what about one fact, kept in the fact's own row, in the column `imports`.

Each import that states a fact adds a layer to it, even if it only repeats what is stored. So does a person
who speaks after an import. The stored value is what the layers add up to, and to undo an import is to take
its layers out and add up the rest, which works in any order. Whatever deletes the row, as an erasure does,
deletes its layers too.

A fact that no import has stated has no layers. In the column, each layer is a line break, the import's
number, a colon, and its value in JSON. The value is left out where it is the stored one, as it nearly
always is.
"""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from django.db.models import F, Model, Q, TextField, Value
from django.db.models.functions import Concat

from tribe_trust.common.db import bulk

# The cells of a fact's row. None says that there is no such fact.
Cells = tuple[Any, ...] | None

# The number of a layer that no recorded import made. A site's own code counts as a person here.
PERSON = 0
NUMBER = re.compile(r"\n(\d+):")
# The rows that keep a value beside their stored one.
KEEPS_VALUES = Q(imports__contains=":[")


class Layer(NamedTuple):
    number: int
    cells: Any


def mark(number: int) -> str:
    """The text with which a layer of this import starts. It occurs nowhere else."""
    return f"\n{number}:"


def stated_by(number: int) -> Q:
    return Q(imports__contains=mark(number))


def numbers_in(text: str | None) -> list[int]:
    """The imports that have stated a fact, from the first to the last."""
    return [number for number in map(int, NUMBER.findall(text or "")) if number != PERSON]


def is_overruled(text: str) -> bool:
    """Whether a person has spoken since the last import."""
    return text.startswith(mark(PERSON), text.rfind("\n"))


def read_layers(text: str | None, stored: Cells) -> list[Layer]:
    if text is None:
        return [] if stored is None else [Layer(PERSON, stored)]
    layers = []
    for line in text.split("\n")[1:]:
        number, _, written = line.partition(":")
        cells = json.loads(written) if written else stored
        layers.append(Layer(int(number), None if cells is None else tuple(cells)))
    return layers


def layers_text(layers: Sequence[Layer], stored: Cells) -> str | None:
    if all(layer.number == PERSON for layer in layers):
        return None
    return "".join(
        mark(number) + ("" if cells == stored else json.dumps(cells, separators=(",", ":")))
        for number, cells in layers
    )


def kept_values(text: str | None, stored: Cells) -> list[tuple[Any, ...]]:
    """The values that are held only so that an import can be undone."""
    values = (layer.cells for layer in read_layers(text, stored))
    return list(dict.fromkeys(cells for cells in values if cells not in (None, stored)))


def with_person(
    text: str, before: Cells, said: Cells, after: Cells, join: Callable[[Any, Any], Cells]
) -> str | None:
    """The layers once a person has spoken. `join` makes one of two things that they say in a row."""
    layers = read_layers(text, before)
    if layers[-1].number == PERSON:
        said = join(layers.pop().cells, said)
    return layers_text([*layers, Layer(PERSON, said)], after)


def overrule(model: type[Model], rows: Iterable[Sequence[Any]]) -> None:
    """Notes that a person has stated the whole of these facts. Each row is a primary key and its layers."""
    due = [pk for pk, text in rows if text and not is_overruled(text)]
    spoken = Concat(F("imports"), Value(mark(PERSON)), output_field=TextField())
    for chunk in bulk.chunks(due):
        model._base_manager.filter(pk__in=chunk, imports__isnull=False).update(imports=spoken)
