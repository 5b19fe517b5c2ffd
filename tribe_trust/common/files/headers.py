"""Matches a file's column names to a layout's."""

from collections.abc import Sequence

from tribe_trust.common.files.layout import Kind, Layout, ReadOptions
from tribe_trust.common.spellings import folded
from tribe_trust.exceptions import InvalidInput


def plain(name: str) -> str:
    return folded(name.replace("\ufeff", "")).replace(" ", "_").replace("-", "_")


class Headers:
    def __init__(self, layout: Layout, options: ReadOptions) -> None:
        self.layout, self.options = layout, options
        for column in (*options.columns, *options.fill):
            if column not in layout.columns:
                choices = ", ".join(layout.columns)
                raise InvalidInput(f"{column!r:.60} is not a column; choose from: {choices:.200}", "columns")
        if options.wide and (options.wide not in layout.required or len(layout.required) != 2):
            raise InvalidInput("--wide is for a file of opinions", "wide")
        self.given = [*options.fill, *([options.wide, "answer"] if options.wide else [])]
        self.wanted = {c: plain(options.columns.get(c, c)) for c in layout.columns if c not in self.given}
        # A name that is mapped to one of our columns no longer stands for its namesake.
        mapped = set(map(plain, options.columns.values()))
        for column in mapped.intersection(self.wanted).difference(options.columns, layout.required):
            del self.wanted[column]
        self.needed = {*layout.required, *(column for group in layout.one_of for column in group)}
        self.ignored: list[str] = []
        # For each column of answers in a wide file: its name in a batch, and the key that heads it.
        self.spread: dict[str, str] = {}
        # Our name for the first column of a wide file, if nothing else says where that column is.
        self.assumed = ""

    def kind(self, column: str) -> Kind:
        return self.layout.columns["answer" if column in self.spread else column]

    def _plain(self, names: Sequence[str]) -> list[str]:
        ignored = set(map(plain, self.options.ignore))
        kept = ["" if name in ignored else name for name in map(plain, names)]
        return kept if self.options.columns else self.layout.rename(kept)

    def _found(self, names: Sequence[str]) -> dict[str, int]:
        have = self._plain(names)
        return {column: have.index(name) for column, name in self.wanted.items() if name in have}

    def missing(self, names: Sequence[str]) -> list[str]:
        found = self._found(names)
        mapped = [column for column in self.options.columns if column in self.wanted and column not in found]
        return mapped or self.layout.missing([*found, *self.given])

    def likeness(self, names: Sequence[str]) -> tuple[bool, int, int]:
        """Sorts candidate rows: the header, or failing that the row most like one, is greatest."""
        return not self.missing(names), len(self._found(names)), sum(map(bool, names[1:]))

    def positions(self, names: Sequence[str], where: str) -> dict[str, int]:
        """Where each of our columns is. Raises if `names` will not do as the header."""
        positions, missing, have = self._found(names), self.missing(names), self._plain(names)
        if self.options.wide and missing and missing[0] not in self.options.columns:
            self.assumed = missing.pop()
            positions[self.assumed] = 0
        if missing:
            has = ", ".join(repr(name[:40]) for name in names[:20] if name) or "nothing"
            raise InvalidInput(
                f"no column {self.options.columns.get(missing[0], missing[0])!r}: {where} has {has}. "
                f"Map it with --column {missing[0]}=NAME. If the file has no header, list its columns "
                f"with --header. {self.layout.hint}".strip(),
                missing[0],
            )
        for column, index in positions.items():
            if have[index] and have.count(have[index]) > 1:
                raise InvalidInput(f"{where} has two columns named {have[index]!r}", column)
        if self.options.wide:
            if clash := {self.options.wide, "answer"}.intersection(have):
                raise InvalidInput(
                    f"{where} has a column {min(clash)!r}. Leave it out with --ignore, or do not use --wide.",
                    "wide",
                )
            others = [i for i, name in enumerate(have) if name and i not in positions.values()]
            self.spread = {f"column {index + 1}": names[index] for index in others}
            if not others or len(set(self.spread.values())) < len(others):
                raise InvalidInput(f"{where} must name each {self.options.wide} once", "wide")
            positions.update(zip(self.spread, others, strict=True))
        used = set(positions.values())
        self.ignored = [name for index, name in enumerate(names) if name.strip() and index not in used]
        return positions
