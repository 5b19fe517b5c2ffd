"""Reads an app's dict setting into its dataclass."""

from dataclasses import fields
from typing import TypeVar

from django.conf import settings as site_settings
from django.core.exceptions import ImproperlyConfigured

T = TypeVar("T")


def require(condition: bool, message: str) -> None:
    if not condition:
        raise ValueError(message)


def load(shape: type[T], name: str) -> T:
    """The site's dict setting `name` as the dataclass `shape`, which raises ValueError on a bad value."""
    given = getattr(site_settings, name, {})
    if not isinstance(given, dict):
        raise ImproperlyConfigured(f"{name} must be a dict")
    try:
        return shape(**given)
    except (TypeError, ValueError) as error:
        known = [each.name for each in fields(shape)]  # type: ignore[arg-type]
        unknown = [key for key in given if key not in known]
        if removed := [key for key in unknown if key in getattr(shape, "REMOVED", ())]:
            raise ImproperlyConfigured(f"{name}: {removed[0]} is no longer used; remove it") from None
        cause = f"unknown key {unknown[0]!r}; the keys are {', '.join(known)}" if unknown else error
        raise ImproperlyConfigured(f"{name}: {cause}") from None
