"""Reads OBO. A term's parents are what it `is_a` and what it is `part_of`."""

import re
from collections.abc import Iterable, Iterator

from obonet.read import get_sections

from consuasor_advice.exchange.ontologies.hierarchy import (
    OntologyFile,
    check_size,
    hierarchy,
    with_borrowed_roots,
)
from tribe_trust.exceptions import InvalidInput

PART_OF = ("part_of", "BFO:0000050")
TAGS = ("id", "name", "is_a", "is_obsolete", "relationship")
LONGEST_LINE = 2_000


def _hierarchy_lines(lines: Iterable[str], starts: list[int]) -> Iterator[str]:
    """Only the terms and their links, which are a small part of a file. Notes each term's line."""
    yield "format-version: 1.4"
    in_term, links = False, 0
    for number, line in enumerate(map(str.strip, lines), 1):
        if line.startswith("["):
            if in_term := line.startswith("[Term]"):
                starts.append(number)
                yield from ("", "[Term]")
        elif line and not line.startswith("!"):
            tag, colon, value = line[:LONGEST_LINE].partition(":")
            if in_term and not colon:
                raise InvalidInput(f"line {number} is not an OBO line, 'tag: value'", "file")
            if in_term and tag in TAGS:
                links += tag not in ("id", "name")
                check_size(len(starts), links)
                yield f"{tag}: {' '.join(value.split())}"


def read_obo(lines: Iterable[str]) -> OntologyFile:
    starts: list[int] = []
    stanzas = get_sections(_hierarchy_lines(lines, starts))[1]
    parents: dict[str, set[str]] = {}
    labels, first_lines = {}, {}
    for line, stanza in zip(starts, stanzas, strict=True):
        if not (term := stanza.get("id")):
            raise InvalidInput(f"line {line}: the term has no id", "file")
        if stanza.get("is_obsolete") != "true":
            relations = (text.partition(" ") for text in stanza.get("relationship", ()))
            wholes = [target for kind, _, target in relations if kind in PART_OF]
            parents.setdefault(term, set()).update(stanza.get("is_a", ()), wholes)
            labels[term], first_lines[term] = re.sub(r"\\(.)", r"\1", stanza.get("name", "")), line
    terms = with_borrowed_roots(parents)
    return hierarchy(terms, labels, dict.fromkeys(terms, 1) | first_lines)
