"""The pages that list an app's imports and undo them, and the upload page's choice to add or replace."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import URLPattern, reverse
from django.utils import formats, timezone
from django.utils.http import urlencode
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from tribe_trust.common.admin.base import DetailAdmin, anchor, badge, may, name_people, person_names, require
from tribe_trust.common.admin.files import Upload
from tribe_trust.common.charts import count
from tribe_trust.common.db.imports import BaseImport
from tribe_trust.common.imports.ledger import Undone
from tribe_trust.common.imports.records import first_version, in_force
from tribe_trust.exceptions import Conflict, LooksLikeEarlier, TrustError

ADD = "add"
EARLIER = _("Earlier imports")
ADD_LABEL = _("Add this file beside them")
# What an import held, where no kind of upload is named so.
HELD = {
    "terms": _("Terms"),
    "similarity": _("Similarity overrides"),
    "empowerment": _("Empowerment overrides"),
}


def recorded(log: type[BaseImport], kind: Upload) -> Upload:
    """A kind of upload, with the choice to add its file or to replace an earlier import with it."""

    def choices() -> list[tuple[object, Any]]:
        replacing = [(each.pk, _replace_label(each)) for each in in_force(log, what=kind.name)]
        return [("", _("Ask me if this file looks like one of them")), (ADD, ADD_LABEL), *replacing]

    earlier = forms.ChoiceField(label=EARLIER, required=False, choices=choices)
    return replace(kind, fields={**kind.fields, "earlier": earlier}, run=partial(_run_as_chosen, kind.run))


def _replace_label(record: BaseImport) -> str:
    day = timezone.localtime(record.created) if timezone.is_aware(record.created) else record.created
    about = ", ".join(
        filter(None, [record.file_name, record.into, formats.date_format(day, "SHORT_DATE_FORMAT")])
    )
    return f"{_('Replace import %(number)s') % {'number': record.pk}} ({about})"


def _run_as_chosen(run: Callable[..., Any], *arguments: Any, earlier: str, **how: Any) -> Any:
    try:
        return run(
            *arguments, add=earlier == ADD, replaces=int(earlier) if earlier.isdigit() else None, **how
        )
    except LooksLikeEarlier as error:
        names = {"field": EARLIER, "add": ADD_LABEL, "number": error.number}
        ways = [_("To count its rows as further ones, choose “%(add)s” under “%(field)s”.") % names]
        if error.number:
            ways.append(_("If it is a new version, choose “Replace import %(number)s” there.") % names)
        raise Conflict(" ".join([error.finding, *ways])) from None


class BaseImportAdmin(DetailAdmin):
    """Whoever may upload a kind of file may see, replace and undo the imports of that kind."""

    about = _("Every file that was imported. Open one to undo it, or to replace it with a new version.")
    when_empty = _("No import has been recorded yet.")
    list_display = ("number", "file_name", "holds", "into", "size", "who", "created", "state")
    ordering = ("-id",)
    # The model whose page takes the uploads, the field that points to it, and the kinds of file.
    target_model: type[Model]
    target_field: str
    uploads: Sequence[Upload]
    # The app's `undo_import`.
    undo: Callable[..., Undone]

    def kinds_of(self, request: HttpRequest) -> list[str]:
        return [
            kind.name for kind in self.uploads if kind.name in self.model.UNDOABLE and kind.allowed(request)
        ]

    def has_act_permission(self, request: HttpRequest) -> bool:
        return bool(self.kinds_of(request))

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        rows: QuerySet[Any] = self.model.objects.all()
        sees_all = may(request, f"{self.opts.app_label}.view_import")
        return rows if sees_all else rows.filter(what__in=self.kinds_of(request))

    def get_urls(self) -> list[URLPattern]:
        return [self.route("<int:pk>/undo/", self.undo_view, "undo"), *super().get_urls()]

    def tools(self, request: HttpRequest) -> list[str]:
        return [anchor(self.files_url(), _("Upload a file"))] * self.has_act_permission(request)

    def files_url(self, **query: Any) -> str:
        name = f"admin:{self.opts.app_label}_{self.target_model._meta.model_name}_files"
        address = reverse(name, current_app=self.admin_site.name)
        return f"{address}?{urlencode(query)}" if query else address

    def prepare(self, request: HttpRequest, rows: list[Any]) -> None:
        name_people(rows, [row.actor for row in rows])

    @admin.display(description=_("import"))
    def number(self, record: BaseImport) -> str:
        return _("Import %(number)s") % {"number": record.pk}

    @admin.display(description=_("holds"))
    def holds(self, record: BaseImport) -> Any:
        return ({kind.name: kind.label for kind in self.uploads} | HELD).get(record.what, record.what)

    @admin.display(description=_("rows"))
    def size(self, record: BaseImport) -> str:
        return count(record.rows)

    @admin.display(description=_("by"))
    def who(self, record: Any) -> Any:
        return record.shown_name or None

    @admin.display(description=_("state"))
    def state(self, record: BaseImport) -> str:
        if record.replaced_by:
            return badge(_("Replaced by import %(number)s") % {"number": record.replaced_by})
        return badge(_("Undone")) if record.undone else badge(_("In use"), "good")

    def detail(self, request: HttpRequest, record: Any) -> HttpResponse:
        require(request.method != "POST")
        names, links = person_names([record.actor, record.undone_by]), {}
        if not record.undone and record.what in self.kinds_of(request):
            chosen = {"kind": record.what, f"{record.what}_earlier": record.pk}
            links["replace_url"] = self.files_url(
                of=getattr(record, f"{self.target_field}_id") or "", **chosen
            )
            links["undo_url"] = self.url(request, self.model, "undo", record.pk)
        if record.replaced_by:
            links["successor_url"] = self.url(request, self.model, "change", record.replaced_by)
        return self.page(
            request,
            "tribe_trust/import",
            self.number(record),
            record=record,
            holds=self.holds(record),
            actor=names[record.actor],
            undoer=names[record.undone_by],
            undoable=record.what in record.UNDOABLE,
            **links,
        )

    def undo_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        record = self.viewable(request, pk)
        require(record.what in self.kinds_of(request))
        back = self.url(request, self.model, "change", pk)
        try:
            undone = self.undo(pk, by=request.user, dry_run=request.method != "POST")
        except TrustError as error:
            self.message_user(request, str(error), "error")
            return HttpResponseRedirect(back)
        if request.method == "POST":
            counts = {"number": pk} | {name: count(size) for name, size in vars(undone).items()}
            text = _(
                "Import %(number)s was undone: %(removed)s removed, %(restored)s put back, %(kept)s kept."
            )
            self.message_user(request, text % counts)
            return HttpResponseRedirect(back)
        crumbs = [
            anchor(self.url(request, self.model, "changelist"), capfirst(self.opts.verbose_name_plural)),
            anchor(back, self.number(record)),
        ]
        title = _("Undo import %(number)s") % {"number": pk}
        context = {"record": record, "holds": self.holds(record), "undone": undone, "back": back}
        context["has_replaced"] = first_version(record) != record
        return self.page(request, "tribe_trust/undo_import", title, crumbs, **context)
