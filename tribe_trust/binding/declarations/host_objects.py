"""Finds the host objects behind proposition keys."""

from collections.abc import Iterable
from typing import NamedTuple

from django.db import router
from django.db.models import Model
from django.urls import NoReverseMatch, reverse

from tribe_trust.binding.declarations import paths
from tribe_trust.binding.declarations.moderation import Moderation, read
from tribe_trust.binding.declarations.registry import declared_for
from tribe_trust.common.people import parsed
from tribe_trust.models import Topic


class HostObject(NamedTuple):
    """A link is empty where the site has no such page."""

    object: Model
    label: str
    url: str
    admin_url: str
    # What the binding's `text` gives. It is the label too.
    text: str = ""


def subject_model(topic: Topic | str) -> type[Model] | None:
    """None unless a sound binding names one."""
    binding = declared_for(str(topic))
    try:
        return binding.subject_model if binding else None
    except paths.InvalidBinding:
        return None


def host_objects(
    topic: Topic | str, keys: Iterable[str], admin_site: str | None = None
) -> dict[str, HostObject]:
    """For a topic or its name, in one query. Objects that are gone are left out.

    `admin_site` names the `AdminSite` to link to.
    """
    if (model := subject_model(topic)) is None:
        return {}
    # A label or a link often reads a related object, as a review's link does its product.
    related = [
        field.name
        for field in model._meta.concrete_fields
        if isinstance(field.related_model, type)
        and router.db_for_write(field.related_model) == router.db_for_write(model)
    ]
    rows = model._base_manager.select_related(*related) if related else model._base_manager
    objects = rows.in_bulk(parsed(model._meta.pk, set(keys)))
    binding = declared_for(str(topic))
    declared = binding.moderation if binding else Moderation()
    return {str(pk): _described(each, declared, admin_site) for pk, each in objects.items()}


def _described(subject: Model, declared: Moderation, admin_site: str | None) -> HostObject:
    text = read(declared.text, subject) if declared.text else ""
    url = read(declared.link, subject) if declared.link else _url(subject)
    # A link may come from a field that a member filled in.
    url = url if url.lower().startswith(("/", "http://", "https://")) else ""
    return HostObject(
        subject, " ".join(text.split()) or str(subject), url, _admin_url(subject, admin_site), text
    )


def _url(instance: Model) -> str:
    try:
        return str(instance.get_absolute_url() or "")  # type: ignore[attr-defined]
    except (AttributeError, NoReverseMatch):
        return ""


def _admin_url(instance: Model, site: str | None) -> str:
    from django.contrib.admin.utils import quote

    try:
        name = f"admin:{instance._meta.app_label}_{instance._meta.model_name}_change"
        return reverse(name, args=[quote(instance.pk)], current_app=site)
    except NoReverseMatch:
        return ""
