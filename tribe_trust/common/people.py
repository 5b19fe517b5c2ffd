"""How the host's users and other objects are named among sources, advisees and moderators."""

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, Any, TypeAlias
from uuid import UUID

from django.contrib.auth import get_user_model
from django.core.exceptions import ValidationError
from django.db import router
from django.db.models import Model

from tribe_trust.common.keys import UNSTORABLE, checked_key

if TYPE_CHECKING:
    from django.contrib.auth.models import AnonymousUser

# A user, a `Source` or a key. `request.user` fits the type, but an anonymous one is refused when used.
Person: TypeAlias = "Model | AnonymousUser | str | int | UUID"

# Without a prefix, user 7 would inherit the record of an imported source called "7".
USER_PREFIX = "user:"
# The host's other models whose objects are sources or authors, as its bindings declare.
NAMED_MODELS: set[type[Model]] = set()
LARGEST_INTEGER = 2**63 - 1


def user_key(pk: object) -> str:
    return f"{USER_PREFIX}{pk}"


def person_key(person: object, field: str = "source") -> str:
    """The key of a user, or of someone given by key."""
    if getattr(person, "is_anonymous", False):
        person = None
    elif isinstance(person, get_user_model()):
        person = None if person.pk is None else user_key(person.pk)
    return checked_key(person, field)


def user_exists(user: Any) -> bool:
    """In the database that holds the site's users."""
    model = get_user_model()
    return model._base_manager.using(router.db_for_write(model, instance=user)).filter(pk=user.pk).exists()


def key_prefix(model: type[Model]) -> str:
    """What stands before the primary key, in the key of a source that is one of the host's objects."""
    users = get_user_model()._meta.concrete_model or get_user_model()
    return USER_PREFIX if issubclass(model, users) else f"{model._meta.label_lower}:"


def parsed(field: Any, keys: Iterable[str]) -> list[Any]:
    """Keys as values of this field, without those that it cannot hold."""
    values = []
    for key in keys:
        try:
            value = None if UNSTORABLE.search(key) else field.to_python(key)
        except (ValidationError, ValueError):
            continue
        if value is not None and not (isinstance(value, int) and abs(value) > LARGEST_INTEGER):
            values.append(value)
    return values


def people_by_key(keys: Collection[str]) -> dict[str, Model]:
    """The users and other named objects that still exist among these keys, in one query for each model."""
    found: dict[str, Model] = {}
    for prefix, model in {key_prefix(each): each for each in (*NAMED_MODELS, get_user_model())}.items():
        pks = parsed(model._meta.pk, (key.removeprefix(prefix) for key in keys if key.startswith(prefix)))
        found |= {f"{prefix}{each.pk}": each for each in model._default_manager.filter(pk__in=pks)}
    return found
