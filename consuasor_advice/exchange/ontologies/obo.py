"""Reads OBO. A term is under what it always `is_a`, is `part_of`, or is in a `union_of`."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from obonet.read import parse_tag_line

from consuasor_advice.exchange.ontologies import hierarchy as shared
from consuasor_advice.exchange.ontologies.hierarchy import OntologyFile, check_size
from tribe_trust.exceptions import InvalidInput

LINK_TAGS = ("is_a", "part_of", "relationship", "intersection_of", "union_of", "equivalent_to", "instance_of")
PART_OF = ("part_of", "proper_part_of", "integral_part_of", "BFO:0000050", "OBO_REL:part_of")
TAGS = ("id", "name", "is_obsolete", *LINK_TAGS)
CONDITION = re.compile(
    r'\{.*\b(gci_(relation|filler)|all_only *= *"?true|maxCardinality|(min)?[cC]ardinality *= *"?0)'
)
LONGEST_LINE = 2_000
ESCAPE = re.compile(r"\\(.)")
# Any other character after a backslash stands for itself.
ESCAPED = {"n": "\n", "t": "\t", "W": " "}


@dataclass
class Stanza:
    """Each of `links` is a relation, its target, and whether it holds only under a condition."""

    kind: str
    line: int
    values: dict[str, str] = field(default_factory=dict)
    links: list[tuple[str, str, bool]] = field(default_factory=list)
    aliases: list[str] = field(default_factory=list)


def _unescaped(text: str) -> str:
    return ESCAPE.sub(lambda match: ESCAPED.get(match[1], match[1]), text)


def _stanzas(lines: Iterable[str]) -> Iterator[Stanza]:
    stanza, count, links = Stanza("", 0), 0, 0
    for number, line in enumerate(map(str.strip, lines), 1):
        if line.startswith("["):
            yield stanza
            stanza, count = Stanza(line[1:].partition("]")[0], number), count + 1
        elif stanza.kind and line and not line.startswith("!"):
            tag, colon, text = line.partition(":")
            if not colon:
                raise InvalidInput(f"line {number} is not an OBO line, 'tag: value'", "file")
            if (tag := tag.strip()) in TAGS or (tag, stanza.kind) == ("xref", "Typedef"):
                value = parse_tag_line(f"{tag}: {' '.join(text[:LONGEST_LINE].split())}").value or ""
                words = [_unescaped(word) for word in value.split()[:2]] or [""]
                if tag in LINK_TAGS:
                    relation = words[0] if words[1:] and tag in ("relationship", "intersection_of") else tag
                    target = words[0] if relation == tag else words[1]
                    stanza.links.append((relation, target, bool(CONDITION.search(text[:LONGEST_LINE]))))
                elif tag == "xref":
                    stanza.aliases.append(words[0])
                else:
                    stanza.values[tag] = _unescaped(value)
                check_size(count, links := links + (tag in LINK_TAGS))
    yield stanza


def _relations(typedefs: list[Stanza], *names: str) -> set[str]:
    """The named relations, and those that the file defines as the same or as narrower."""
    found = set(names)
    for _ in range(shared.RELATION_DEPTH):
        for each in typedefs:
            above = [target for relation, target, _ in each.links if relation in ("is_a", "equivalent_to")]
            if found.intersection([each.values.get("name", "").replace(" ", "_"), *each.aliases, *above]):
                found.add(each.values.get("id", ""))
    return found


def read_obo(lines: Iterable[str]) -> OntologyFile:
    stanzas = list(_stanzas(lines))
    typedefs, terms = ([each for each in stanzas if each.kind == kind] for kind in ("Typedef", "Term"))
    upward = {"is_a", "intersection_of"} | _relations(typedefs, *PART_OF)
    has_part = _relations(typedefs, "has_part", "BFO:0000051")
    if nameless := [each.line for each in terms if not each.values.get("id")]:
        raise InvalidInput(f"line {nameless[0]}: the term has no id", "file")
    obsolete = {each.values["id"] for each in terms if each.values.get("is_obsolete") == "true"}
    terms = [each for each in terms if each.values["id"] not in obsolete]
    parents: dict[str, set[str]] = {each.values["id"]: set() for each in terms}
    left_out = Counter({shared.NOT_A_TERM: sum(len(s.links) for s in stanzas if s.kind == "Instance")})
    equivalents = []
    for stanza in terms:
        term = stanza.values["id"]
        for relation, target, conditional in stanza.links:
            if relation in has_part:
                left_out[shared.HAS_PART] += 1
            elif relation not in upward and relation not in ("union_of", "equivalent_to", "instance_of"):
                continue
            elif conditional:
                left_out[shared.CONDITIONAL] += 1
            elif relation == "equivalent_to":
                equivalents.append((term, target))
            elif relation == "union_of" and target in parents:
                parents[target].add(term)
            elif relation == "union_of" or target in obsolete:
                left_out[shared.NOT_A_TERM] += 1
            else:
                parents[term].add(target)
    shared.share_parents(parents, equivalents)
    left_out[shared.EQUIVALENT] = len(equivalents)
    labels = {s.values["id"]: " ".join(s.values["name"].split()) for s in terms if "name" in s.values}
    rooted = shared.with_borrowed_roots(parents)
    first_lines = dict.fromkeys(rooted, 1) | {each.values["id"]: each.line for each in terms}
    return shared.hierarchy(rooted, labels, first_lines, left_out)
