import io

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rdflib import Graph

from consuasor_advice.core.ontology import Ontology
from consuasor_advice.exchange.ontologies import read_ontology
from tribe_trust.exceptions import InvalidInput, InvalidRows

PREFIXES = """@prefix : <x:> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
"""
SKOS = (
    PREFIXES
    + """:food a skos:Concept; skos:prefLabel "Essen"@de, "Food"@en; skos:narrower :fruit .
:fruit a skos:Concept; skos:prefLabel "Fruit"; rdfs:label "other" .
:red a skos:Concept; rdfs:label "Red" .
:apple a skos:Concept; skos:prefLabel "Apple"; skos:broader :fruit, :red; skos:related :food .
"""
)
OWL = (
    PREFIXES
    + """<x:> a owl:Ontology; owl:imports <other.owl> .
:food a owl:Class; rdfs:label "Food"; rdfs:subClassOf owl:Thing, :food .
:fruit a owl:Class; rdfs:label "Fruit"; rdfs:subClassOf
  [owl:onProperty <http://purl.obolibrary.org/obo/BFO_0000050>; owl:someValuesFrom :food],
  [owl:onProperty :eaten; owl:someValuesFrom :red] .
:red a owl:Class; rdfs:label "Red" . :old a owl:Class; owl:deprecated true .
:apple a owl:Class; rdfs:label "Apple"; owl:equivalentClass [a owl:Class; owl:intersectionOf (:fruit :red)] .
"""
)
OBO = """format-version: 1.2
import: other.obo

[Term]
id: x:food
name: Food
[Term]
id: x:fruit
name: Fruit
relationship: part_of x:food ! Food
relationship: develops_from x:red

! a comment
[Term]
id: x:red
name: Red

[Term]
id: x:old
is_obsolete: true

[Term]
id: x:apple
name: Apple
is_a: x:fruit {source="a"} ! Fruit
is_a: x:red

[Typedef]
id: part_of
"""
RDF_XML = (
    '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" '
    'xmlns:skos="http://www.w3.org/2004/02/skos/core#">{}</rdf:RDF>'
)
ROWS = {
    ("x:food", "", "Food"),
    ("x:fruit", "x:food", "Fruit"),
    ("x:red", "", "Red"),
    ("x:apple", "x:fruit", "Apple"),
    ("x:apple", "x:red", "Apple"),
}
FILES = {
    "csv": "Term;Parent;Label\n" + "".join(";".join(row) + "\n" for row in sorted(ROWS)),
    "paths": "# v1\nx:food - Food\nx:fruit - Food > Fruit\nx:apple - Food > Fruit > Apple\n"
    "x:red : Red\nx:apple\tRed>Apple\n",
    "obo": OBO,
    "skos": SKOS,
    "owl": OWL,
    "skos xml": Graph().parse(data=SKOS).serialize(format="xml"),
    "owl xml": Graph().parse(data=OWL).serialize(format="xml"),
    "json-ld": Graph().parse(data=OWL).serialize(format="json-ld", auto_compact=True),
    "path column": "id,Path\nx:food,Food\nx:fruit,Food > Fruit\nx:apple,Food>Fruit>Apple\nx:red,Red\n"
    "x:apple,Red > Apple\n",
    "levels": "id;L1;L2;L3\nx:food;Food\nx:fruit;;Fruit;\nx:apple;;;Apple\n"
    "x:red;Red;NULL\nx:apple;Red;Apple\n",
    "triples": Graph().parse(data=SKOS).serialize(format="nt"),
}


def load(data):
    file = read_ontology(io.BytesIO(data.encode() if isinstance(data, str) else data))
    try:
        Ontology(file.table)
    except InvalidRows as error:
        raise file.locate(error) from None
    return set(zip(*file.table.values(), strict=True))


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_ontology(name):
    assert load(FILES[name]) == ROWS
    assert load(FILES[name].replace("\n", "\r\n").encode("utf-8-sig")) == ROWS


def test_paths_without_ids_are_keyed_by_name_unless_it_is_shared():
    links = {row[:2] for row in load("Men - new > Shoes > Other\nMen - new > Hats > Other\n")}
    assert links == {
        ("Men - new", ""),
        *((name, "Men - new") for name in ("Shoes", "Hats")),
        *((f"Men - new > {name} > Other", name) for name in ("Shoes", "Hats")),
    }


def test_a_parent_from_another_ontology_is_a_root():
    assert ("y:thing", "", "") in load(OBO.replace("name: Food", "is_a: y:thing"))


def test_entities_may_abbreviate_addresses():
    parent = '<skos:broader><skos:Concept rdf:about="#top"/></skos:broader>'
    concept = f'<skos:Concept rdf:about="&b;1">{parent}</skos:Concept>'
    text = '<!DOCTYPE r [<!ENTITY a "x:"><!ENTITY b "&a;b">]>' + RDF_XML.format(concept)
    assert load(text) == {("x:b1", "#top", ""), ("#top", "", "")}


def links(text, **how):
    """Each link as two letters, child and parent, and the notes as one text."""
    file = read_ontology(io.BytesIO(text.encode() if isinstance(text, str) else text), **how)
    Ontology(file.table)
    rows = zip(file.table["term"], file.table["parent"], strict=True)
    return " ".join(sorted(term[-1] + parent[-1] for term, parent in rows if parent)), " ".join(file.notes)


def part(inner):
    return f"[owl:onProperty :part_of; {inner}]"


# The links follow from the semantics in the OWL 2 and SKOS references.
STATED = {
    ":a rdfs:subClassOf :b . :d a skos:Concept; skos:broader :c .": ("ab dc", 0),
    ":a owl:equivalentClass [owl:unionOf (:b :c)] .": ("ba ca", 0),
    ":a owl:disjointUnionOf (:b :c) .": ("ba ca", 0),
    "[owl:unionOf (:b :c)] rdfs:subClassOf :a .": ("ba ca", 0),
    "[owl:intersectionOf (:b [owl:onProperty :eats; owl:someValuesFrom :c])] owl:equivalentClass :a .": (
        "ab",
        0,
    ),
    ":a rdfs:subClassOf [owl:unionOf (:b :c)] .": ("", 1),
    "[owl:intersectionOf (:a :b)] rdfs:subClassOf :c .": ("", 1),
    f":a rdfs:subClassOf {part('owl:allValuesFrom :b')} .": ("", 1),
    f":a rdfs:subClassOf {part('owl:minQualifiedCardinality 1; owl:onClass :b')} .": ("ab", 0),
    f":a rdfs:subClassOf {part('owl:minQualifiedCardinality 0; owl:onClass :b')} .": ("", 1),
    ":in rdfs:label 'part of' . :a rdfs:subClassOf [owl:onProperty :in; owl:someValuesFrom :b] .": ("ab", 0),
    ":a rdfs:subClassOf [owl:onProperty :hasPart; owl:someValuesFrom :b] .": ("", 1),
    ":a owl:equivalentClass :b . :b rdfs:subClassOf :c .": ("ac bc", 1),
    "[] owl:annotatedSource :a; owl:annotatedProperty rdfs:subClassOf; owl:annotatedTarget :b .": ("ab", 0),
    ":a skos:broaderTransitive :b, :c . :c skos:narrowerTransitive :b .": ("ab bc", 0),
    ":a skos:broadMatch :b, <y:z> . :c skos:narrowMatch :b .": ("ab bc", 1),
    ":up rdfs:subPropertyOf skos:broader . :down owl:inverseOf :up . :a :up :b . :c :down :b .": ("ab bc", 0),
    ":a <y:broaderGeneric> :b; skos:broader :a .": ("ab", 0),
    ":d a skos:Concept, :a . :someone a :a . :set skos:member :a .": ("da", 2),
}
TERMS = "".join(f"[Term]\nid: x:{name}\n" for name in "cba")
STATED_IN_OBO = {
    "intersection_of: x:b\nintersection_of: part_of x:c\nintersection_of: eats x:a": ("ab ac", 0),
    "union_of: x:b\nunion_of: x:c": ("ba ca", 0),
    'is_a: x:b {gci_relation="part_of", gci_filler="x:c"} ! B': ("", 1),
    'relationship: part_of x:b {all_only="true"}': ("", 1),
    "relationship: R:1 x:b\n[Typedef]\nid: R:1\nis_a: R:2\n[Typedef]\nid: R:2\nxref: BFO:0000050": ("ab", 0),
    "is_a: x:b\n[Term]\nid: x:d\nequivalent_to: x:a": ("ab db", 1),
    "is_a: x:d\n[Term]\nid: x:d\nis_obsolete: true\n[Instance]\nid: x:i\ninstance_of: x:a": ("", 2),
}


@pytest.mark.parametrize("statement", [*STATED, *STATED_IN_OBO])
def test_a_stated_parent_is_read_or_counted(statement):
    head = PREFIXES + ":a a owl:Class . :b a owl:Class . :c a owl:Class . " if statement in STATED else TERMS
    expected, left_out = (STATED | STATED_IN_OBO)[statement]
    found, notes = links(head + statement)
    assert found == expected
    assert notes.startswith(f"Left out {left_out} ") if left_out else not notes


def test_english_labels_come_first_whatever_states_them():
    text = (
        PREFIXES
        + """@prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
    :a a owl:Class; skos:prefLabel "Chou"@fr; rdfs:label "Cabbage"@en-GB .
    :b a skos:Concept; xl:prefLabel [xl:literalForm "Porro"@it], [xl:literalForm "Leek"@en] ."""
    )
    assert load(text) == {("x:a", "", "Cabbage"), ("x:b", "", "Leek")}


@pytest.mark.parametrize("parent", ["a", "NULL", "NA", "0"])
def test_ways_to_write_a_root(parent):
    assert links(f"term,parent\na,{parent}\nb,a\n")[0] == "ba"


@pytest.mark.parametrize(
    ("rows", "form"),
    [
        ([["Tier 2", "Tier 1", "Tier 3"], ["b", "a", "c"], ["d", "a"]], None),
        ([["Category", "Sub-category", "Term"], ["a", "b", "c"], ["", "d", ""]], None),
        ([["realm", "family", "species"], ["a", "b", "c"], ["a", "d", ""]], "levels"),
        ([["L1", "L2", "L3"], ["A", "b", "c"], ["a", "d"], ["a", "b"]], None),
        ([["path"], ["a > b > c"], ["a > d"]], "paths"),
        ([["Breadcrumb"], ["/a/b/c"], ["/a/d"]], None),
    ],
)
def test_levels_and_paths_in_text_and_in_a_workbook(rows, form):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(file := io.BytesIO())
    for data in ("\n".join(map(",".join, rows)), file.getvalue()):
        assert links(data, form=form) == ("ba cb da", "")


CHAIN = ",".join(f'"t{n}": "t{n + 1}:a"' for n in range(300))
BOMB = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
REFUSED = {
    "line 3, parent: unknown term 'b'": "term,parent\na\nc,b\n",
    "line 24, parent: unknown term 'x:rad'": OBO.replace("is_a: x:red", "is_a: x:rad").replace(
        "! a", "\n\n! a"
    ),
    "term x:apple, parent: unknown term 'x:rad'": SKOS.replace(":fruit, :red", ":rad"),
    "cycle through 'x:food', 'x:fruit'": SKOS + ":food skos:broader :fruit .",
    "no column 'term'": "name,parent\na,\n",
    "line 2, term: has an empty name": "a > b\na >> c\n",
    "line 1, term: has no id": "Title\n1 - a\n2 - a > b\n",
    "id '2' already names 'b'": "1 - a\n2 - a > b\n2 - a > c\n",
    "more than 200 levels": " > ".join(map(str, range(5000))),
    "line 7 is not valid Turtle": SKOS + ":a :b ; ; :",
    "not valid Turtle": PREFIXES + ":a :b " + "[ :b " * 50_000,
    "IRI is longer": f"@prefix p: <x:{'a' * 20_000}> . p:a p:b p:c .",
    "too long to be its key": f"{'a' * 300} > x\nb > x\n",
    "no SKOS concepts": PREFIXES,
    "line 1 is not valid XML": RDF_XML[:-3],
    "entity 'e2' is not plain text": f'<!DOCTYPE r [<!ENTITY e0 "aaaa">{BOMB}]>' + RDF_XML.format("&e9;"),
    "refers outside the file": '<!DOCTYPE r [<!ENTITY e SYSTEM "other.xml">]>' + RDF_XML.format("&e;"),
    "nested more than": RDF_XML.format("<skos:Concept><skos:broader>" * 2000),
    "@context 'other.jsonld' is never fetched": '{"@context": ["other.jsonld"], "@id": "x:a"}',
    "builds on more than": '{"@context": {' + CHAIN + "}}",
    "JSON is nested": '{"@graph": ' + "[" * 300 + "]" * 300 + "}",
    "triple terms": PREFIXES + ":a :b " + "<<( :a :b " * 300,
    "line 2, term: has an empty name among": "level 1,level 2,level 3\na,,c\n",
    "OWL/XML is not read": '<Ontology xmlns="http://www.w3.org/2002/07/owl#"/>',
    "OWL syntax is not read": "Prefix(:=<x:>)\nOntology(<x:>)",
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals_name_their_cause(message):
    with pytest.raises(InvalidInput, match=message):
        load(REFUSED[message])


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.sampled_from(list(FILES)), st.floats(0, 1), st.integers(0, 30), st.text('<>[]():;.,"&!{ \n\x00é-a'))
def test_damaged_files_load_or_are_refused(name, where, cut, noise):
    text = FILES[name]
    start = int(where * len(text))
    try:
        outcome = load(text[:start] + noise + text[start + cut :])
    except InvalidInput as error:
        outcome = str(error)
    assert outcome


CONCEPTS = PREFIXES + ":a a skos:Concept . :b a skos:Concept . "


@pytest.mark.parametrize(
    "text", [':a skos:broader "x:b"', ':b skos:narrower "x:a"', ":a :hasParent :b", ":b :child :a"]
)
def test_a_parent_given_as_text_or_by_a_plain_name(text):
    assert load(f"{CONCEPTS}{text} .") == {("x:a", "x:b", ""), ("x:b", "", "")}


@pytest.mark.parametrize(
    "text",
    [':a skos:broader "B"', ":a skos:broader :s . :s a skos:ConceptScheme", ":s skos:memberList (:a)"],
)
def test_a_parent_that_is_no_term_is_counted(text):
    file = read_ontology(io.BytesIO(f"{CONCEPTS}{text} .".encode()))
    assert file.table["parent"] == ["", ""]
    assert file.notes[0].startswith("Left out 1 statement")


def test_a_mother_is_no_parent_term():
    text = CONCEPTS + ":a rdfs:subClassOf [owl:onProperty :hasParent; owl:someValuesFrom :b] ."
    assert load(text) == {("x:a", "", ""), ("x:b", "", "")}


def test_a_data_frames_parents_have_decimals():
    assert load("term,parent,label\n1,,A\n2,1.0,B\n") == {("1", "", "A"), ("2", "1", "B")}


def test_paths_saved_as_csv(tmp_path):
    (path := tmp_path / "paths.csv").write_text('A > B\n"A > C, ""D"""\n')
    assert set(read_ontology(path).table["term"]) == {"A", "B", 'C, "D"'}


def test_a_row_of_levels_is_not_taken_for_their_header():
    with pytest.raises(InvalidInput, match=r"'A' heads a column.*--header"):
        read_ontology(io.BytesIO(b"A,B\nA,C\n"), form="levels")
