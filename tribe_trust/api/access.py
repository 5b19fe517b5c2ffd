"""Applies a binding's `visible` and the host's `ACCESS`, which say what a caller may see or vote on."""

from collections.abc import Collection
from typing import Any, Literal, TypeVar

from django.core.exceptions import ImproperlyConfigured
from django.db import connections, models
from django.db.models import Case, Exists, F, OuterRef, QuerySet, Value, When
from django.db.models.functions import Cast, Replace
from django.utils.module_loading import import_string

from tribe_trust.binding import binding_for
from tribe_trust.common.permissions import SETTLE, VIEW_OPINIONS
from tribe_trust.conf import settings
from tribe_trust.models import Proposition, Topic
from tribe_trust.queries.scores import proposition_key

Action = Literal["view", "vote"]
M = TypeVar("M", bound=models.Model)

# Their holders can read every result in the admin.
STAFF = (SETTLE, VIEW_OPINIONS, "tribe_trust.view_proposition", "tribe_trust.view_result")
# These match only what `str()` gives for a key, so that the key `007` never stands for object 7.
INTEGER = r"^(0|-?[1-9][0-9]{0,17})(?!.|\n)"
UUID = r"^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}(?!.|\n)"


def allowed(rows: QuerySet[M], key: str, user: Any, topic: Topic, action: Action) -> QuerySet[M]:
    """The rows whose proposition, in the field `key`, the host allows. The host is asked once."""
    if topic.bound_to:
        rows = _narrowed(rows, key, _visible(user, topic), "A binding's visible")
    if path := settings().ACCESS:
        rows = _narrowed(rows, key, import_string(path)(user, topic.name, action), path)
    return rows


def _visible(user: Any, topic: Topic) -> object:
    """A host's table may hold private things, so members see none of it until the site says which."""
    if user is not None and any(map(user.has_perm, STAFF)):
        return True
    binding = binding_for(topic)
    visible = binding.moderation.visible if binding else None
    if visible is None:
        return topic.public or bool(settings().ACCESS)
    return visible(user) if callable(visible) else visible


def _narrowed(rows: QuerySet[M], key: str, answer: object, asked: str) -> QuerySet[M]:
    if isinstance(answer, bool):
        return rows if answer else rows.none()
    if isinstance(answer, QuerySet):
        return _among_objects(rows, key, answer)
    if isinstance(answer, str) or not isinstance(answer, Collection):
        raise ImproperlyConfigured(f"{asked} must return True, False, a queryset or keys, not {answer!r:.60}")
    return rows.filter(**{f"{key}__in": [proposition_key(each) for each in answer]})


def _among_objects(rows: QuerySet[M], key: str, objects: QuerySet[Any]) -> QuerySet[M]:
    """Each row looks up its own object, so the cost does not grow with the host's table."""
    query = objects.query
    chosen = (*query.values_select, *query.annotation_select) if query.selected else ()
    column = chosen[0] if chosen else "key" if objects.model is Proposition else "pk"
    joinable = objects.db == rows.db and not (query.is_sliced or query.combinator or query.distinct_fields)
    field = query.chain().resolve_ref(column).output_field if joinable else None
    while isinstance(field, models.ForeignKey):
        field = field.target_field
    if (host_key := _as_host_key(key, field, rows.db)) is None:
        return rows.filter(**{f"{key}__in": [str(each) for each in objects.values_list(column, flat=True)]})
    keyed: QuerySet[Any] = rows.alias(host_key=host_key)
    return keyed.filter(Exists(objects.filter(**{column: OuterRef("host_key")})))


def _as_host_key(key: str, field: object, database: str) -> Any:
    """PostgreSQL fails on a cast that does not fit, so the key's form is checked first."""
    if isinstance(field, models.CharField | models.TextField):
        return F(key)
    if isinstance(field, models.IntegerField):
        return Case(When(**{f"{key}__regex": INTEGER}, then=Cast(key, models.BigIntegerField())))
    if isinstance(field, models.UUIDField):
        native = connections[database].features.has_native_uuid_field
        stored = Cast(F(key) if native else Replace(key, Value("-")), models.UUIDField())
        return Case(When(**{f"{key}__regex": UUID}, then=stored))
    return None
