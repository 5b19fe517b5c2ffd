"""What the user says about a file, by a command's options or on the upload page."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from zoneinfo import ZoneInfo

from tribe_trust.common.files.preview import Preview
from tribe_trust.common.spellings import folded
from tribe_trust.exceptions import InvalidInput

SKIP, AS_ANONYMOUS = "skip", "anonymous"
# The options that are typed as COLUMN=SOMETHING, and what the commands call them.
PAIRED = {"columns": "--column", "fill": "--fill", "otherwise": "--otherwise", "empty": "--empty"}
LISTED = ("ignore", "missing", "literal")
SINGLE = ("repeats", "dates", "zone", "decimal", "quotes", "encoding", "sheet")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The mappings are by our name for a column.

    `columns` gives the file's name for it, `values` what each of its texts means, `otherwise` what any
    other text means, and `empty` what becomes of a row that has none. The reader fills in `preview`.
    """

    columns: Mapping[str, str] = field(default_factory=dict)
    fill: Mapping[str, str] = field(default_factory=dict)
    values: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    otherwise: Mapping[str, str] = field(default_factory=dict)
    empty: Mapping[str, str] = field(default_factory=dict)
    header: Sequence[str] = ()
    wide: str | None = None
    ignore: Sequence[str] = ()
    missing: Sequence[str] = ()
    literal: Sequence[str] = ()
    repeats: str | None = None
    dates: str | None = None
    zone: str | None = None
    decimal: str | None = None
    quotes: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    preview: Preview | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        try:
            "a".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise InvalidInput(f"{self.encoding!r:.60} is not a text encoding", "encoding") from None
        try:
            if self.zone:
                ZoneInfo(self.zone)
        except (LookupError, ValueError, OSError):
            cause = "is not a time zone. Name one as in Europe/Berlin."
            raise InvalidInput(f"{self.zone!r:.60} {cause}", "zone") from None

    @property
    def given(self) -> dict[str, Any]:
        """The options that are in use, by name."""
        return {name: value for name, value in vars(self).items() if value and name != "preview"}

    @classmethod
    def parse(cls, typed: Mapping[str, Any], preview: Preview | None = None) -> "ReadOptions":
        """From texts as they are typed after a command's options, by the name of each field."""
        given: dict[str, Any] = {name: _pairs(typed[name], option) for name, option in PAIRED.items()}
        given |= {name: typed[name] for name in LISTED}
        given |= {name: typed.get(name) or None for name in (*SINGLE, "wide")}
        header = typed["header"].split(",") if typed["header"] else ()
        return cls(**given, values=_meanings(typed["values"]), header=header, preview=preview)


def _pairs(texts: Iterable[str], option: str) -> dict[str, str]:
    pairs = {}
    for text in texts:
        column, equals, value = text.partition("=")
        if not equals:
            raise InvalidInput(f"{option} takes COLUMN=VALUE, not {text!r:.60}", option.lstrip("-"))
        pairs[folded(column)] = value
    return pairs


def _meanings(texts: Iterable[str]) -> dict[str, dict[str, str]]:
    meanings: dict[str, dict[str, str]] = {}
    for text in texts:
        column, _, rest = text.partition(":")
        written, equals, meaning = rest.rpartition("=")
        if not equals:
            form = "COLUMN:TEXT=MEANING, as in answer:HELPFUL=yes"
            raise InvalidInput(f"--value takes {form}, not {text!r:.60}", "values")
        meanings.setdefault(folded(column), {})[written] = meaning
    return meanings


def as_typed(option: str, value: str) -> str:
    """An option for a message, ready to be pasted into a shell."""
    return f"--{option} {shlex.quote(value)}"
