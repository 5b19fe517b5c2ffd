"""The page for uploads and downloads, which each app fills with its own kinds of file."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from django import forms
from django.http import Http404, HttpRequest, HttpResponseBase, HttpResponseRedirect, StreamingHttpResponse
from django.template.defaultfilters import filesizeformat
from django.utils.http import content_disposition_header, urlencode
from django.utils.text import slugify
from django.utils.translation import gettext_lazy as _

from tribe_trust.common import limits
from tribe_trust.common.admin.base import ServiceAdmin, may, page_of, require
from tribe_trust.common.admin.forms import refuse
from tribe_trust.common.streaming import streamed
from tribe_trust.exceptions import InvalidRows, TrustError

FORMATS = {"csv": "CSV", "jsonl": "JSON Lines"}
READ_OPTIONS = ("encoding", "sheet", "dates", "decimal")


@dataclass(frozen=True, kw_only=True)
class Kind:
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


@dataclass(frozen=True, kw_only=True)
class Upload(Kind):
    """`run(file, target, user, options=, dry_run=)` imports it. A backup has no target."""

    columns: Any
    run: Callable[..., Any]


@dataclass(frozen=True, kw_only=True)
class Download(Kind):
    """`run(target, format)` yields its text."""

    run: Callable[[Any, str], Iterator[str]]
    formats: Sequence[str] = tuple(FORMATS)


class UploadForm(forms.Form):
    kind = forms.ChoiceField(label=_("The file holds"), widget=forms.RadioSelect)
    target: "forms.ModelChoiceField[Any]" = forms.ModelChoiceField(None, label=_("Into"), required=False)
    file = forms.FileField(label=_("File"))
    columns = forms.CharField(
        label=_("Column names"),
        required=False,
        widget=forms.Textarea(attrs={"rows": 2}),
        help_text=_("If the file has its own names, one pair on each line: ours=theirs."),
    )
    dates = forms.ChoiceField(
        label=_("Dates"),
        required=False,
        choices=[
            ("", _("Work it out")),
            ("dmy", _("Day first")),
            ("mdy", _("Month first")),
            ("seconds", _("Seconds since 1970")),
            ("excel", _("Excel day numbers")),
        ],
    )
    decimal = forms.ChoiceField(
        label=_("Decimal mark"), required=False, choices=[("", _("Work it out")), (".", "1.5"), (",", "1,5")]
    )
    encoding = forms.CharField(label=_("Text encoding"), required=False, max_length=limits.KEY_LENGTH)
    sheet = forms.CharField(label=_("Excel sheet"), required=False, max_length=limits.KEY_LENGTH)

    def __init__(self, *args: Any, kinds: Sequence[Upload], targets: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.kinds = {kind.name: kind for kind in kinds}
        fields: dict[str, Any] = self.fields
        fields["kind"].choices = [(kind.name, kind.label) for kind in kinds]
        fields["kind"].initial = next(iter(self.kinds), None)
        fields["target"].queryset = targets

    def clean_file(self) -> Any:
        file = self.cleaned_data["file"]
        if file.size > limits.UPLOAD_BYTES:
            raise forms.ValidationError(
                _("Uploads stop at %(size)s. Import larger files with the management commands."),
                params={"size": filesizeformat(limits.UPLOAD_BYTES)},
            )
        return file

    def clean(self) -> None:
        kind = self.kinds.get(self.cleaned_data.get("kind", ""))
        if kind and kind.permissions and not self.cleaned_data.get("target"):
            self.add_error("target", _("Choose where the file goes."))

    def run(self, user: object, dry_run: bool) -> Any:
        from tribe_trust.common.files.layout import ReadOptions, parse_pairs

        data = self.cleaned_data
        given: dict[str, Any] = {name: data[name] or None for name in READ_OPTIONS}
        options = ReadOptions(
            columns=parse_pairs(filter(None, map(str.strip, data["columns"].splitlines())), "columns"),
            **given,
        )
        return self.kinds[data["kind"]].run(
            data["file"], data["target"], user, options=options, dry_run=dry_run
        )

    @property
    def advanced(self) -> list[forms.BoundField]:
        return [self[name] for name in ("columns", *READ_OPTIONS)]


def files_page(
    page: ServiceAdmin, request: HttpRequest, uploads: Sequence[Upload], downloads: Sequence[Download]
) -> HttpResponseBase:
    """Files go into, and come out of, rows of the page's model."""
    require(page.has_view_permission(request))
    if "download" in request.GET:
        return _download(page, request, downloads)
    kinds, targets = [kind for kind in uploads if kind.allowed(request)], page.get_queryset(request)
    report: dict[str, Any] = {}
    if request.method == "POST":
        require(bool(kinds))
        form = UploadForm(request.POST, request.FILES, kinds=kinds, targets=targets)
        if form.is_valid():
            try:
                report["summary"] = str(form.run(request.user, dry_run="import" not in request.POST))
            except InvalidRows as error:
                report["problems"] = error.problems
            except TrustError as error:
                refuse(form, error)
        if "summary" in report and "import" in request.POST:
            page.message_user(request, report["summary"])
            return HttpResponseRedirect(request.get_full_path())
    else:
        form = UploadForm(kinds=kinds, targets=targets, initial={"target": request.GET.get("of")})
    offered, shown = [kind for kind in downloads if kind.allowed(request)], page_of(request, targets)
    rows = [(target, [_links(kind, target) for kind in offered]) for target in shown]
    add_url = page.has_add_permission(request) and page.url(request, page.model, "add")
    return page.page(
        request,
        "tribe_trust/files",
        _("Upload and download"),
        form=form,
        kinds=kinds,
        offered=offered,
        rows=rows,
        page=shown,
        add_url=add_url,
        **report,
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
    text = chain(["\ufeff"] * (form == "csv"), kind.run(target, form))
    name = content_disposition_header(True, f"{slugify(target, allow_unicode=True)}-{kind.name}.{form}")
    return streamed(request, text, content_type=CONTENT_TYPES[form], headers={"Content-Disposition": name})
