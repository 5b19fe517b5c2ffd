"""Reads an app's dict setting into its dataclass."""

from dataclasses import fields
from typing import Any, TypeVar, cast

from django.conf import settings as site_settings
from django.core.exceptions import ImproperlyConfigured

T = TypeVar("T")

# A vote reads the settings a dozen times, so each app's latest are kept, with the text that they came from.
_loaded: dict[type, tuple[str, object]] = {}


def require(condition: bool, message: str) -> None:
    if not condition:
        raise ValueError(message)


def load(shape: type[T], name: str) -> T:
    """The site's dict setting `name` as the dataclass `shape`, which raises ValueError on a bad value."""
    given = getattr(site_settings, name, {})
    if not isinstance(given, dict):
        raise ImproperlyConfigured(f"{name} must be a dict")
    known, loaded = _loaded.get(shape, (None, None))
    if known != (text := repr(given)):
        _loaded[shape] = text, (loaded := _checked(shape, name, given))
    return cast(T, loaded)


def _checked(shape: type[T], name: str, given: dict[str, Any]) -> T:
    try:
        return shape(**given)
    except (TypeError, ValueError) as error:
        known = [each.name for each in fields(shape)]  # type: ignore[arg-type]
        unknown = [key for key in given if key not in known]
        if removed := [key for key in unknown if key in getattr(shape, "REMOVED", ())]:
            raise ImproperlyConfigured(f"{name}: {removed[0]} is no longer used; remove it") from None
        cause = f"unknown key {unknown[0]!r}; the keys are {', '.join(known)}" if unknown else error
        raise ImproperlyConfigured(f"{name}: {cause}") from None
