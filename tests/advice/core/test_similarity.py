import math
from itertools import product

import numpy as np
import pytest

from consuasor_advice import limits
from consuasor_advice.core import Ontology, Vocabulary, nearest_terms, vocabulary
from tests.advice.core import literal
from tests.advice.core.histories import ontology, random_ontology, random_sets, table
from tribe_trust.exceptions import InvalidInput

SPORT = ontology("all", "sport<all", "run<sport", "swim<sport", "read<all")


def pairs(*rows):
    return table(rows, ("term", "other", "value"))


def test_li_similarity_of_a_small_tree():
    [row] = Vocabulary(SPORT).similarity(["run"], ["run", "swim", "sport", "read", "-"])
    assert row == pytest.approx([1, math.exp(-0.4) * math.tanh(0.6), math.exp(-0.2) * math.tanh(0.6), 0, 0])


def test_several_roots_hang_under_a_virtual_one():
    [row] = Vocabulary(ontology("sport", "art", "run<sport")).similarity(["run"], ["sport", "art"])
    assert row == pytest.approx([math.exp(-0.2) * math.tanh(0.6), 0])


def test_a_whole_empowers_its_parts():
    expected = [[1, 1, 0.5], [0.5, 1, 0.5]]
    assert Vocabulary(SPORT).empowerment(["sport", "run"], ["sport", "run", "run|read"]).tolist() == expected


@pytest.mark.parametrize("seed", range(4))
def test_sets_equal_the_slow_definitions(seed, monkeypatch):
    monkeypatch.setattr(vocabulary, "BLOCK_ENTRIES", 100)
    monkeypatch.setattr(vocabulary, "PAIRED_ROWS", 3)
    rng = np.random.default_rng(seed)
    edges, sets = random_ontology(rng, "t", 25), [*random_sets(rng, "t", 25, 12), "-"]
    fast, slow = Vocabulary(edges), literal.Terms(edges)
    similar = [slow.similar(*pair) for pair in product(sets, sets)]
    assert fast.similarity(sets, sets).ravel() == pytest.approx(similar)
    assert fast.paired(sets, *np.divmod(np.arange(13 * 13), 13)) == pytest.approx(similar)
    assert fast.empowerment(sets, sets).ravel() == pytest.approx(
        [slow.empowers(*p) for p in product(sets, sets)]
    )


def test_nearest_terms_are_the_nearest():
    edges = random_ontology(np.random.default_rng(0), "t", 40)
    slow, found = literal.Terms(edges), nearest_terms(Ontology(edges), count=4)
    rows = list(zip(*found.values(), strict=True))
    for term in slow.parents:
        best = sorted((slow.li(term, other) for other in slow.parents if other != term), reverse=True)[:4]
        assert [row[2] for row in rows if row[0] == term] == pytest.approx([value for value in best if value])
    assert found["empowerment"] == pytest.approx([slow.empowers(*row[:2]) for row in rows])


def test_a_sites_tables_override_the_ontology():
    similarity, empowerment = pairs(("run", "swim", 0), ("run", "read", 0.8)), pairs(("run", "read", 0.3))
    own = Vocabulary(SPORT, similarity=similarity, empowerment=empowerment)
    assert own.similarity(["swim", "read"], ["run"]).ravel() == pytest.approx([0, 0.8])
    assert own.empowerment(["run", "read"], ["run", "read"]).tolist() == [[1, 0.3], [0, 1]]


def test_bare_keys_match_only_themselves_or_a_table():
    own = Vocabulary(similarity=pairs(("a", "b", 0.5)))
    assert own.similarity(["a", "007"], ["a", "b", "7", "a|7"]).tolist() == [[1, 0.5, 0, 0.75], [0, 0, 0, 0]]


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        (["top", "a<b", "b<c", "c<a", "d<a"], "cycle through 'a', 'b', 'c'$"),
        (["a<a"], "cycle through 'a'"),
        (["top", "a<tpo"], "row 2, parent: unknown term 'tpo'"),
        (["a|b"], r"'a\|b' must not"),
        (["-"], "'-' must not"),
        ([], "between 1 and"),
        (["t0", *(f"t{n + 1}<t{n}" for n in range(limits.DEPTH + 1))], "'t201' is more than 200 levels"),
    ],
)
def test_a_bad_ontology_is_refused_by_name(edges, message):
    with pytest.raises(InvalidInput, match=message):
        Ontology(ontology(*edges))


@pytest.mark.parametrize("limit", ["TERMS", "PARENT_LINKS", "ANCESTOR_LINKS"])
def test_limits_on_size(limit, monkeypatch):
    monkeypatch.setattr(limits, limit, 4)
    with pytest.raises(InvalidInput, match=" 4 "):
        Ontology(SPORT)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("run", "fly", 0.5), "unknown term 'fly'"),
        (("run", "swim", 1.5), "not between 0 and 1"),
        (("run", "swim", None), "must not be empty"),
        (("run", "run", 0.5), "must be 1"),
    ],
)
def test_a_bad_table_is_refused(row, message):
    with pytest.raises(InvalidInput, match=message):
        Vocabulary(SPORT, similarity=pairs(row))
