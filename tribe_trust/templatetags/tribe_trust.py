"""Tags for the host's own pages: `{% load tribe_trust %}`."""

from typing import Any

from django import template
from django.core.paginator import Page
from django.db.models import Manager, QuerySet

from tribe_trust.binding.scores import reputations, results
from tribe_trust.binding.scores.reputations import Repute
from tribe_trust.binding.scores.results import Subject, Trust
from tribe_trust.common.people import Person
from tribe_trust.models import Status

register = template.Library()


@register.simple_tag
def trust_of(subject: Subject, topic: str) -> Trust:
    """`{% trust_of product "stars" as trust %}`"""
    return results.trust_of(topic, subject)


@register.simple_tag
def with_trust(objects: Any, topic: str) -> Any:
    """`{% with_trust products "stars" as products %}` loads a list's results at once, for the other tags.

    A page stays a page, and a queryset a queryset: both keep the rows that they have loaded.
    """
    objects = objects.all() if isinstance(objects, Manager) else objects
    listed = results.attach(topic, () if objects in (None, "") else objects, f"_{topic}")
    return objects if isinstance(objects, Page | QuerySet) else listed


@register.inclusion_tag("tribe_trust/badge.html")
def trust_badge(subject: Subject, topic: str) -> dict[str, object]:
    """`{% trust_badge product "stars" %}`"""
    trust = results.trust_of(topic, subject)
    set_aside = trust.counted is not None and trust.counted < trust.opinions
    return {"trust": trust, "topic": topic, "status": Status(trust.status).label, "set_aside": set_aside}


@register.simple_tag
def reputation_of(author: "Person | None", topic: str) -> Repute:
    """`{% reputation_of seller "stars" as reputation %}`"""
    return reputations.reputation_of(topic, author)


@register.inclusion_tag("tribe_trust/reputation_badge.html")
def reputation_badge(author: "Person | None", topic: str) -> dict[str, object]:
    """`{% reputation_badge seller "stars" %}`"""
    return {"reputation": reputations.reputation_of(topic, author), "topic": topic}
