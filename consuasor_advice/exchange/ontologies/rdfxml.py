"""Parses RDF/XML with nothing fetched, and with bounded work for each byte."""

import re
from typing import IO, Any
from xml.sax.xmlreader import InputSource

from defusedxml.expatreader import DefusedExpatParser
from rdflib import RDF, Graph
from rdflib.plugins.parsers.rdfxml import RDFXMLHandler

from tribe_trust.exceptions import InvalidInput

LONGEST_ENTITY = 200
LONGEST_TEXT = 2_000
DEEPEST = 1_000
OWL_XML = ("http://www.w3.org/2002/07/owl#", "Ontology")


class _Parser(DefusedExpatParser):
    """Ontology editors abbreviate addresses as entities, so short ones are let through."""

    def __init__(self) -> None:
        super().__init__(namespaceHandling=1)
        self.lengths: dict[str, int] = {}

    def defused_entity_decl(self, name: str, is_parameter_entity: Any, value: str | None, *_: Any) -> None:
        if value is None or is_parameter_entity:
            raise InvalidInput(f"the XML entity {name!r:.60} refers outside the file", "file")
        inner = re.findall(r"&([^#;&]+);", value)
        self.lengths[name] = len(value) + sum(
            self.lengths.get(each, LONGEST_ENTITY) for each in inner if each != "amp"
        )
        if self.lengths[name] > LONGEST_ENTITY or "<" in value:
            raise InvalidInput(
                f"the XML entity {name!r:.60} is not plain text of up to {LONGEST_ENTITY} characters", "file"
            )


class _Handler(RDFXMLHandler):
    """rdflib takes quadratic time over long text and embedded markup. A hierarchy needs neither."""

    depth = skipped = text = 0

    def startElementNS(self, name: Any, qname: Any, attrs: Any) -> None:
        if not self.depth and name == OWL_XML:
            raise InvalidInput("OWL/XML is not read; save the ontology as RDF/XML or Turtle", "file")
        self.depth, self.text = self.depth + 1, 0
        if self.depth > DEEPEST:
            raise InvalidInput(f"the XML is nested more than {DEEPEST:,} deep", "file")
        parse_type = attrs.get((str(RDF), "parseType"), attrs.get((None, "parseType")))
        if self.skipped or parse_type not in (None, "Resource", "Collection"):
            self.skipped += 1
        else:
            super().startElementNS(name, qname, attrs)

    def endElementNS(self, name: Any, qname: Any) -> None:
        self.depth -= 1
        if self.skipped:
            self.skipped -= 1
        else:
            super().endElementNS(name, qname)

    def characters(self, content: str) -> None:
        if not self.skipped and self.text < LONGEST_TEXT:
            self.text += len(content)
            super().characters(content)

    def startPrefixMapping(self, prefix: str | None, namespace: str) -> None:
        """Prefixes only matter to embedded markup, and rdflib copies all of them for each new one."""

    def endPrefixMapping(self, prefix: str | None) -> None:
        pass


def parse_rdfxml(file: IO[bytes], graph: Graph, base: str) -> None:
    source = InputSource()
    source.setPublicId(base)
    source.setByteStream(file)
    parser = _Parser()
    parser.setContentHandler(_Handler(graph))
    parser.parse(source)
