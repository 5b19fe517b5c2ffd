"""What the admin pages of both apps share."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from django.apps import apps
from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.admin.utils import unquote
from django.core.exceptions import PermissionDenied
from django.core.paginator import Page, Paginator
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html
from django.utils.http import urlencode
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from tribe_trust.common import jobs
from tribe_trust.common.admin.conflicts import Stored, Subjects, ids_in
from tribe_trust.common.admin.lists import BoundedList, BoundedPaginator
from tribe_trust.common.admin.themes import THEME, ModelAdmin
from tribe_trust.common.charts import count
from tribe_trust.common.db.transactions import write
from tribe_trust.common.people import people_by_key
from tribe_trust.exceptions import TrustError

PAGE_ROWS = 50
NAMED_IN_DELETION = 50


def may(request: HttpRequest, *permissions: str) -> bool:
    # A user model need not have `has_perms`.
    return all(map(request.user.has_perm, permissions))


def require(allowed: bool) -> None:
    if not allowed:
        raise PermissionDenied


def anchor(url: str, text: object) -> str:
    return format_html('<a href="{}">{}</a>', url, text) if url else format_html("{}", text)


def badge(text: object, tone: str = "") -> str:
    return format_html('<span class="tt-badge {}">{}</span>', tone, text)


def person_names(keys: Iterable[str]) -> dict[str, str]:
    """A user's or a seller's name for their key; any other key stands for itself."""
    keys = set(keys)
    people = people_by_key(keys)
    return {key: str(people.get(key, key)) for key in keys}


def name_people(rows: Sequence[Any], keys: Sequence[str]) -> None:
    """Gives each row of a list the `shown_name` of the person with its key."""
    names = person_names(keys)
    for row, key in zip(rows, keys, strict=True):
        row.shown_name = names[key]


def ticked(request: HttpRequest) -> list[int]:
    """The rows that were chosen for a list's action."""
    return ids_in(request.POST.getlist(ACTION_CHECKBOX_NAME))


def page_of(request: HttpRequest, rows: Any, size: int = PAGE_ROWS) -> "Page[Any]":
    return Paginator(rows, size).get_page(request.GET.get("page"))


def register_pages(app_label: str, site: admin.AdminSite) -> None:
    """Gives another site the pages that an app has on the default one."""
    for model in apps.get_app_config(app_label).get_models():
        if admin.site.is_registered(model) and not site.is_registered(model):
            site.register(model, type(admin.site.get_model_admin(model)))


class ServiceAdmin(ModelAdmin):
    """Reads only, until a subclass routes a write to the services."""

    change_list_template = "admin/tribe_trust/list.html"
    change_form_template = "admin/tribe_trust/form.html"
    delete_confirmation_template = delete_selected_confirmation_template = "admin/tribe_trust/delete.html"
    list_per_page = 25
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    sortable_by = ()
    # One sentence above the list, and what to do while the list is empty.
    about: Any = ""
    when_empty: Any = ""
    # A permission to act on rows also lets one see them, as Django's change permission does.
    acting_permission = ""
    in_index = True
    theme = THEME

    def has_add_permission(self, request: HttpRequest) -> bool:
        return hasattr(self.form, "write") and super().has_add_permission(request)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return hasattr(self.form, "write") and super().has_change_permission(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return hasattr(self, "remove") and super().has_delete_permission(request, obj)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_act_permission(request) or super().has_view_permission(request, obj)

    def has_act_permission(self, request: HttpRequest) -> bool:
        return bool(self.acting_permission) and may(request, self.acting_permission)

    def get_model_perms(self, request: HttpRequest) -> dict[str, bool]:
        return super().get_model_perms(request) if self.in_index else {}

    def subjects(self, *ids: int) -> Subjects:
        """What must be as a moderator saw it, for them to change or delete these rows."""
        return Stored(self.model, ids)

    def save_model(self, request: HttpRequest, obj: Model, form: Any, change: bool) -> None:
        obj.pk = form.write().pk

    def delete_model(self, request: HttpRequest, obj: Model) -> None:
        self.delete_queryset(request, self.get_queryset(request).filter(pk=obj.pk))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        self.remove(queryset)  # type: ignore[attr-defined]

    def deleted_too(self, rows: QuerySet[Any]) -> list[QuerySet[Any]]:
        """The recorded facts that go with these rows."""
        return []

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Counts what goes. Django would load and list every related row, which may be millions."""
        if not isinstance(objs, QuerySet):
            objs = self.get_queryset(request).filter(pk__in=[each.pk for each in objs])
        sizes = {rows.model: size for rows in (objs, *self.deleted_too(objs)) if (size := rows.count())}
        named = [f"{capfirst(self.opts.verbose_name)}: {each}" for each in objs[:NAMED_IN_DELETION]]
        named += ["…"] * (len(named) < sizes.get(self.model, 0))
        pages = map(self.admin_site.get_model_admin, filter(self.admin_site.is_registered, sizes))
        lacking = {
            page.opts.verbose_name
            for page in pages
            if hasattr(page, "remove") and not page.has_delete_permission(request)
        }
        return (
            named,
            {model._meta.verbose_name_plural: count(size) for model, size in sizes.items()},
            lacking,
            [],
        )

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        context = {
            "title": capfirst(self.opts.verbose_name_plural),
            "tools": self.tools(request),
            "behind": jobs.is_behind(self.opts.app_label),
            **(extra_context or {}),
        }
        return self.refusable(super().changelist_view, request, context)

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return self.refusable(self._changeform, request, *args, **kwargs)

    def _changeform(
        self,
        request: HttpRequest,
        object_id: str | None = None,
        form_url: str = "",
        extra_context: Any = None,
    ) -> HttpResponse:
        """The form carries the state in which its row was read, and saves only over that state."""
        context = dict(extra_context or {})
        row = self.get_object(request, unquote(object_id)) if object_id else None
        if row and self.has_change_permission(request, row):
            if request.method == "POST":
                self.subjects(row.pk).hold(request.POST.get("seen", ""))
            context["seen"] = self.subjects(row.pk).state()
        return super().changeform_view(request, object_id, form_url, context)

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        step = partial(super().delete_view, request, object_id, extra_context)
        return self.refusable(
            self._deletion, request, ids_in([object_id]), step, confirmed=bool(request.POST)
        )

    def response_action(
        self, request: HttpRequest, queryset: QuerySet[Any], *args: Any, **kwargs: Any
    ) -> Any:
        step = partial(super().response_action, request, queryset, *args, **kwargs)
        if request.POST.get("action") != "delete_selected":
            return step()
        across = request.POST.get("select_across") == "1"
        ids = list(queryset.values_list("pk", flat=True)) if across else ticked(request)
        return self._deletion(request, ids, step, confirmed=bool(request.POST.get("post")))

    def _deletion(
        self, request: HttpRequest, ids: list[int], step: Callable[[], Any], *, confirmed: bool
    ) -> Any:
        """Around Django's two steps. The question carries the state of these rows to the answer."""
        if not self.has_delete_permission(request):
            return step()
        if confirmed:
            self.subjects(*ids).hold(request.POST.get("seen", ""))
            return step()
        seen, response = self.subjects(*ids).state(), step()
        if isinstance(response, TemplateResponse) and response.context_data:
            response.context_data |= {
                "seen": seen,
                "crumbs": self._crumbs(request),
                "admin_theme": self.theme,
            }
        return response

    def refusable(
        self, view: Callable[..., HttpResponse], request: HttpRequest, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        """Runs a POST as one write. If a service refuses, nothing is kept and the user is told why."""
        if request.method != "POST":
            return view(request, *args, **kwargs)
        try:
            with write():
                return view(request, *args, **kwargs)
        except TrustError as error:
            self.message_user(request, str(error), messages.ERROR)
            return HttpResponseRedirect(request.get_full_path())

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[BoundedList]:
        return BoundedList

    def get_paginator(
        self, request: HttpRequest, queryset: Any, per_page: int, *args: Any, **kwargs: Any
    ) -> Any:
        return BoundedPaginator(queryset, per_page, request)

    def tools(self, request: HttpRequest) -> list[str]:
        """Links at the top of the list."""
        return []

    def prepare(self, request: HttpRequest, rows: list[Any]) -> None:
        """Looks up what a list's columns need, for a whole page at once."""

    def route(self, pattern: str, view: Callable[..., Any], name: str) -> URLPattern:
        return path(pattern, self.admin_site.admin_view(view), name=self._view_name(name))

    def _view_name(self, name: str) -> str:
        return f"{self.opts.app_label}_{self.opts.model_name}_{name}"

    def url(self, request: HttpRequest, model: type[Model], view: str, *args: object, **query: Any) -> str:
        """Empty if the user may not view that model's pages."""
        if not self.admin_site.is_registered(model):
            return ""
        other: Any = self.admin_site.get_model_admin(model)
        if not other.has_view_permission(request):
            return ""
        address = reverse(f"admin:{other._view_name(view)}", args=args, current_app=self.admin_site.name)
        return f"{address}?{urlencode(query)}" if query else address

    def viewable(self, request: HttpRequest, object_id: object) -> Any:
        found = self.get_object(request, unquote(str(object_id)))
        require(self.has_view_permission(request, found))
        if found is None:
            raise Http404
        return found

    def page(
        self,
        request: HttpRequest,
        template: str,
        title: object,
        crumbs: Sequence[str] | None = None,
        **context: Any,
    ) -> TemplateResponse:
        """`crumbs` are the links between the app and this page; by default, this model's list."""
        request.current_app = self.admin_site.name
        crumbs = self._crumbs(request) if crumbs is None else crumbs
        shared = {
            **self.admin_site.each_context(request),
            "opts": self.opts,
            "title": title,
            "subtitle": None,
            "admin_theme": self.theme,
            "behind": jobs.is_behind(self.opts.app_label),
        }
        return TemplateResponse(request, f"admin/{template}.html", {**shared, "crumbs": crumbs, **context})

    def _crumbs(self, request: HttpRequest) -> list[str]:
        return [anchor(self.url(request, self.model, "changelist"), capfirst(self.opts.verbose_name_plural))]


class DetailAdmin(ServiceAdmin):
    """Has a page of its own in place of Django's change form."""

    when_gone = _("That no longer exists.")

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        return self.refusable(self._detail, request, object_id)

    def _detail(self, request: HttpRequest, object_id: str) -> HttpResponse:
        found = self.get_object(request, unquote(object_id))
        require(self.has_view_permission(request, found))
        if found is None:
            return self.gone(request)
        return self.detail(request, found)

    def gone(self, request: HttpRequest) -> HttpResponse:
        self.message_user(request, self.when_gone, messages.WARNING)
        return HttpResponseRedirect(self.url(request, self.model, "changelist"))

    def detail(self, request: HttpRequest, obj: Any) -> HttpResponse:
        raise NotImplementedError
