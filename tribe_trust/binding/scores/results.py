"""The stored results of host objects, as attributes."""

from collections.abc import Iterable, Mapping, MutableMapping
from functools import lru_cache
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, TypeVar
from uuid import UUID

from django.db.models import Model, Q, QuerySet, Subquery

from tribe_trust.binding.declarations.registry import declared_for
from tribe_trust.common.db import bulk
from tribe_trust.exceptions import InvalidInput
from tribe_trust.models import Result, Status, Topic
from tribe_trust.models.results import KIND_COLUMNS
from tribe_trust.queries.scores import get_topic, proposition_key

if TYPE_CHECKING:
    from tribe_trust.core.kinds import Kind

M = TypeVar("M", bound=Model)
# A host object, a row of `values()` that has its primary key, or that key.
Subject = Model | Mapping[str, Any] | str | int | UUID | None
NOTHING_KNOWN = {
    "status": Status.INSUFFICIENT.value,
    "opinions": 0,
    "counted": 0,
    "answer": None,
    "probability": None,
    "uncertainty": 1.0,
    **dict.fromkeys(("score", "low", "high", *KIND_COLUMNS)),
}


class Trust(SimpleNamespace):
    """What is known about one object. Those of `KIND_COLUMNS` are None unless its topic's kind has them."""

    def __init__(self, **columns: Any) -> None:
        super().__init__(**(NOTHING_KNOWN | columns))

    @property
    def rated(self) -> bool:
        return bool(self.opinions > 0 or self.status == Status.SETTLED)


def unrated(topic: str) -> Trust:
    """What stands for an object that nobody has rated. A misspelt name must not pass for an empty topic."""
    binding = declared_for(topic)
    if binding and "kind" not in binding.settings:
        return Trust()
    return _unrated(binding.field_map.kind if binding else get_topic(topic).rules)


@lru_cache
def _unrated(kind: "Kind") -> Trust:
    numbers: dict[str, Any] = {name: value for name, value in kind.unrated.items() if name in NOTHING_KNOWN}
    return Trust(**numbers, hidden=False if kind.hides else None)


def filled(trust: Trust) -> dict[str, Any]:
    """Without the columns that its topic's kind lacks."""
    return {
        name: value for name, value in vars(trust).items() if value is not None or name not in KIND_COLUMNS
    }


def rated(topic: str) -> QuerySet[Result]:
    """A result whose opinions were all withdrawn holds only the prior, and is left out."""
    # With a subquery for the topic, and not a join, PostgreSQL reads the ranking indexes in order.
    named = Subquery(Topic.objects.filter(name=topic).order_by().values("pk")[:1])
    return Result.objects.filter(Q(opinions__gt=0) | Q(status=Status.SETTLED), topic=named)


def key_of(topic: str, subject: Subject) -> str:
    """Refuses an object of another model, whose primary key would name a stranger."""
    if isinstance(subject, Model):
        check_subject(topic, type(subject))
    return proposition_key(_primary_key(topic, subject) if isinstance(subject, Mapping) else subject)


def _primary_key(topic: str, row: Mapping[str, Any]) -> Any:
    binding = declared_for(topic)
    own = binding.subject_model._meta.pk.attname if binding and binding.subject_model else "id"
    if "pk" not in row and own not in row:
        raise InvalidInput(f"A row needs its primary key to find its result: add {own!r} to values()")
    return row["pk" if "pk" in row else own]


def check_subject(topic: str, model: type[Model]) -> None:
    binding = declared_for(topic)
    expected = binding.subject_model if binding else None
    if expected is None:
        return
    # A child model shares its parent's primary key.
    key: Any = model._meta.pk
    while key is not expected._meta.pk and key.is_relation:
        key = key.target_field
    if key is not expected._meta.pk:
        raise InvalidInput(f"Topic {topic!r} is about {expected._meta.label}, not {model._meta.label}")


def load(topic: str, keys: Iterable[str]) -> dict[str, Trust]:
    blank = unrated(topic)
    found, names = dict.fromkeys(keys, blank), list(filled(blank))
    for chunk in bulk.chunks(list(found)):
        for key, *values in rated(topic).filter(key__in=chunk).values_list("key", *names):
            columns = dict(zip(names, values, strict=True))
            found[key] = Trust(**columns | {"answer": columns["answer"] or None})
    return found


def attach(topic: str, objects: Iterable[M], prefix: str) -> list[M]:
    listed = list(objects)
    keys = [key_of(topic, each) for each in listed]
    found = load(topic, keys)
    for each, key in zip(listed, keys, strict=True):
        columns = filled(found[key]) | {"topic": topic}
        _attributes(each).update({f"{prefix}_{name}": value for name, value in columns.items()})
    return listed


def _attributes(subject: object) -> MutableMapping[str, Any]:
    """A bare key has nowhere to carry a result."""
    return subject if isinstance(subject, MutableMapping) else getattr(subject, "__dict__", {})


def carried(topic: str, subject: Subject) -> Trust | None:
    """What `annotate` or `attach` has put on this object, under any prefix."""
    attributes = _attributes(subject)
    for name, value in attributes.items():
        if name.endswith("_topic") and isinstance(value, str) and value == topic:
            names = {field: name.removesuffix("topic") + field for field in NOTHING_KNOWN}
            if all(each in attributes or field in KIND_COLUMNS for field, each in names.items()):
                return Trust(
                    **{field: attributes[each] for field, each in names.items() if each in attributes}
                )
    return None


def trust_of(topic: str, subject: Subject) -> Trust:
    """For a host object or a key. It costs no query if the object carries its result."""
    if trust := carried(topic, subject):
        return trust
    if subject is None or getattr(subject, "pk", subject) in (None, ""):
        return unrated(topic)
    key = key_of(topic, subject)
    return load(topic, [key])[key]
