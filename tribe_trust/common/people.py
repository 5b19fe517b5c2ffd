"""How the host's users are named among sources, advisees and moderators."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeAlias
from uuid import UUID

from django.contrib.auth import get_user_model
from django.core.exceptions import ValidationError
from django.db import router

from tribe_trust.common.keys import checked_key

if TYPE_CHECKING:
    from django.contrib.auth.models import AnonymousUser
    from django.db.models import Model

# A user, a `Source` or a key. `request.user` fits the type, but an anonymous one is refused when used.
Person: TypeAlias = "Model | AnonymousUser | str | int | UUID"

# Without a prefix, user 7 would inherit the record of an imported source called "7".
USER_PREFIX = "user:"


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


def users_by_key(keys: Iterable[str]) -> dict[str, Any]:
    """The users that still exist among these keys, in at most one query."""
    model = get_user_model()
    wanted = []
    for key in set(keys):
        if key.startswith(USER_PREFIX):
            try:
                wanted.append(model._meta.pk.to_python(key.removeprefix(USER_PREFIX)))
            except ValidationError:
                continue
    return {user_key(user.pk): user for user in model._default_manager.filter(pk__in=wanted)}
