"""Reads paths from a root to a term, `A > B > C`, each of which may follow an id: `17 - A > B > C`."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from consuasor_advice import limits
from consuasor_advice.exchange.ontologies.hierarchy import OntologyFile, check_size, hierarchy
from tribe_trust.common.files.layout import Problems
from tribe_trust.common.limits import KEY_LENGTH
from tribe_trust.exceptions import InvalidInput, Problem

WITH_ID = re.compile(r"([^\s>]++)(?:\s++[-–:]\s|\t)\s*+([^\s>].*)")
QUOTED = re.compile(r'"(?:[^"]|"")++"')
SEPARATORS = (">", "›", "»", "→", "::", "|", "\\", "/")
Path = tuple[str, ...]


def read_paths(lines: Iterable[str]) -> OntologyFile:
    texts: dict[int, str] = {}
    for number, line in enumerate(lines, 1):
        if (text := line.strip()) and not text.startswith("#"):
            # A spreadsheet saves a column of paths as CSV, with quotes around those that hold a comma.
            texts[number] = text[1:-1].replace('""', '"') if QUOTED.fullmatch(text) else text
            check_size(0, len(texts))
    return from_texts(texts, {})


def from_texts(texts: Mapping[int, str], ids: Mapping[int, str]) -> OntologyFile:
    """Both are by line. With no `ids`, each text may start with its own."""
    matches = {number: match for number, text in texts.items() if (match := WITH_ID.fullmatch(text))}
    # Where a dash only belongs to a root's name, what stands before it repeats from line to line.
    if not ids and len({match[1] for match in matches.values()}) > len(set(texts.values())) / 2:
        ids = {number: match[1] for number, match in matches.items()}
        texts = {**texts, **{number: match[2] for number, match in matches.items()}}
    # Any but ">" also occurs in names, so it must be on most lines.
    shares = {mark: sum(mark in text for text in texts.values()) for mark in SEPARATORS}
    separator = ">" if shares[">"] else next((mark for mark in shares if shares[mark] >= len(texts) / 2), ">")
    if shares[">"] and all(text.count(">") == text.count("->") for text in texts.values()):
        separator = "->"
    edge = separator if separator in "/\\" else ""
    return from_paths({number: text.strip(edge).split(separator) for number, text in texts.items()}, ids)


def from_paths(paths: Mapping[int, list[str]], line_ids: Mapping[int, str]) -> OntologyFile:
    """A term's key is its id; failing that its name; and its whole path if several share that name."""
    problems, size = Problems(), 0
    ids: dict[Path, str] = {}
    first_lines: dict[Path, int] = {}
    for number, names in paths.items():
        path, key = tuple(" ".join(name.split()) for name in names), line_ids.get(number)
        if cause := _fault(path, key, ids, has_ids=bool(line_ids)):
            problems.add(Problem(number, "term", cause))
            continue
        if key:
            ids[path] = key
        while path and path not in first_lines:
            first_lines[path], size = number, size + len(path)
            path = path[:-1]
        check_size(len(first_lines))
        if size > limits.ANCESTOR_LINKS:
            raise InvalidInput(f"the paths hold more than {limits.ANCESTOR_LINKS:,} names", "file")
    problems.check()

    uses = Counter([*(path[-1] for path in first_lines), *ids.values()])
    keys = {p: ids.get(p) or (p[-1] if uses[p[-1]] == 1 else _whole(p)) for p in first_lines}
    parents: dict[str, set[str]] = {}
    labels: dict[str, str] = {}
    for path, key in keys.items():
        parents.setdefault(key, set()).update([keys[path[:-1]]] if path[:-1] else [])
        if labels.setdefault(key, path[-1]) != path[-1]:
            problems.add(Problem(first_lines[path], "term", f"id {key!r} already names {labels[key]!r}"))
    problems.check()
    return hierarchy(parents, labels, {key: first_lines[path] for path, key in keys.items()})


def _whole(path: Path) -> str:
    if sum(len(name) + 3 for name in path) - 3 > KEY_LENGTH:
        raise InvalidInput(
            f"several terms are named {path[-1]!r:.60}, and a path is too long to be its key; "
            "give the lines ids",
            "term",
        )
    return " > ".join(path)


def _fault(path: Path, key: str | None, ids: dict[Path, str], *, has_ids: bool) -> str | None:
    if has_ids and not key:
        return "has no id, though other lines have; start a title or a note with #"
    if not all(path):
        return "has an empty name among its levels"
    if len(path) > limits.DEPTH + 1:
        return f"is more than {limits.DEPTH} levels deep"
    if key and ids.get(path, key) != key:
        return f"this path already has the id {ids[path]!r}"
    return None
