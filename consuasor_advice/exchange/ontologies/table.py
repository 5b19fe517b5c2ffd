"""Reads a hierarchy from a table: a term and its parent on each row, a path, or one column for each level."""

import re
from collections import Counter
from dataclasses import replace
from typing import IO

from consuasor_advice import limits
from consuasor_advice.exchange.ontologies.hierarchy import OntologyFile
from consuasor_advice.exchange.ontologies.paths import from_paths, from_texts
from tribe_trust.common.files.answers import sameness
from tribe_trust.common.files.layout import Batch, CellType, Layout
from tribe_trust.common.files.options import ReadOptions
from tribe_trust.common.files.reader import read_whole
from tribe_trust.common.spellings import is_missing, may_be_missing
from tribe_trust.exceptions import InvalidInput

LINKS = ("term", "parent", "label")
LEVELS = [f"level_{depth + 1}" for depth in range(limits.DEPTH + 1)]
NUMBERED_LEVEL = re.compile(r"(?:\w+_)??(?:level|lvl|l|tier|depth|category|cat)_?(\d{1,3})(?:_name)?")
SUB_LEVEL = re.compile(r"(?:main_|top_)?((?:sub_?)*)(?:category|class|group|topic)")
PATHS = ("path", "paths", "full_path", "category_path", "breadcrumb", "breadcrumbs")


def _depth(name: str) -> int | None:
    if match := NUMBERED_LEVEL.fullmatch(name):
        return int(match[1])
    return match[1].count("sub") if (match := SUB_LEVEL.fullmatch(name)) else None


def _rename(names: list[str]) -> list[str]:
    """Our names for a header's. Only the columns of one layout keep a name."""
    depths = {name: depth for name in names if (depth := _depth(name)) is not None}
    if any("parent" in name for name in names):
        ours = dict(zip(LINKS, LINKS, strict=True))
    elif len(set(depths.values())) == len(depths) > 1:
        ours = dict(zip([*sorted(depths, key=depths.__getitem__), "term"], LEVELS, strict=False), id="id")
    elif set(PATHS) & set(names):
        ours = {**dict.fromkeys(PATHS, "path"), "id" if "id" in names else "term": "id"}
    else:
        ours = dict(zip(LINKS, LINKS, strict=True))
    return [ours.get(name, "") for name in names]


def _as_levels(names: list[str]) -> list[str]:
    levels = iter(LEVELS)
    return [name if name in ("", "id") else next(levels, "") for name in names]


LAYOUT = Layout(
    columns={**dict.fromkeys((*LINKS, "path", "id"), CellType.TEXT), **dict.fromkeys(LEVELS, CellType.NAME)},
    one_of=(("term", "parent"), ("path",), LEVELS[:2]),
    short_rows=True,
    rename=_rename,
    hint="For one column per level use --format levels, and for a column of paths --column path=NAME.",
)


def read_table(file: IO[bytes], options: ReadOptions, *, all_levels: bool) -> OntologyFile:
    layout = replace(LAYOUT, rename=_as_levels, one_of=[LEVELS[:2]]) if all_levels else LAYOUT
    rows, notes = read_whole(file, layout, options, most_rows=limits.PARENT_LINKS)
    table = {name: [cell or "" for cell in cells] for name, cells in rows.table.items()}
    ids = {line: key for line, key in zip(rows.lines, table.get("id", ()), strict=False) if key}
    if {"term", "parent"} <= table.keys() or not rows.lines:
        read = OntologyFile(_links(table), rows.lines)
    elif "path" in table:
        read = from_texts(dict(zip(rows.lines, table["path"], strict=True)), ids)
    else:
        if all_levels and not options.header and (first := _first_cell(file, options)) in table[LEVELS[0]]:
            fix = "If the file has no header, list its columns with --header, as in level_1,level_2"
            raise InvalidInput(f"{first!r:.60} heads a column and is also a term. {fix}", "header")
        read = from_paths(_paths(Batch(table, rows.lines)), ids)
    return replace(read, notes=tuple(notes))


def _first_cell(file: IO[bytes], options: ReadOptions) -> str | None:
    """Levels may have any names, so a missing header shows only in that the first name is also a root."""
    layout = Layout(columns={"first": CellType.TEXT}, required=["first"], short_rows=True)
    as_data = ReadOptions(
        header=["first", "second"], quotes=options.quotes, encoding=options.encoding, sheet=options.sheet
    )
    try:
        return (
            read_whole(file, layout, as_data, most_rows=2 * limits.PARENT_LINKS)[0].table["first"][0] or None
        )
    except InvalidInput:
        return None


def _links(table: dict[str, list[str]]) -> dict[str, list[str]]:
    """A root's parent may be written as empty, as itself, or as a placeholder that is not a term."""
    terms, parents = table.get("term", []), table.get("parent", [])
    known = set(terms)
    # A data frame writes the parent 1 as 1.0, since a root's is empty.
    whole = {p: p[:-2] for p in set(parents) - known if p.endswith(".0") and p[:-2] in known}
    parents = [whole.get(parent, parent) for parent in parents]
    none = {p for p in set(parents) - known if may_be_missing(p) or p in ("0", "-1", "0.0", "-1.0")}
    links = {
        "term": terms,
        "parent": ["" if p == t or p in none else p for t, p in zip(terms, parents, strict=True)],
    }
    if "label" in table:
        links["label"] = ["" if len(label) < 8 and is_missing(label) else label for label in table["label"]]
    return links


def _paths(rows: Batch) -> dict[int, list[str]]:
    """Empty cells at the start of a row repeat the row above, as in an outline or under merged cells."""
    paths: dict[int, list[str]] = {}
    above: list[str] = []
    levels = [rows.table[level] for level in LEVELS if level in rows.table]
    for line, *names in zip(rows.lines, *levels, strict=True):
        if filled := [depth for depth, name in enumerate(names) if name.strip()]:
            inherited = (above + [""] * filled[0])[: filled[0]]
            paths[line] = above = inherited + names[filled[0] : filled[-1] + 1]
    return _spelled_alike(paths)


def _spelled_alike(paths: dict[int, list[str]]) -> dict[int, list[str]]:
    """A name is typed again on each row below it, so among siblings its commonest spelling wins."""
    spellings: dict[tuple[int, str], Counter[str]] = {}
    places: dict[int, list[Counter[str]]] = {}
    for line, names in paths.items():
        parent = 0
        for name in names:
            counts = spellings.setdefault((parent, sameness(name)), Counter())
            counts[name] += 1
            places.setdefault(line, []).append(counts)
            parent = id(counts)
    return {line: [counts.most_common(1)[0][0] for counts in path] for line, path in places.items()}
