"""Holds an RDF file's links and its best labels, as text."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from pyoxigraph import BlankNode, Literal, NamedNode, Quad

from consuasor_advice import limits
from consuasor_advice.exchange.ontologies.triples import BASE
from tribe_trust.exceptions import InvalidInput

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
XL = "http://www.w3.org/2008/05/skos-xl#"
# The best comes first.
LABELS = (
    *(SKOS + "prefLabel", XL + "literalForm", RDFS + "label"),
    *("http://purl.org/dc/terms/title", "http://schema.org/name", "https://schema.org/name"),
    *("http://purl.org/dc/elements/1.1/title", "http://xmlns.com/foaf/0.1/name"),
)
FLAGS = {OWL + name for name in ("deprecated", "qualifiedCardinality", "minQualifiedCardinality")}
# Their object may be written as text, as in JSON-LD whose context does not say that it is an IRI.
UP, DOWN = (SKOS + "broader", RDFS + "subClassOf"), (SKOS + "narrower",)
LONGEST_IRI = 10_000
MOST_STATEMENTS = 5 * limits.PARENT_LINKS
MOST_CHARACTERS = 400_000_000


def is_blank(node: str) -> bool:
    return node.startswith("_:")


class Graph:
    def __init__(self, quads: Iterable[Quad]) -> None:
        self.objects: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        self.names: dict[str, str] = {}
        self.characters = 0
        self.text_links: list[tuple[str, str]] = []
        ranked: dict[str, tuple[bool, int, bool, str, str]] = {}
        for count, quad in enumerate(quads):
            if count > MOST_STATEMENTS or self.characters > MOST_CHARACTERS:
                raise InvalidInput(
                    f"the file has more than {MOST_STATEMENTS:,} statements, or their size", "file"
                )
            subject, predicate, value = self._name(quad.subject), self._name(quad.predicate), quad.object
            if not isinstance(value, Literal):
                self.objects[predicate][subject].append(self._name(value))
            elif predicate in FLAGS:
                self.objects[predicate][subject].append(value.value)
            elif predicate in UP or predicate in DOWN:
                link = subject, value.value.strip()
                self.text_links.append(link if predicate in UP else link[::-1])
            elif predicate in LABELS:
                language = (value.language or "").lower()
                foreign = language.partition("-")[0] not in ("en", "eng", "")
                rank = (foreign, LABELS.index(predicate), not language, language, value.value)
                ranked[subject] = min(rank, ranked.get(subject, rank))
        for term, label in self.pairs(XL + "prefLabel"):
            if label in ranked:
                ranked[term] = min(ranked[label], ranked.get(term, ranked[label]))
        self.labels = {node: " ".join(rank[-1].split()) for node, rank in ranked.items()}

    def _name(self, node: object) -> str:
        """One string for each node, however often it is used."""
        text = (
            node.value if isinstance(node, NamedNode) else str(node) if isinstance(node, BlankNode) else "_:"
        )
        if text not in self.names:
            # A long prefix is copied into every name that uses it.
            if len(text) > LONGEST_IRI:
                raise InvalidInput(f"an IRI is longer than {LONGEST_IRI:,} characters", "file")
            self.names[text], self.characters = text.removeprefix(BASE), self.characters + len(text)
        return self.names[text]

    def of(self, subject: str, *predicates: str) -> list[str]:
        return [value for each in predicates for value in self.objects.get(each, {}).get(subject, ())]

    def pairs(self, *predicates: str) -> Iterator[tuple[str, str]]:
        for predicate in predicates:
            for subject, values in self.objects.get(predicate, {}).items():
                yield from ((subject, value) for value in dict.fromkeys(values))

    def members(self, subject: str, *predicates: str) -> list[str]:
        """The items of the subject's lists."""
        cells, seen = self.of(subject, *predicates), dict[str, None]()
        while cells:
            if (cell := cells.pop()) not in seen:
                seen[cell] = None
                cells += self.of(cell, RDF + "rest")
        return [item for cell in seen for item in self.of(cell, RDF + "first")]
