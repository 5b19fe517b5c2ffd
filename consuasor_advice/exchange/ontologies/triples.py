"""Parses Turtle, RDF/XML and JSON-LD. Oxigraph fetches nothing; checks here bound its work and stack."""

import io
import json
import re
from collections.abc import Iterator
from typing import IO, Any
from xml.parsers import expat
from xml.sax.saxutils import XMLGenerator

from pyoxigraph import Quad, RdfFormat, parse

from tribe_trust.common.files.streams import head_of
from tribe_trust.exceptions import InvalidInput

# Relative IRIs resolve against this and lose it again, so that keys do not depend on where the file is.
BASE = "http://base.invalid/"
LONGEST_ENTITY = 200
DEEPEST = 200
DEEPEST_XML = 1_000
# TriG is Turtle with named graphs.
SYNTAXES = {
    "turtle": ("Turtle", RdfFormat.TRIG),
    "rdfxml": ("RDF/XML", RdfFormat.RDF_XML),
    "jsonld": ("JSON-LD", RdfFormat.JSON_LD),
}


def triples(file: IO[bytes], form: str, encoding: str) -> Iterator[Quad]:
    name, syntax = SYNTAXES[form]
    try:
        text = _plain_xml(file) if form == "rdfxml" else head_of(file, -1).decode(encoding).lstrip("\ufeff")
        if form == "jsonld":
            _check_json(json.loads(text))
        elif form == "turtle" and text.count("<<(") > DEEPEST:
            raise InvalidInput(f"the file has more than {DEEPEST} triple terms", "file")
        yield from parse(text, syntax, base_iri=BASE, lenient=True)
    except InvalidInput:
        raise
    except expat.ExpatError as error:
        raise InvalidInput(
            f"line {error.lineno} is not valid XML: {expat.ErrorString(error.code)}", "file"
        ) from None
    except (SyntaxError, ValueError, LookupError, RecursionError, MemoryError) as error:
        where = f"line {line}" if (line := getattr(error, "lineno", None)) else "the file"
        raise InvalidInput(
            f"{where} is not valid {name}: {getattr(error, 'msg', error)!s:.200}", "file"
        ) from None


def _plain_xml(file: IO[bytes]) -> str:
    """The document without its DTD. Editors abbreviate addresses as entities, so short ones pass."""
    writer, parser = XMLGenerator(text := io.StringIO(), "utf-8"), expat.ParserCreate()
    lengths: dict[str, int] = {}
    depth = 0

    def entity(name: str, is_parameter: bool, value: str | None, *_: Any) -> None:
        if value is None or is_parameter:
            raise InvalidInput(f"the XML entity {name!r:.60} refers outside the file", "file")
        inner = re.findall(r"&(?!amp;)([^#;&]+);", value)
        lengths[name] = len(value) + sum(lengths.get(each, LONGEST_ENTITY) for each in inner)
        if lengths[name] > LONGEST_ENTITY or "<" in value:
            cause = f"is not plain text of up to {LONGEST_ENTITY} characters"
            raise InvalidInput(f"the XML entity {name!r:.60} {cause}", "file")

    def start(name: str, attributes: Any) -> None:
        nonlocal depth
        if not depth and name.rpartition(":")[2] == "Ontology":
            raise InvalidInput("OWL/XML is not read; save the ontology as RDF/XML or Turtle", "file")
        if (depth := depth + 1) > DEEPEST_XML:
            raise InvalidInput(f"the XML is nested more than {DEEPEST_XML:,} deep", "file")
        writer.startElement(name, attributes)

    def end(name: str) -> None:
        nonlocal depth
        depth -= 1
        writer.endElement(name)

    parser.buffer_text = parser.specified_attributes = True
    parser.EntityDeclHandler, parser.CharacterDataHandler = entity, writer.characters
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.ParseFile(file)
    return text.getvalue()


def _check_json(node: Any, depth: int = 0, *, is_context: bool = False) -> None:
    if depth > DEEPEST:
        raise InvalidInput(f"the JSON is nested more than {DEEPEST} deep", "file")
    if is_context and isinstance(node, str):
        raise InvalidInput(f"the @context {node!r:.200} is never fetched; copy it into the file", "file")
    if isinstance(node, list):
        for inner in node:
            _check_json(inner, depth + 1, is_context=is_context)
    elif isinstance(node, dict):
        # A definition that uses another is resolved by recursion.
        if (
            is_context
            and len({used for name in node for used in _uses(node[name]) if used in node and used != name})
            > DEEPEST
        ):
            raise InvalidInput(f"the @context builds on more than {DEEPEST} of its own definitions", "file")
        for key, inner in node.items():
            _check_json(inner, depth + 1, is_context=key in ("@context", "@import"))


def _uses(definition: Any) -> list[str]:
    texts = definition.values() if isinstance(definition, dict) else [definition]
    return [name for text in texts if isinstance(text, str) for name in (text, text.partition(":")[0])]
