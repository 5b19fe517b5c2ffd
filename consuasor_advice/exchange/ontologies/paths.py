"""Reads a list of paths, `A > B > C`, each of which may follow an id: `17 - A > B > C`."""

import re
from collections import Counter
from collections.abc import Iterable

from consuasor_advice import limits
from consuasor_advice.exchange.ontologies.hierarchy import OntologyFile, check_size, hierarchy
from tribe_trust.common.files.layout import Problems
from tribe_trust.common.limits import KEY_LENGTH
from tribe_trust.exceptions import InvalidInput, Problem

WITH_ID = re.compile(r"([^\s>]++)(?:\s++[-–:]\s|\t)\s*+([^\s>].*)")
Path = tuple[str, ...]


def read_paths(lines: Iterable[str]) -> OntologyFile:
    """A term's key is its id; failing that its name; and its whole path if several share that name."""
    texts: dict[int, str] = {}
    for number, line in enumerate(lines, 1):
        if (text := line.strip()) and not text.startswith("#"):
            texts[number] = text
            check_size(0, len(texts))
    matches = {number: match for number, text in texts.items() if (match := WITH_ID.fullmatch(text))}
    # Where a dash only belongs to a root's name, what stands before it repeats from line to line.
    has_ids = len({match[1] for match in matches.values()}) > len(set(texts.values())) / 2

    problems, size = Problems(), 0
    ids: dict[Path, str] = {}
    first_lines: dict[Path, int] = {}
    for number, text in texts.items():
        match = matches.get(number) if has_ids else None
        path = tuple(" ".join(name.split()) for name in (match[2] if match else text).split(">"))
        if cause := _fault(path, match, ids, has_ids=has_ids):
            problems.add(Problem(number, "term", cause))
            continue
        if match:
            ids[path] = match[1]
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


def _fault(path: Path, match: re.Match[str] | None, ids: dict[Path, str], *, has_ids: bool) -> str | None:
    if has_ids and not match:
        return "has no id, though other lines have; start a title or a note with #"
    if not all(path):
        return "has an empty name beside a '>'"
    if len(path) > limits.DEPTH + 1:
        return f"is more than {limits.DEPTH} levels deep"
    if match and ids.get(path, match[1]) != match[1]:
        return f"this path already has the id {ids[path]!r}"
    return None
