"""System checks for the settings."""

from typing import Any

from django.core.checks import CheckMessage, Error, register
from django.core.exceptions import ImproperlyConfigured
from django.utils.module_loading import import_string

from tribe_trust.common.db.transactions import connection
from tribe_trust.conf import settings
from tribe_trust.exceptions import InvalidInput


@register()
def check_settings(**kwargs: Any) -> list[CheckMessage]:
    try:
        current = settings()
    except ImproperlyConfigured as error:
        return [Error(str(error), id="tribe_trust.E001")]
    errors: list[CheckMessage] = []
    for name, options in (("adaptive", current.ADAPTIVE), ("tribe", current.TRIBE)):
        if options:
            from tribe_trust.core.methods import named_method

            try:
                named_method(name, options)
            except InvalidInput as error:
                errors.append(Error(f"TRIBE_TRUST['{name.upper()}']: {error}", id="tribe_trust.E002"))
    if current.ACCESS:
        try:
            if not callable(import_string(current.ACCESS)):
                raise ImportError(f"{current.ACCESS} is not a function")
        except ImportError as error:
            errors.append(Error(f"TRIBE_TRUST['ACCESS']: {error}", id="tribe_trust.E004"))
    return errors


@register()
def check_database(**kwargs: Any) -> list[CheckMessage]:
    if (vendor := connection().vendor) in ("sqlite", "postgresql"):
        return []
    hint = "Route the app's models to a database of either kind."
    return [Error(f"tribe_trust runs on SQLite and PostgreSQL, not {vendor}.", hint, id="tribe_trust.E003")]
