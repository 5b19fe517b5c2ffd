"""Reads SKOS concepts and OWL or RDFS classes. A term's key is its IRI."""

import io
from collections import defaultdict
from collections.abc import Iterator
from typing import IO, Any
from xml.sax import SAXParseException

from rdflib import OWL, RDF, RDFS, SKOS, Graph, URIRef
from rdflib.plugins.parsers.notation3 import BadSyntax
from rdflib.store import Store

from consuasor_advice.exchange.ontologies.hierarchy import (
    OntologyFile,
    check_size,
    hierarchy,
    with_borrowed_roots,
)
from consuasor_advice.exchange.ontologies.rdfxml import parse_rdfxml
from tribe_trust.common.files.streams import text_lines
from tribe_trust.exceptions import InvalidInput

# Relative IRIs resolve against this and lose it again, so that keys do not depend on where the file is.
BASE = "http://base.invalid/"
LONGEST_IRI = 10_000
PART_OF = URIRef("http://purl.obolibrary.org/obo/BFO_0000050")
CLASSES = {OWL.Class, RDFS.Class}
EVERYTHING = {OWL.Thing, OWL.Nothing, RDFS.Resource}
KEPT = (
    *(
        RDF.type,
        RDF.first,
        RDF.rest,
        RDFS.subClassOf,
        RDFS.label,
        SKOS.broader,
        SKOS.narrower,
        SKOS.prefLabel,
    ),
    *(OWL.deprecated, OWL.equivalentClass, OWL.intersectionOf, OWL.onProperty, OWL.someValuesFrom),
)
LABELS = {RDFS.label, SKOS.prefLabel}
TYPES = {SKOS.Concept, *CLASSES}


class Statements(Store):
    """Keeps only what makes the hierarchy: a whole graph would take many times the memory."""

    def __init__(self) -> None:
        super().__init__()
        self.objects: dict[Any, dict[Any, list[Any]]] = {predicate: defaultdict(list) for predicate in KEPT}
        self.types, self.links = self.objects[RDF.type], 0

    def add(self, triple: Any, context: Any, quoted: bool = False) -> None:
        subject, predicate, value = triple
        # A long prefix is copied into every name that uses it.
        if max(map(len, triple)) > LONGEST_IRI and any(_is_too_long(node) for node in triple):
            raise InvalidInput(f"an IRI is longer than {LONGEST_IRI:,} characters", "file")
        kept = self.objects.get(predicate)
        if kept is None or (kept is self.types and value not in TYPES):
            return
        if predicate in LABELS:
            kept[subject] = [min([value, *kept[subject]], key=_preference)]
        else:
            kept[subject].append(value)
            self.links += kept is not self.types
        check_size(len(kept), self.links)

    def of(self, subject: Any, predicate: URIRef) -> list[Any]:
        return self.objects[predicate].get(subject, [])

    def links_of(self, predicate: URIRef) -> list[tuple[Any, Any]]:
        return [(subject, value) for subject, values in self.objects[predicate].items() for value in values]


class _Unbound(Graph):
    def bind(self, *args: Any, **kwargs: Any) -> None:
        """Prefixes are only kept for writing, and rdflib takes quadratic time to keep them."""


def _is_too_long(node: Any) -> bool:
    return isinstance(node, URIRef) and len(node) > LONGEST_IRI


def _preference(label: Any) -> tuple[bool, str, str]:
    language = getattr(label, "language", None) or ""
    return language.split("-")[0] != "en", language, str(label)


def read_rdf(file: IO[bytes], encoding: str | None) -> OntologyFile:
    """Turtle in the given encoding, or without one RDF/XML, which declares its own."""
    statements = _parsed(file, encoding)
    links = statements.links_of(SKOS.broader)
    links += [(child, parent) for parent, child in statements.links_of(SKOS.narrower)]
    declared = [node for node, types in statements.types.items() if SKOS.Concept in types]
    if not (links or declared):
        links = list(_class_links(statements))
        declared = list(statements.types)
        linked = {node for link in links for node in link}
        retired = {
            n for n, flag in statements.links_of(OWL.deprecated) if str(flag) in ("true", "1")
        } - linked
        declared = [node for node in declared if node not in retired]

    def named(node: Any) -> bool:
        return isinstance(node, URIRef) and node not in EVERYTHING

    links = [link for link in links if all(map(named, link))]
    # A file that declares no types cannot tell an unknown parent from a root.
    described = [p for _, p in links if not declared or any(statements.of(p, label) for label in LABELS)]
    nodes = {*filter(named, declared), *(child for child, _ in links), *described}
    if not nodes:
        raise InvalidInput("the file has no SKOS concepts and no OWL classes", "file")
    parents: dict[str, set[str]] = {key: set() for key in sorted(map(_key, nodes))}
    for child, parent in links:
        parents[_key(child)].add(_key(parent))
    labels = {
        _key(node): " ".join(label.split())
        for predicate in (RDFS.label, SKOS.prefLabel)
        for node, label in statements.links_of(predicate)
    }
    return hierarchy(with_borrowed_roots(parents), labels)


def _key(node: Any) -> str:
    return str(node).removeprefix(BASE)


def _class_links(statements: Statements) -> Iterator[tuple[Any, Any]]:
    """A class is under its superclasses, the classes it is an intersection of, and what it is part of."""
    pending = statements.links_of(RDFS.subClassOf) + statements.links_of(OWL.intersectionOf)
    pending += [link for link in statements.links_of(OWL.equivalentClass) if not isinstance(link[1], URIRef)]
    pending = [link for link in pending if isinstance(link[0], URIRef)]
    seen = set()
    while pending:
        child, node = link = pending.pop()
        if link in seen or node == RDF.nil:
            continue
        seen.add(link)
        check_size(0, len(seen))
        if not isinstance(node, URIRef):
            steps = [OWL.intersectionOf, RDF.first, RDF.rest]
            steps += [OWL.someValuesFrom] if PART_OF in statements.of(node, OWL.onProperty) else []
            pending += [(child, inner) for step in steps for inner in statements.of(node, step)]
        elif node != child:  # Reasoners write that each class is its own subclass.
            yield link


def _parsed(file: IO[bytes], encoding: str | None) -> Statements:
    statements = Statements()
    graph = _Unbound(statements, bind_namespaces="none")
    try:
        if encoding is None:
            parse_rdfxml(file, graph, BASE)
        else:
            text = io.StringIO(newline=None)
            text.writelines(text_lines(file, encoding))
            graph.parse(data=text.getvalue(), format="turtle", publicID=BASE)
    except InvalidInput:
        raise
    except BadSyntax as error:
        raise InvalidInput(f"line {error.lines + 1} is not valid Turtle: {error._why}", "file") from None
    except SAXParseException as error:
        raise InvalidInput(
            f"line {error.getLineNumber()} is not valid XML: {error.getMessage()}", "file"
        ) from None
    except Exception as error:  # rdflib reports bad input by assertion, index and recursion errors too.
        form = "Turtle" if encoding else "RDF/XML"
        raise InvalidInput(f"the file is not valid {form}: {error!s:.200}", "file") from error
    return statements
