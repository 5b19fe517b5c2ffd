"""Matches a file's column names to a layout's, and puts its rows' cells under them."""

from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple

from tribe_trust.common.files import limits
from tribe_trust.common.files.layout import Batch, Layout, Row, gathered
from tribe_trust.common.files.options import ReadOptions, as_typed
from tribe_trust.common.files.preview import Preview
from tribe_trust.common.spellings import folded
from tribe_trust.exceptions import InvalidInput

SHOWN_NAMES = 50
# For `Layout.rivals`: what other programs call the column of people, and that of items.
PEOPLE = ("user", "mail", "reviewer", "rater", "voter", "customer", "member", "author", "account", "person")
ITEMS = ("product", "item", "sku", "post", "article", "offer", "course", "movie", "video")


class HeaderRow(NamedTuple):
    """`within` is the delimiter that gives these names, or the title of their sheet."""

    names: list[str]
    line: int
    within: str


def plain(name: str) -> str:
    return folded(name).replace(" ", "_").replace("-", "_")


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - SHOWN_NAMES:,} more" if len(names) > SHOWN_NAMES else ""
    return ", ".join(repr(name[:60]) for name in names[:SHOWN_NAMES]) + more


class Headers:
    """`notes` are for the user, one on each subject."""

    def __init__(self, layout: Layout, options: ReadOptions) -> None:
        self.layout, self.options, self.notes = layout, options, dict[str, str]()
        self.preview = options.preview or Preview()
        self.preview.restart(layout)
        for column in (*options.columns, *options.fill, *options.values, *options.otherwise, *options.empty):
            if column not in layout.columns:
                choices = ", ".join(layout.columns)
                raise InvalidInput(f"{column!r:.60} is not a column; choose from: {choices:.200}", "columns")
        self.given = [*options.fill, *([options.wide, "answer"] if options.wide else [])]
        self.wanted = {c: plain(options.columns.get(c, c)) for c in layout.columns if c not in self.given}
        # A name that is mapped to one of our columns no longer stands for its namesake.
        mapped = set(map(plain, options.columns.values()))
        for column in mapped.intersection(self.wanted).difference(options.columns, layout.required):
            del self.wanted[column]
        # Where each of our columns is, and the key that heads each column of answers in a wide file.
        self.positions, self.spread = dict[str, int](), dict[int, str]()
        # Our name for the first column of a wide file, if nothing else says where that column is.
        self.assumed = ""

    def _plain(self, names: Sequence[str]) -> list[str]:
        ignored = set(map(plain, self.options.ignore))
        kept = ["" if name in ignored else name for name in map(plain, names)]
        return kept if self.options.columns else self.layout.rename(kept)

    def _found(self, names: Sequence[str]) -> dict[str, int]:
        have = self._plain(names)
        return {column: have.index(name) for column, name in self.wanted.items() if name in have}

    def lacking(self, names: Sequence[str]) -> list[str]:
        """The needed columns that are not among the names."""
        found = {*self._found(names), *self.given}
        closest = min(self.layout.one_of, key=lambda group: len(set(group) - found) / len(group), default=())
        return [column for column in (*self.layout.required, *closest) if column not in found]

    def missing(self, names: Sequence[str]) -> list[str]:
        """The columns that the user matched to a name that is not there, or else those that are lacking."""
        found = {*self._found(names), *self.given}
        return [column for column in self.options.columns if column not in found] or self.lacking(names)

    def choose(self, rows: Iterable[HeaderRow]) -> HeaderRow:
        """The first row that will do as the header, or failing that the row most like one."""

        def likeness(row: HeaderRow) -> tuple[int, ...]:
            fits = not self.missing(row.names)
            return fits, -row.line * fits, len(self._found(row.names)), sum(map(bool, row.names[1:]))

        return max(rows, key=likeness)

    def accept(self, names: Sequence[str], where: str, line: int = 0) -> dict[str, int]:
        """Where each of our columns is. Raises if `names` will not do as the header."""
        if len(names) > limits.COLUMNS:
            raise InvalidInput(f"{where} has more than {limits.COLUMNS:,} columns", "file")
        self.positions, missing, have = self._found(names), self.missing(names), self._plain(names)
        self.preview.names = [name for name in names if name.strip()]
        self.preview.matched = {column: names[at] for column, at in self.positions.items()}
        if self.options.wide and missing and missing[0] not in self.options.columns:
            self.assumed = missing.pop()
            self.positions[self.assumed] = 0
        if missing:
            has = _some(self.preview.names) or "nothing"
            raise InvalidInput(
                f"no column {self.options.columns.get(missing[0], missing[0])!r}: {where} has {has}. "
                f"Map it with --column {missing[0]}=NAME, or give all rows one value with "
                f"--fill {missing[0]}=VALUE. If the file has no header, list its columns "
                f"with --header. {self.layout.hint}".strip(),
                missing[0],
            )
        self.positions |= self.locate(names, where)
        if line > 1 and not self.options.header:
            self.notes["header"] = f"The header is on line {line}; what stands above it was skipped."
        others = [at for at, name in enumerate(names) if name.strip() and at not in self.positions.values()]
        if wide := self.options.wide:
            self.spread = {at: names[at] for at in others if have[at]}
            keys = list(self.spread.values())
            if not keys or len(set(keys)) < len(keys) or {wide, "answer"}.intersection(have):
                fix = "Leave out other columns with --ignore, or do not use --wide."
                raise InvalidInput(f"{where} must name each {wide} once, and nothing else. {fix}", "wide")
            self.notes["wide"] = f"Each of these columns is a {wide}: {_some(keys)}."
        if unused := [at for at in others if at not in self.spread]:
            self._ask_about_rivals([names[at] for at in unused if have[at]])
            self.notes["unused"] = f"Columns that were not used: {_some([names[at] for at in unused])}."
        return self.positions

    def locate(self, names: Sequence[str], where: str) -> dict[str, int]:
        """Where those of our columns are that `names` has."""
        positions, have = self._found(names), self._plain(names)
        if self.layout.others:
            # Not those that are ignored, or a data frame's column of row numbers.
            left_out = {"", "unnamed:_0", *self.layout.columns, *(have[at] for at in positions.values())}
            positions |= {names[at].strip(): at for at, name in enumerate(have) if name not in left_out}
        for column, at in positions.items():
            if have.count(have[at]) > 1:
                raise InvalidInput(f"{where} has two columns named {have[at]!r}", column)
        return positions

    def _ask_about_rivals(self, unused: list[str]) -> None:
        """A file whose columns had to be matched is another program's, which may use our word otherwise."""
        if self.options.header or set(self.options.columns).isdisjoint(self.layout.needed):
            return
        for column, words in self.layout.rivals.items():
            rivals = [name for name in unused if any(word in plain(name) for word in words)]
            if rivals and column in self.positions and column not in self.options.columns:
                own = self.preview.matched.pop(column, column)
                fixes = " or ".join(as_typed("column", f"{column}={name}") for name in (*rivals[:5], own))
                raise InvalidInput(
                    f"the file has a column {own!r}, but the {column} may be in another. Say which: {fixes}",
                    column,
                )

    def batches(self, rows: Iterable[Row], size: int) -> Iterator[Batch]:
        """Takes rows whose cells are in the header's order."""
        if self.options.wide:
            return Batch.of_records(self._lengthened(rows, self.options.wide), size)
        return (
            Batch({name: list(map(itemgetter(at), some)) for name, at in self.positions.items()}, lines)
            for lines, some in gathered(rows, size)
        )

    def _lengthened(self, rows: Iterable[Row], wide: str) -> Iterator[Row]:
        """A record for each filled cell under a source's, or a proposition's, name."""
        seen = set[object]()
        for line, length, row in rows:
            if (key := self.assumed) and row[0] in seen:
                fix = f"Name the right one with --column {key}=NAME."
                raise InvalidInput(f"the first column repeats itself, so it may not be the {key}. {fix}", key)
            seen.update([row[0]] if key else [])
            shared = {name: row[at] for name, at in self.positions.items()}
            for at in [at for at in self.spread if row[at] != ""]:
                yield line, length // len(row), {**shared, wide: self.spread[at], "answer": row[at]}
