"""Reads an ontology file of any supported format into a table of terms and parents."""

import re
from dataclasses import replace
from itertools import islice
from pathlib import PurePath
from typing import IO

from consuasor_advice.exchange.ontologies.hierarchy import OntologyFile
from consuasor_advice.exchange.ontologies.paths import QUOTED, read_paths
from consuasor_advice.exchange.ontologies.table import LAYOUT, read_table
from tribe_trust.common.files.delimited import find_header
from tribe_trust.common.files.formats import refuse_by_signature
from tribe_trust.common.files.headers import Headers
from tribe_trust.common.files.limits import HEADER_ROWS
from tribe_trust.common.files.options import ReadOptions
from tribe_trust.common.files.streams import (
    Source,
    encoding_notes,
    encoding_of,
    head_of,
    is_zip,
    opened,
    text_lines,
)
from tribe_trust.exceptions import InvalidInput

__all__ = ["FORMATS", "OntologyFile", "read_ontology"]

FORMATS = ("table", "paths", "levels", "turtle", "rdfxml", "jsonld", "obo")
MOST_BYTES = 200_000_000
SUFFIXES = {".csv": "table", ".tsv": "table", ".ttl": "turtle", ".nt": "turtle", ".obo": "obo"}
OPENINGS = {
    "turtle": re.compile(r"(@prefix|@base|PREFIX \S*:|BASE <|<[^<>\s?!]*>\s+(<\w+:/|a\s))"),
    "rdfxml": re.compile(r"<[?!\w]"),
    "obo": re.compile(r"format-version:|\[Term\]"),
    "jsonld": re.compile(r'[{\[].*"@(context|graph|id)"', re.DOTALL),
    "table": re.compile(r"[{\[]"),
}


def read_ontology(
    source: Source, options: ReadOptions | None = None, form: str | None = None
) -> OntologyFile:
    """`form` is one of FORMATS. Without it, the file's first lines and its name decide."""
    options = options or ReadOptions()
    if form not in (None, *FORMATS):
        raise InvalidInput(f"format must be one of: {', '.join(FORMATS)}", "format")
    with opened(source) as file:
        if file.seek(0, 2) > MOST_BYTES:
            raise InvalidInput(f"an ontology file may have up to {MOST_BYTES:,} bytes", "file")
        read = _read(file, options, form)
    if options.preview:
        options.preview.show_rows(read.table, read.lines)
    return read


def _read(file: IO[bytes], options: ReadOptions, form: str | None) -> OntologyFile:
    refuse_by_signature(head_of(file, 16))
    if is_zip(file):
        return read_table(file, options, all_levels=form == "levels")
    encoding = options.encoding or encoding_of(file)
    # Paths may be a column of a table.
    if form is None or (form == "paths" and _is_table(file, encoding, options)):
        form = _format_of(file, encoding, options)
    file.seek(0)
    if form in ("table", "levels"):
        return read_table(file, options, all_levels=form == "levels")
    if form == "paths":
        read = read_paths(text_lines(file, encoding))
    elif form == "obo":
        from consuasor_advice.exchange.ontologies.obo import read_obo

        read = read_obo(text_lines(file, encoding))
    else:
        from consuasor_advice.exchange.ontologies.rdf import read_rdf

        read = read_rdf(file, form, encoding)
    # XML names its own encoding.
    notes = () if form == "rdfxml" else encoding_notes(encoding, options.encoding)
    return replace(read, notes=(*notes, *read.notes))


def _content(file: IO[bytes], encoding: str) -> list[str]:
    lines = head_of(file, 100_000).decode(encoding, "replace").removeprefix("\ufeff").splitlines()
    return list(islice((line for line in map(str.strip, lines) if line and line[0] not in "#!"), HEADER_ROWS))


def _is_table(file: IO[bytes], encoding: str, options: ReadOptions) -> bool:
    if options.columns or options.header:
        return True
    content, headers = _content(file, encoding), Headers(LAYOUT, replace(options, preview=None))
    names, line, _ = find_header(content, headers)
    return not headers.missing(names) and ">" not in "".join(content[: line - 1])


def _format_of(file: IO[bytes], encoding: str, options: ReadOptions) -> str:
    content = _content(file, encoding)
    for form, opening in () if options.columns or options.header else OPENINGS.items():
        if opening.match("\n".join(content)):
            return form
    if _is_table(file, encoding, options):
        return "table"
    suffix = PurePath(str(getattr(file, "name", ""))).suffix.lower()
    if "[Term]" in content:
        return "obo"
    if content and re.match(r"(Prefix|Ontology)[(:]", content[0]):
        raise InvalidInput("this OWL syntax is not read; save the ontology as RDF/XML or Turtle", "file")
    has_paths = any(">" in line for line in content)
    one_column = all(QUOTED.fullmatch(line) or set(line).isdisjoint(",;\t") for line in content)
    if has_paths and one_column and suffix == ".csv":
        return "paths"
    return SUFFIXES.get(suffix, "paths" if has_paths else "table")
