"""Narrowing and searching, for several lists."""

from typing import Any

from django.contrib.auth import get_user_model
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from tribe_trust.binding.declarations.host_objects import subject_model
from tribe_trust.common.admin.base import ServiceAdmin
from tribe_trust.common.admin.lists import ChoiceFilter
from tribe_trust.common.people import user_key
from tribe_trust.models import Topic

MOST_FOUND = 200
MOST_WORDS = 10
NAME_FIELDS = ("first_name", "last_name", "name", "full_name", "display_name")


class TopicFilter(ChoiceFilter):
    title = _("topic")
    parameter_name = "topic"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[Any, str]]:
        return list(Topic.objects.values_list("pk", "name"))

    def narrow(self, rows: QuerySet[Any], value: str) -> QuerySet[Any]:
        return rows.filter(topic=value)


def people_named(term: str) -> list[str]:
    """The keys of the users whose login, names and email hold each of these words."""
    model: Any = get_user_model()
    wanted = {model.USERNAME_FIELD, model.get_email_field_name(), *NAME_FIELDS}
    fields = [
        each.name for each in model._meta.concrete_fields if each.name in wanted and not each.is_relation
    ]
    users = model._default_manager.all()
    for word in term.split()[:MOST_WORDS]:
        users = users.filter(Q(*((f"{name}__icontains", word) for name in fields), _connector=Q.OR))
    return [user_key(pk) for pk in users.values_list("pk", flat=True)[:MOST_FOUND]] if fields else []


def objects_named(page: ServiceAdmin, request: HttpRequest, topic: Topic, term: str) -> list[str]:
    """The keys of a bound topic's objects that their own admin finds for this user."""
    model = subject_model(topic)
    if not (model and page.admin_site.is_registered(model)):
        return []
    own = page.admin_site.get_model_admin(model)
    if not (own.get_search_fields(request) and own.has_view_permission(request)):
        return []
    found, _repeats = own.get_search_results(request, own.get_queryset(request), term)
    return [str(pk) for pk in found.values_list("pk", flat=True)[:MOST_FOUND]]


class GroupKindFilter(ChoiceFilter):
    title = _("kind")
    parameter_name = "kind"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        from tribe_trust.core.detectors import WORDINGS

        return [(kind, _(wording.label)) for kind, wording in WORDINGS.items()]

    def narrow(self, rows: QuerySet[Any], value: str) -> QuerySet[Any]:
        return rows.filter(kind=value)


class GroupStatusFilter(ChoiceFilter):
    title = _("status")
    parameter_name = "status"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [("open", _("Needs a look")), ("swings", _("Accuses nobody")), ("ended", _("Ended"))]

    def narrow(self, rows: QuerySet[Any], value: str) -> QuerySet[Any]:
        wanted = {"open": Q(open=True), "swings": Q(size=0, ended_at=None), "ended": ~Q(ended_at=None)}
        return rows.filter(wanted[value])
