"""The form of the upload pages. Its fields are the options of the import commands."""

import copy
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from django import forms
from django.conf import settings
from django.core import signing
from django.core.files.uploadedfile import SimpleUploadedFile
from django.template.defaultfilters import filesizeformat
from django.utils.datastructures import MultiValueDict
from django.utils.translation import gettext_lazy as _

from tribe_trust.common import limits
from tribe_trust.exceptions import TrustError

if TYPE_CHECKING:
    from tribe_trust.common.admin.files import Upload

CHOICES = ("dates", "decimal", "sheet", "quotes", "encoding")
LISTS = ("ignore", "missing", "literal")
READ_OPTIONS = ("columns", "header", "fill", *LISTS, *CHOICES)
# A command's option in a message, with its value if it has one.
FLAG = re.compile(r"(?<![\w'-])--([a-z]+)(?:[ =]('[^']*'|\w+=\w+|\w+|[.,]))?")
FIELD_OF_FLAG = {"column": "columns", "topic": "target", "domain": "target"}
# Without scripts, a browser forgets the chosen file. One up to this size travels in the page instead.
KEPT_BYTES = 1_000_000
QUOTE = "'"
SALT = "tribe_trust.upload"


def _lines(label: Any, help_text: Any) -> forms.CharField:
    widget = forms.Textarea(attrs={"rows": 2})
    return forms.CharField(label=label, help_text=help_text, required=False, widget=widget)


def _choice(label: Any, **choices: Any) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, required=False, choices=[("", _("Work it out")), *choices.items()])


class UploadForm(forms.Form):
    use_required_attribute = False

    kind = forms.ChoiceField(label=_("The file holds"), widget=forms.RadioSelect)
    target: "forms.ModelChoiceField[Any]" = forms.ModelChoiceField(None, label=_("Into"), required=False)
    file = forms.FileField(label=_("File"))
    columns = _lines(
        _("Column names"), _("If the file has its own names, one pair on each line: ours=theirs.")
    )
    header = _lines(_("Columns in order"), _("If the file has no header: our names, with commas between."))
    fill = _lines(
        _("Same on every row"), _("For a column that the file lacks, one on each line: column=value.")
    )
    ignore = _lines(_("Columns to leave out"), _("The file's names, one on each line."))
    missing = _lines(_("Means empty"), _("What the file writes for no value, such as NA. One on each line."))
    literal = _lines(_("Is a real value"), _("Values that only look like no value. One on each line."))
    dates = _choice(
        _("Dates"),
        dmy=_("Day first"),
        mdy=_("Month first"),
        ymd=_("Year first"),
        seconds=_("Seconds since 1970"),
        excel=_("Excel day numbers"),
    )
    decimal = _choice(_("Decimal mark"), **{".": "1.5", ",": "1,5"})
    quotes = _choice(_("Quotes"), csv=_("Enclose cells"), text=_("Are part of the text"))
    encoding = forms.CharField(label=_("Text encoding"), required=False, max_length=limits.KEY_LENGTH)
    sheet = forms.CharField(label=_("Excel sheet"), required=False, max_length=limits.KEY_LENGTH)

    def __init__(self, *args: Any, kinds: Sequence["Upload"], targets: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.kinds = {kind.name: kind for kind in kinds}
        # Whether a message points to one of the reading options.
        self.asks = False
        fields: dict[str, Any] = self.fields
        fields["kind"].choices = [(kind.name, kind.label) for kind in kinds]
        fields["kind"].initial = next(iter(self.kinds), None)
        fields["target"].queryset = targets
        for kind in kinds:
            fields.update({f"{kind.name}_{name}": copy.deepcopy(own) for name, own in kind.fields.items()})
        if "file" not in self.files and (kept := self.data.get("kept")):
            with suppress(signing.BadSignature):
                name, text = signing.loads(kept, salt=SALT)
                self.files = MultiValueDict({"file": [SimpleUploadedFile(name, text.encode("latin-1"))]})

    @property
    def choices(self) -> list[tuple["Upload", list[forms.BoundField]]]:
        return [(kind, [self[f"{kind.name}_{name}"] for name in kind.fields]) for kind in self.kinds.values()]

    @property
    def advanced(self) -> list[forms.BoundField]:
        return [self[name] for name in READ_OPTIONS]

    @cached_property
    def kept(self) -> str:
        """The file, for a hidden field. Nothing is stored on the server, so nothing is left behind."""
        file = getattr(self, "cleaned_data", {}).get("file")
        if file is None or file.size > KEPT_BYTES:
            return ""
        file.seek(0)
        kept = signing.dumps([file.name, file.read().decode("latin-1")], salt=SALT, compress=True)
        most = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        return kept if most is None or len(kept) < 0.9 * most else ""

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
        target = kind and (self.cleaned_data.get("target") or self.cleaned_data.get(f"{kind.name}_new"))
        if kind and kind.permissions and kind.needs_target and not target:
            self.add_error("target", _("Choose where the file goes."))

    def run(self, user: object, dry_run: bool) -> str:
        """The import's summary."""
        from tribe_trust.common.files.layout import ReadOptions, parse_pairs

        data, kind = self.cleaned_data, self.kinds[self.cleaned_data["kind"]]

        def lines(name: str) -> list[str]:
            return list(filter(None, map(str.strip, data[name].splitlines())))

        given: dict[str, Any] = {name: data[name] or None for name in CHOICES}
        given |= {name: lines(name) for name in LISTS}
        given["header"] = [name for line in lines("header") for name in line.split(",")]
        given["columns"], given["fill"] = (
            parse_pairs(lines("columns"), "--column"),
            parse_pairs(lines("fill"), "--fill"),
        )
        own = {name: data[f"{kind.name}_{name}"] for name in kind.fields}
        done = kind.run(
            data["file"], data["target"], user, options=ReadOptions(**given), dry_run=dry_run, **own
        )
        return self.in_own_words(str(done))

    def refuse(self, error: TrustError) -> None:
        self.add_error(None, self.in_own_words(str(error)))

    def in_own_words(self, message: str) -> str:
        """A message that names fields where the reader named a command's options."""

        def field_for(flag: re.Match[str]) -> str:
            name, value = FIELD_OF_FLAG.get(flag[1], flag[1]), flag[2] or ""
            field = self.fields.get(f"{self.cleaned_data['kind']}_{name}") or self.fields.get(name)
            if field is None:
                return flag[0]
            self.asks |= name in READ_OPTIONS
            if shown := dict(getattr(field, "choices", ()) if name != "target" else ()).get(value):
                return f"“{field.label}: {shown}”"
            if "=" in flag[0]:
                return f"“{field.label}: {value.strip(QUOTE)}”"
            return f"“{field.label}”{flag[0][len(flag[1]) + 2 :]}"

        return FLAG.sub(field_for, message)
