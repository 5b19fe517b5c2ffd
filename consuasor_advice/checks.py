"""System checks for the settings."""

from typing import Any

from django.core.checks import CheckMessage, Error, register
from django.core.exceptions import ImproperlyConfigured
from django.db import router

from consuasor_advice.conf import settings
from consuasor_advice.models import Experience
from tribe_trust.common.db.transactions import alias


@register()
def check_settings(**kwargs: Any) -> list[CheckMessage]:
    try:
        settings()
    except ImproperlyConfigured as error:
        return [Error(str(error), id="consuasor_advice.E001")]
    return []


@register()
def check_database(**kwargs: Any) -> list[CheckMessage]:
    if (routed := router.db_for_write(Experience)) == alias():
        return []
    message = f"consuasor_advice is routed to {routed!r}, and tribe_trust to {alias()!r}."
    return [Error(message, "Route both apps to the same database.", id="consuasor_advice.E002")]
