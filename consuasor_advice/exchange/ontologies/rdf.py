"""Reads SKOS concepts and OWL or RDFS classes, alone or mixed. A term's key is its IRI."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import IO

from consuasor_advice import limits
from consuasor_advice.exchange.ontologies import hierarchy as shared
from consuasor_advice.exchange.ontologies.graph import OWL, RDF, RDFS, SKOS, XL, Graph, is_blank
from consuasor_advice.exchange.ontologies.hierarchy import OntologyFile, check_size
from consuasor_advice.exchange.ontologies.triples import triples
from tribe_trust.exceptions import InvalidInput

Link = tuple[str, str]

# Vocabularies coin their own properties, so these are told by name or label, in lower case and without marks.
PROPERTIES = {
    "subclass": "subclassof|p279",
    "broader": "broader(?!transitive).*|(has)?broader|specializes",
    "narrower": "narrower(?!transitive).*|(has)?narrower|generalizes",
    "ancestor": "broadertransitive",
    "descendant": "narrowertransitive",
    "part of": "(is)?(proper|integral)?partof|bfo0000050|p361|broadmatch",
    "has part": "has(proper|integral)?part|bfo0000051|narrowmatch",
}
# These count only between two terms: in a restriction, a parent is somebody's mother.
LOOSE_PROPERTIES = {
    "parent": "(has)?parent(category|concept|feature|term)?|isa|(is)?sub(category|topic)of|hasbroader.+",
    "child": "(has)?(child|subcategory|subtopic)|hasnarrower.+",
}
INVERSES = {"subclass": "narrower", "broader": "narrower", "ancestor": "descendant", "part of": "has part"}
INVERSES |= {down: up for up, down in INVERSES.items()}
CLASSES = (OWL + "Class", RDFS + "Class")
GROUPS = (SKOS + "ConceptScheme", SKOS + "Collection", SKOS + "OrderedCollection")
UNIONS = (OWL + "unionOf", OWL + "disjointUnionOf")
MOST_STEPS = 10 * limits.PARENT_LINKS


def read_rdf(file: IO[bytes], form: str, encoding: str) -> OntologyFile:
    return _Hierarchy(Graph(triples(file, form, encoding))).read()


def _meanings(graph: Graph) -> dict[str, str]:
    """Which of PROPERTIES each property is, by its name or by what the file declares of it."""
    same = list(graph.pairs(OWL + "equivalentProperty"))
    same += [*(pair[::-1] for pair in same), *graph.pairs(RDFS + "subPropertyOf")]
    inverse = list(graph.pairs(OWL + "inverseOf"))
    inverse += [pair[::-1] for pair in inverse]
    declared = (node for pair in (*same, *inverse) for node in pair)
    meanings, loose = dict[str, str](), dict[str, str]()
    for node in {*graph.objects, *declared, *(used for _, used in graph.pairs(OWL + "onProperty"))}:
        for name in (graph.labels.get(node, ""), re.split("[#/:]", node)[-1]):
            plain = re.sub("[^a-z0-9]", "", name.lower())
            for found, patterns in ((meanings, PROPERTIES), (loose, LOOSE_PROPERTIES)):
                found.update((node, key) for key in patterns if re.fullmatch(patterns[key], plain))
    for _ in range(shared.RELATION_DEPTH):
        meanings = {one: meanings[other] for one, other in same if other in meanings} | meanings
        meanings = {one: INVERSES[meanings[other]] for one, other in inverse if other in meanings} | meanings
    return loose | meanings


class _Hierarchy:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.steps = graph, 0
        self.left_out: Counter[str] = Counter()
        # An annotated axiom states its link, even where the file does not repeat it.
        for axiom, predicate in list(graph.pairs(OWL + "annotatedProperty")):
            targets = [node for node in graph.of(axiom, OWL + "annotatedTarget") if not is_blank(node)]
            for source in graph.of(axiom, OWL + "annotatedSource")[:1]:
                graph.objects[predicate][source] += targets
        self.meanings = _meanings(graph)
        # A vocabulary's own kinds of concept are not terms.
        self.concept_types = {SKOS + "Concept"}
        self.concept_types.update(
            kind for kind, above in graph.pairs(RDFS + "subClassOf") if above == SKOS + "Concept"
        )
        types = list(graph.pairs(RDF + "type"))
        self.groups = {node for node, kind in types if kind in GROUPS}
        self.groups -= {node for node, kind in types if kind in CLASSES or kind in self.concept_types}

    def _named(self, node: str) -> bool:
        built_in = node.startswith(("_:", RDF, RDFS, OWL, SKOS, XL))
        return not (built_in or node in self.concept_types or node in self.groups)

    def _stated(self, up: str, down: str = "") -> list[Link]:
        """Child and parent, from the properties that mean `up` and from those that mean `down`."""
        ups, downs = ([node for node in self.meanings if self.meanings[node] == key] for key in (up, down))
        return [*self.graph.pairs(*ups), *(pair[::-1] for pair in self.graph.pairs(*downs))]

    def _step(self, count: int) -> None:
        self.steps += count
        if self.steps > MOST_STEPS:
            raise InvalidInput(f"the parents take more than {MOST_STEPS:,} steps to work out", "file")

    def _listed(self, *predicates: str) -> Iterator[Link]:
        for node in {node for node, _ in self.graph.pairs(*predicates)}:
            self._step(len(members := self.graph.members(node, *predicates)))
            yield from ((node, member) for member in members)

    def _class_links(self) -> list[Link]:
        """Takes expressions apart. A union is over its members, and an intersection under its members."""
        graph, links, seen = self.graph, [], set()
        defined = [pair for pair in graph.pairs(OWL + "equivalentClass") if any(map(is_blank, pair))]
        # The other half of a definition gives no further parent unless it is a union, and is not counted.
        pending = [(*pair, True) for pair in self._stated("subclass")]
        pending += [(*half, not is_blank(half[0])) for pair in defined for half in (pair, pair[::-1])]
        pending += [
            (node, inner, True) for node, inner in self._listed(OWL + "intersectionOf") if self._named(node)
        ]
        pending += [(inner, node, False) for node, inner in self._listed(*UNIONS) if self._named(node)]
        unions = {pair for pair in defined for pair in (pair, pair[::-1]) if graph.of(pair[1], *UNIONS)}
        while pending:
            child, parent, counted = pending.pop()
            if (child, parent) in seen:
                continue
            seen.add((child, parent))
            if is_blank(child):
                inner = [(member, parent) for member in graph.members(child, *UNIONS)]
            elif is_blank(parent):
                inner = [(child, member) for member in self._above(parent)]
            else:
                links.append((child, parent))
                continue
            self._step(len(inner))
            pending += [(*pair, counted) for pair in inner]
            if counted and not inner and (child, parent) not in unions:
                self._count_left_out(parent)
        return links

    def _restricts(self, node: str) -> set[str | None]:
        return {self.meanings.get(used) for used in self.graph.of(node, OWL + "onProperty")}

    def _above(self, expression: str) -> list[str]:
        """What every member of the expression is, or is part of."""
        graph = self.graph
        above = graph.members(expression, OWL + "intersectionOf")
        if self._restricts(expression) & {"part of", "broader", "ancestor"}:
            above += graph.of(expression, OWL + "someValuesFrom", OWL + "hasValue")
            if set(graph.of(expression, OWL + "qualifiedCardinality", OWL + "minQualifiedCardinality")) - {
                "0"
            }:
                above += graph.of(expression, OWL + "onClass")
        return above

    def _count_left_out(self, parent: str) -> None:
        """Restrictions on other relations, such as what a class eats, state no parent."""
        meanings = self._restricts(parent)
        if meanings & {"has part", "narrower", "descendant"}:
            self.left_out[shared.HAS_PART] += 1
        elif meanings and meanings <= {None, *LOOSE_PROPERTIES}:
            return
        elif not self.graph.of(parent, OWL + "oneOf", OWL + "complementOf"):
            self.left_out[shared.CONDITIONAL] += 1

    def _terms(self, links: list[Link]) -> set[str]:
        graph, types = self.graph, list(self.graph.pairs(RDF + "type"))
        terms = {node for node, kind in types if kind in self.concept_types}
        terms.update(node for node, _ in graph.pairs(SKOS + "topConceptOf"))
        terms.update(node for _, node in graph.pairs(SKOS + "hasTopConcept"))
        retired = {node for node, flag in graph.pairs(OWL + "deprecated") if flag in ("true", "1")}
        retired.difference_update(*links)
        terms.update(node for node, kind in types if kind in CLASSES and node not in retired)
        terms = set(filter(self._named, terms))
        # A file that declares no types cannot tell an unknown parent from a root.
        described = [parent for _, parent in links if not terms or parent in graph.labels]
        return terms.union(described, (child for child, _ in links))

    def _nearest(self, ancestors: Iterable[Link], parents: dict[str, set[str]]) -> None:
        """Adds the links to ancestors that no other link implies."""
        stated = defaultdict(set)
        for child, ancestor in ancestors:
            stated[child].add(ancestor)
        for child, candidates in list(stated.items()):
            implied: set[str] = set()
            level = candidates | parents[child]
            while level := level - {child}:
                above = [node for each in level for node in (*stated.get(each, ()), *parents.get(each, ()))]
                self._step(len(above))
                level = set(above) - implied
                implied |= level
            parents[child] |= candidates - implied

    def _between_named(self, links: list[Link]) -> list[Link]:
        self.left_out[shared.NOT_A_TERM] += sum(
            any(is_blank(node) or node in self.groups for node in link) for link in links
        )
        return [link for link in links if all(map(self._named, link)) and link[0] != link[1]]

    def read(self) -> OntologyFile:
        graph = self.graph
        links = self._between_named(self._class_links() + self._stated("broader", "narrower"))
        ancestors = self._between_named(self._stated("ancestor", "descendant"))
        parents: dict[str, set[str]] = {term: set() for term in sorted(self._terms(links + ancestors))}
        # These also relate things that are not terms, so they make no term.
        typed = [link for link in graph.pairs(RDF + "type") if link[1] in parents]
        listed = [pair[::-1] for pair in self._listed(OWL + "oneOf", SKOS + "memberList")]
        grouped = [pair[::-1] for pair in graph.pairs(SKOS + "member")]
        loose = {*self._stated("part of", "has part"), *typed, *listed, *grouped, *graph.text_links}
        loose.update(link for link in self._stated("parent", "child") if not parents.keys().isdisjoint(link))
        links += (kept := [link for link in loose if link[0] in parents and link[1] in parents])
        self.left_out[shared.NOT_A_TERM] += len(loose) - len(kept)
        if not parents:
            raise InvalidInput("the file has no SKOS concepts and no OWL classes", "file")
        check_size(len(parents), len(links))
        for child, parent in links:
            parents[child].add(parent)
        self._nearest(ancestors, parents)
        same = graph.pairs(OWL + "equivalentClass", OWL + "sameAs", SKOS + "exactMatch")
        equivalents = {
            (min(pair), max(pair)) for pair in same if pair[0] != pair[1] and parents.keys() >= set(pair)
        }
        shared.share_parents(parents, equivalents)
        self.left_out[shared.EQUIVALENT] = len(equivalents)
        return shared.hierarchy(shared.with_borrowed_roots(parents), graph.labels, None, self.left_out)
