"""The form of the upload pages. Its fields are the options of the import commands."""

import copy
import re
import shlex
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
from tribe_trust.common.admin.matching import WORK_IT_OUT, Matching, label_of
from tribe_trust.exceptions import InvalidRows, Problem, TrustError

if TYPE_CHECKING:
    from tribe_trust.common.admin.files import Upload
    from tribe_trust.common.files.options import ReadOptions

# The reading options that are typed or chosen before a check. The others are in `Matching`.
ADVANCED = (
    *("fill", "header", "ignore", "missing", "literal"),
    *("dates", "zone", "decimal", "sheet", "quotes", "encoding"),
)
# A command's option in a message, with the word after it, which may be in a shell's quotes.
FLAG = re.compile(r"""(?<![\w'-])--([a-z]+)(?:[ =]((?:'[^']*'|"[^"]*")+|[\w@%+=:,./-]*[\w=+%/-]|[.,]))?""")
FIELD_OF_FLAG = {"topic": "target", "domain": "target"}
# Without scripts, a browser forgets the chosen file. One up to this size travels in the page instead.
KEPT_BYTES = 1_000_000
SALT = "tribe_trust.upload"


class Lines(forms.CharField):
    """One value on each line."""

    def __init__(self, label: Any, help_text: Any) -> None:
        widget = forms.Textarea(attrs={"rows": 2})
        super().__init__(label=label, help_text=help_text, required=False, widget=widget)

    def clean(self, value: Any) -> list[str]:
        return list(filter(None, map(str.strip, super().clean(value).splitlines())))


class Matched(forms.Field):
    """What was chosen in those of `Matching`'s selects that have this name."""

    widget = forms.MultipleHiddenInput

    def clean(self, value: Any) -> list[str]:
        return list(filter(None, value or ()))


def _choice(label: Any, **choices: Any) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, required=False, choices=[("", WORK_IT_OUT), *choices.items()])


class UploadForm(forms.Form):
    use_required_attribute = False

    kind = forms.ChoiceField(label=_("The file holds"), widget=forms.RadioSelect)
    target: "forms.ModelChoiceField[Any]" = forms.ModelChoiceField(None, label=_("Into"), required=False)
    file = forms.FileField(label=_("File"))
    columns, values, otherwise, empty = Matched(), Matched(), Matched(), Matched()
    repeats = forms.ChoiceField(
        label=_("Later rows replace earlier ones"), required=False, choices=[("latest", "")]
    )
    header = Lines(_("Columns in order"), _("If the file has no header: our names, with commas between."))
    fill = Lines(
        _("Same on every row"), _("For a column that the file lacks, one on each line: column=value.")
    )
    ignore = Lines(_("Columns to leave out"), _("The file's names, one on each line."))
    missing = Lines(_("Means empty"), _("What the file writes for no value, such as NA. One on each line."))
    literal = Lines(_("Is a real value"), _("Values that only look like no value. One on each line."))
    dates = _choice(
        _("Dates"),
        dmy=_("Day first"),
        mdy=_("Month first"),
        ymd=_("Year first"),
        seconds=_("Seconds since 1970"),
        excel=_("Excel day numbers"),
    )
    zone = forms.CharField(
        label=_("Time zone"),
        help_text=_("Where times without an offset were written, as in Europe/Berlin. By default, UTC."),
        required=False,
        max_length=limits.KEY_LENGTH,
    )
    decimal = _choice(_("Decimal mark"), **{".": "1.5", ",": "1,5"})
    quotes = _choice(_("Quotes"), csv=_("Enclose cells"), text=_("Are part of the text"))
    encoding = forms.CharField(label=_("Text encoding"), required=False, max_length=limits.KEY_LENGTH)
    sheet = forms.CharField(label=_("Excel sheet"), required=False, max_length=limits.KEY_LENGTH)

    def __init__(self, *args: Any, kinds: Sequence["Upload"], targets: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.kinds = {kind.name: kind for kind in kinds}
        # Whether a message points to one of the advanced fields, and the columns that messages are about.
        self.asks, self.asked = False, set[str]()
        self.options: ReadOptions | None = None
        self.problems: list[Problem] = []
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
        return [self[name] for name in ADVANCED]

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

    @property
    def replacement(self) -> str:
        """Names the import that is to be replaced and the file that replaces it. Empty if there is none."""
        number, file = (
            self.cleaned_data.get(f"{self.cleaned_data['kind']}_earlier", ""),
            self.cleaned_data["file"],
        )
        return f"{number} {file.size}" if number.isdigit() else ""

    def run(self, user: object, dry_run: bool) -> str:
        """The import's summary."""
        from tribe_trust.common.files.options import ReadOptions
        from tribe_trust.common.files.preview import Preview

        data, kind = self.cleaned_data, self.kinds[self.cleaned_data["kind"]]
        own = {name: data[f"{kind.name}_{name}"] for name in kind.fields}
        typed = data | {"header": ",".join(data["header"]), "wide": own.pop("wide", None)}
        self.options = ReadOptions.parse(typed, Preview())
        done = kind.run(data["file"], data["target"], user, options=self.options, dry_run=dry_run, **own)
        return self.in_own_words(str(done))

    @cached_property
    def matching(self) -> Matching | None:
        """None unless a table was read."""
        if not (self.options and (preview := self.options.preview) and preview.layout):
            return None
        usual = [column.name for column in self.kinds[self.cleaned_data["kind"]].columns]
        return Matching(preview.layout, preview, self.options, usual, self.asked)

    def refuse(self, error: TrustError) -> None:
        if isinstance(error, InvalidRows):
            self.problems = [each._replace(cause=self.in_own_words(each.cause)) for each in error.problems]
            self.asked.update(problem.field for problem in error.problems)
            messages = error.fixes
        else:
            self.asked.add(getattr(error, "field", None) or "")
            messages = [str(error)]
        for message in messages:
            self.add_error(None, self.in_own_words(message))

    def in_own_words(self, message: str) -> str:
        """A message that names fields where the reader named a command's options."""
        return FLAG.sub(self._field_for, message)

    def _field_for(self, flag: re.Match[str]) -> str:
        name, value = FIELD_OF_FLAG.get(flag[1], flag[1]), "".join(shlex.split(flag[2] or ""))
        if "=" in value and (label := label_of(name, value)):
            return f"“{label}”"
        field = self.fields.get(f"{self.cleaned_data['kind']}_{name}") or self.fields.get(name)
        if field is None or not field.label:
            return flag[0]
        self.asks |= name in ADVANCED
        if name != "target" and value in (choices := dict(getattr(field, "choices", ()))) and value:
            return f"“{field.label}: {choices[value]}”" if choices[value] else f"“{field.label}”"
        # Any other word after the option is part of the sentence.
        if "=" in flag[0] or (value and name in ("zone", "encoding") and not value.isalpha()):
            return f"“{field.label}: {value}”"
        return f"“{field.label}”{flag[0][len(flag[1]) + 2 :]}"
