"""The selects with which an upload's own columns and values are matched to ours, after a check.

Each option's value is what would be typed after the command's option of the same name.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from django.utils.translation import gettext_lazy as _

if TYPE_CHECKING:
    from tribe_trust.common.files.layout import Layout
    from tribe_trust.common.files.options import ReadOptions
    from tribe_trust.common.files.preview import Preview

# An ontology may have 200 columns of levels.
FURTHER_COLUMNS = 20
COLUMN_FOR, MEANS, ROWS_WITHOUT = _("Column for %s"), _("%s means"), _("Rows with no %s")
ANY_OTHER = _("Any other value")
WORK_IT_OUT, ITSELF, NOTHING = _("Work it out"), _("Keep as written"), _("Empty")
IF_EMPTY = {"skip": _("Skip them"), "anonymous": _("Take as anonymous")}


@dataclass(frozen=True)
class Select:
    """`chosen` is the value of one of its `options`, which are pairs of a value and a label."""

    name: str
    label: str
    options: Sequence[tuple[str, Any]]
    chosen: str


@dataclass(frozen=True)
class ColumnRow:
    name: str
    column: Select
    if_empty: Select | None
    empty_rows: int


@dataclass(frozen=True)
class ValueTable:
    """Each of `rows` is a text of the file, how many rows have it, and its select."""

    column: str
    rows: list[tuple[Any, int | None, Select]]
    open: bool


def label_of(option: str, typed: str) -> str | None:
    """How the page shows one of a command's options, if it has a select for it."""
    column, _equals, choice = typed.partition("=")
    if option == "column":
        return COLUMN_FOR % column + ("" if choice == "NAME" else f": {choice}")
    if option == "empty":
        return f"{ROWS_WITHOUT % column}: {IF_EMPTY.get(choice, choice)}"
    if option == "otherwise":
        return f"{MEANS % ANY_OTHER}: {choice}"
    if option == "value":
        text, _equals, meaning = typed.partition(":")[2].rpartition("=")
        return f"{MEANS % text}: {_meaning(text, meaning)}"
    return None


def _meaning(text: str | None, meaning: str) -> Any:
    return NOTHING if not meaning else ITSELF if meaning == text else meaning


class Matching:
    """`usual` are the columns that the page describes, and `asked` those that a message is about."""

    def __init__(
        self,
        layout: "Layout",
        preview: "Preview",
        options: "ReadOptions",
        usual: Iterable[str],
        asked: set[str],
    ) -> None:
        self.layout, self.preview, self.options, self.asked = layout, preview, options, asked
        shown = {*usual, *layout.keys, *options.columns, *preview.matched}
        # The answers of a wide file, and what heads their columns, are in no one column.
        spread = (options.wide, "answer") if options.wide else ()
        names = [name for name in layout.columns if name not in spread and preview.names]
        self.columns = [self._column(name) for name in names if name in shown]
        further = [name for name in names if name not in shown][:FURTHER_COLUMNS]
        self.further_columns = list(map(self._column, further))
        valued = {
            *options.values,
            *options.otherwise,
            *(name for name in preview.values if preview.values[name]),
        }
        self.values = [self._values(name) for name in layout.columns if name in valued]

    def _column(self, name: str) -> ColumnRow:
        chosen = self.options.columns.get(name)
        unchosen: Any
        if name in self.options.fill:
            unchosen = _("Same on every row")
        elif chosen is None and name in self.preview.matched:
            unchosen = _("%s (by its name)") % self.preview.matched[name]
        else:
            unchosen = _("Choose…") if name in self.layout.required else _("None")
        # A form sends a line break back in another spelling, and the reader ignores spacing in a header.
        theirs = dict.fromkeys(" ".join(each.split()) for each in self.preview.names)
        options = [("", unchosen), *((f"{name}={each}", each) for each in theirs)]
        column = Select("columns", COLUMN_FOR % name, options, f"{name}={chosen}")
        return ColumnRow(name, column, self._if_empty(name), self.preview.empty[name])

    def _if_empty(self, name: str) -> Select | None:
        if name not in (*self.layout.keys, "answer"):
            return None
        choices = ((f"{name}={each}", IF_EMPTY[each]) for each in self.layout.choices_if_empty(name))
        options = [("", _("Keep them") if name == "answer" else _("Stop")), *choices]
        return Select("empty", ROWS_WITHOUT % name, options, f"{name}={self.options.empty.get(name)}")

    def _values(self, name: str) -> ValueTable:
        counts, chosen = self.preview.values.get(name, Counter()), self.options.values.get(name, {})
        is_key = not self.layout.has_few_values(name)
        meanings = [] if is_key else [*self.layout.meanings]
        none = "neither" if self.layout.votes and not is_key else ""
        rows: list[tuple[Any, int | None, Select]] = []
        for text in dict.fromkeys([*counts, *chosen]):
            shown = text or _("An empty cell")
            select = _means(
                "values", f"{name}:{text}", shown, [*meanings, none, text], chosen.get(text), text
            )
            rows.append((shown, counts.get(text, 0), select))
        if not is_key:
            otherwise = self.options.otherwise.get(name)
            rows.append((ANY_OTHER, None, _means("otherwise", name, ANY_OTHER, [*meanings, none], otherwise)))
        in_use = bool(chosen) or name in self.options.otherwise
        return ValueTable(name, rows, open=is_key or in_use or name in self.asked)


def _means(
    field: str, subject: str, shown: Any, meanings: list[str], chosen: str | None, text: str | None = None
) -> Select:
    # What follows the last equals sign is the meaning, so a meaning cannot have one.
    offered = [each for each in dict.fromkeys(meanings) if "=" not in each]
    options = [("", WORK_IT_OUT), *((f"{subject}={each}", _meaning(text, each)) for each in offered)]
    return Select(field, MEANS % shown, options, "" if chosen is None else f"{subject}={chosen}")
