"""The page for uploads and downloads, which each app fills with its own kinds of file."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, Protocol

from django import forms
from django.http import (
    Http404,
    HttpRequest,
    HttpResponse,
    HttpResponseBase,
    HttpResponseRedirect,
    StreamingHttpResponse,
)
from django.utils.http import content_disposition_header, urlencode
from django.utils.text import slugify
from django.utils.translation import gettext_lazy as _

from tribe_trust.common import jobs
from tribe_trust.common.admin.base import ServiceAdmin, may, page_of, require
from tribe_trust.common.admin.conflicts import ids_in
from tribe_trust.common.admin.upload_form import UploadForm
from tribe_trust.common.db.spooling import spooled
from tribe_trust.common.streaming import streamed
from tribe_trust.exceptions import TrustError

FORMATS = {"csv": "CSV", "jsonl": "JSON Lines"}


@dataclass(frozen=True, kw_only=True)
class Transfer:
    """With no `permissions`, it is for superusers: a backup holds, and restores, everything."""

    name: str
    label: Any
    permissions: Sequence[str]

    def allowed(self, request: HttpRequest) -> bool:
        return (
            may(request, *self.permissions)
            if self.permissions
            else getattr(request.user, "is_superuser", False)
        )


@dataclass(frozen=True)
class Column:
    """`examples` are its cells in the sample file."""

    name: str
    holds: Any
    examples: Sequence[str]


class Guard(Protocol):
    """Keeps an upload from replacing what a colleague has decided since the file was checked."""

    def latest(self) -> int:
        """The id of the last log entry, or 0."""

    def holding(self, request: HttpRequest, seen: int) -> AbstractContextManager[None]:
        """Around the import. If that replaces such a decision, it raises `Overtaken` and keeps nothing."""


@dataclass(frozen=True, kw_only=True)
class Upload(Transfer):
    """`run(file, target, user, options=, dry_run=)` imports it. A backup has no target.

    `fields` are this kind's own options, which `run` gets by name. One called `new` stands in for a target,
    and one called `wide` is among the `options`.
    """

    about: Any
    run: Callable[..., Any]
    needs_target: bool = True
    columns: Sequence[Column] = ()
    fields: Mapping[str, forms.Field] = field(default_factory=dict)
    guard: Guard | None = None


@dataclass(frozen=True, kw_only=True)
class Download(Transfer):
    """`run(target, format)` yields its text."""

    run: Callable[[Any, str], Iterator[str]]
    formats: Sequence[str] = tuple(FORMATS)


def files_page(
    page: ServiceAdmin, request: HttpRequest, uploads: Sequence[Upload], downloads: Sequence[Download]
) -> HttpResponseBase:
    """Files go into, and come out of, rows of the page's model."""
    require(page.has_view_permission(request) or any(kind.allowed(request) for kind in uploads))
    if "download" in request.GET:
        return _download(page, request, downloads)
    kinds, targets = [kind for kind in uploads if kind.allowed(request)], page.get_queryset(request)
    if "sample" in request.GET:
        return _sample(request.GET["sample"], uploads)
    report: dict[str, Any] = {"seen": max((kind.guard.latest() for kind in kinds if kind.guard), default=0)}
    if request.method == "POST":
        require(bool(kinds))
        form = UploadForm(request.POST, request.FILES, kinds=kinds, targets=targets)
        if form.is_valid():
            # A replacement removes rows, so it is shown as a check before it is made.
            importing = "import" in request.POST and form.replacement in ("", request.POST.get("checked"))
            guard, seen = form.kinds[form.cleaned_data["kind"]].guard, ids_in([request.POST.get("seen", "")])
            try:
                with guard.holding(request, seen[0]) if importing and guard and seen else nullcontext():
                    summary = form.run(request.user, dry_run=not importing)
                report["summary"] = summary
            except TrustError as error:
                form.refuse(error)
        if "summary" in report and importing:
            page.message_user(request, report["summary"])
            return _redirect(request, request.get_full_path())
    else:
        initial = {"target": request.GET.get("of"), **request.GET.dict()}
        form = UploadForm(kinds=kinds, targets=targets, initial=initial)
    offered, shown = [kind for kind in downloads if kind.allowed(request)], page_of(request, targets)
    rows = [(target, [_links(kind, target) for kind in offered]) for target in shown]
    add_url = page.has_add_permission(request) and page.url(request, page.model, "add")
    return page.page(
        request,
        "tribe_trust/files",
        _("Upload and download"),
        form=form,
        problems=form.problems,
        kinds=kinds,
        offered=offered,
        rows=rows,
        page=shown,
        add_url=add_url,
        imports_url=page.url(request, page.opts.app_config.get_model("Import"), "changelist"),
        **report,
    )


def _redirect(request: HttpRequest, address: str) -> HttpResponse:
    """The page's script would follow a redirect unseen, and so use up the user's message."""
    if request.headers.get("X-Requested-With") == "XMLHttpRequest":
        return HttpResponse(status=204, headers={"X-Next-Page": address})
    return HttpResponseRedirect(address)


def _sample(name: str, uploads: Sequence[Upload]) -> HttpResponse:
    from tribe_trust.common.files.writer import CONTENT_TYPES, table_text

    if not (columns := next((kind.columns for kind in uploads if kind.name == name), ())):
        raise Http404
    rows = zip(*(column.examples for column in columns), strict=True)
    return HttpResponse(
        table_text([column.name for column in columns], rows),
        content_type=CONTENT_TYPES["csv"],
        headers={"Content-Disposition": content_disposition_header(True, f"sample-{name}.csv")},
    )


def _links(kind: Download, target: Any) -> list[tuple[str, str]]:
    return [
        (FORMATS[form], "?" + urlencode({"download": kind.name, "of": target.pk, "format": form}))
        for form in kind.formats
    ]


def _download(
    page: ServiceAdmin, request: HttpRequest, downloads: Sequence[Download]
) -> StreamingHttpResponse:
    from tribe_trust.common.files.writer import CONTENT_TYPES

    form = request.GET.get("format", "csv")
    kind = next(
        (each for each in downloads if each.name == request.GET["download"] and form in each.formats), None
    )
    if kind is None:
        raise Http404
    require(kind.allowed(request))
    target = page.viewable(request, request.GET.get("of"))
    # Without a byte-order mark, Excel does not read a CSV file as UTF-8.
    text = chain(["\ufeff"] * (form == "csv"), spooled(kind.run(target, form)))
    behind = "-still-updating" * (kind.name != "backup" and jobs.is_behind(page.opts.app_label))
    stem = f"{slugify(target, allow_unicode=True)}-{kind.name}{behind}"
    name = content_disposition_header(True, f"{stem}.{form}")
    return streamed(request, text, content_type=CONTENT_TYPES[form], headers={"Content-Disposition": name})
