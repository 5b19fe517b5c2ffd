"""Fields that convert nothing silently: `true` is no number, and a key keeps its spaces."""

import math
from datetime import UTC, datetime
from typing import Any, ClassVar

from rest_framework import ISO_8601, serializers

from tribe_trust.common import limits
from tribe_trust.common.clock import as_seconds
from tribe_trust.common.keys import UNSTORABLE, key_fault
from tribe_trust.exceptions import InvalidRows, Problem

USER_KEY = "A user's key is `user:` and their primary key."
TYPE_NAMES = {str: "text", int: "a whole number", float: "a number", bool: "true or false"}


class Out(serializers.Serializer[Any]):
    """What a view returns, read from a dict or an object."""


class RecordedOut(Out):
    """Rows that are neither new nor changed were known already, or older than what is stored."""

    rows = serializers.IntegerField()
    new = serializers.IntegerField()
    changed = serializers.IntegerField()


class In(serializers.Serializer[Any]):
    """A body or a query string. An unknown field is refused. `example` is for the docs page."""

    def to_internal_value(self, data: Any) -> Any:
        names = data if isinstance(data, dict) else ()
        if unknown := [name for name in names if name not in self.fields]:
            fault = f"is not one of: {', '.join(self.fields)}" if self.fields else "is not expected here"
            raise serializers.ValidationError({unknown[0]: [fault]})
        return super().to_internal_value(data)


class Typed(serializers.Field):  # type: ignore[type-arg]
    """Takes only these JSON types, except in a query string, where all is text."""

    types: ClassVar[tuple[type, ...]]

    @property
    def named_types(self) -> list[type]:
        """Where any number will do, whole numbers need no mention."""
        return [each for each in self.types if not (each is int and float in self.types)]

    @property
    def type_fault(self) -> str:
        return f"must be {' or '.join(TYPE_NAMES[each] for each in self.named_types)}"

    def run_validation(self, data: Any = serializers.empty) -> Any:
        given = data is not serializers.empty and data is not None
        if given and type(data) not in self.types and not self.context.get("query"):
            raise serializers.ValidationError(self.type_fault)
        return super().run_validation(data)


class Text(Typed, serializers.CharField):
    types: ClassVar[tuple[type, ...]] = (str,)

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"trim_whitespace": False, **options})


class Key(Text):
    """Opaque text. A whole number stands for its digits, as a host's primary key does."""

    types = (str, int)

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"max_length": limits.KEY_LENGTH, **options})

    def to_internal_value(self, data: Any) -> str:
        if fault := key_fault(str(data)):
            raise serializers.ValidationError(fault)
        return str(data)


class Number(Typed, serializers.FloatField):
    types = (float, int)

    def to_representation(self, value: Any) -> Any:
        return float(value) if math.isfinite(value) else None


class Whole(Typed, serializers.IntegerField):
    types = (int,)


class Flag(Typed, serializers.BooleanField):
    types = (bool,)


class Choice(Typed, serializers.ChoiceField):
    types = (str,)


class Mixed(Typed):
    """Any of several JSON types, as it was given."""

    def to_internal_value(self, data: Any) -> Any:
        return data


class Answer(Mixed):
    """One of a topic's answers, or a rating on its scale."""

    types = (str, float, int)

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, float) and not math.isfinite(data):
            raise serializers.ValidationError("must be a finite number")
        if isinstance(data, str) and UNSTORABLE.search(data):
            raise serializers.ValidationError(key_fault(data))
        return data

    def to_representation(self, value: Any) -> Any:
        return None if value == "" else value


class Time(Typed, serializers.DateTimeField):
    """ISO 8601 in, where no offset means the site's time zone, and UTC out. It is held as seconds."""

    types = (str,)

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"format": ISO_8601, **options})

    def to_internal_value(self, value: Any) -> Any:
        try:
            seconds = as_seconds(datetime.fromisoformat(value))
        except (ValueError, OverflowError):
            raise serializers.ValidationError("must be a time such as 2026-05-17T09:30:00Z") from None
        if not 0 <= seconds <= limits.TIME:
            raise serializers.ValidationError("must lie between the years 1970 and 2286")
        return seconds

    def to_representation(self, value: datetime | float) -> str:
        return iso_time(as_seconds(value))


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")


class Many(serializers.ListField):
    """A list whose length is checked before its items are."""

    def __init__(self, child: Any, *, max_length: int = limits.BATCH_ROWS, **options: Any) -> None:
        super().__init__(child=child, max_length=max_length, **options)

    def run_child_validation(self, data: Any) -> Any:
        if self.max_length and len(data) > self.max_length:
            self.fail("max_length", max_length=self.max_length)
        return self.items(data)

    def items(self, data: list[Any]) -> Any:
        return super().run_child_validation(data)


class Rows(Many):
    """A list of flat objects, as a table: a list for each required column and each other column in use.

    Only types and times are checked here, by column. The service checks the values, and does so faster.
    """

    def items(self, data: list[Any]) -> dict[str, list[Any]]:
        fields = self.child.fields  # type: ignore[attr-defined]
        problems = [
            Problem(number, str(self.field_name), "must be an object")
            for number, row in enumerate(data, 1)
            if not isinstance(row, dict)
        ]
        if problems:
            raise InvalidRows(problems)
        used = set().union(*data)
        if unknown := used.difference(fields):
            raise InvalidRows(
                Problem(number, min(unknown.intersection(row)), f"is not one of: {', '.join(fields)}")
                for number, row in enumerate(data, 1)
                if not unknown.isdisjoint(row)
            )
        table = {
            name: _column(field, [row.get(name) for row in data], problems)
            for name, field in fields.items()
            if field.required or name in used
        }
        if problems:
            raise InvalidRows(problems)
        return table

    def run_validators(self, value: Any) -> None:
        """The rows were counted already, and a table's length is its number of columns."""


def _column(field: Typed, cells: list[Any], problems: list[Problem]) -> list[Any]:
    name = str(field.field_name)
    for index, cell in enumerate(cells):
        if cell is None:
            if field.required and not field.allow_null:
                problems.append(Problem(index + 1, name, "is required"))
        elif type(cell) not in field.types:
            problems.append(Problem(index + 1, name, field.type_fault))
        elif type(cell) is float and not math.isfinite(cell):
            problems.append(Problem(index + 1, name, "must be a finite number"))
        elif isinstance(field, Time) or (type(cell) is int and isinstance(field, Key | Number)):
            try:
                cells[index] = field.to_internal_value(cell)
            except serializers.ValidationError as error:
                problems.append(Problem(index + 1, name, str(error.detail[0])))  # type: ignore[index]
    return cells
