import subprocess
import sys

import numpy as np
import pytest

from tests.core.votes import accounts, fused, outcome, row_of
from tribe_trust.common.columns import code, stable_order
from tribe_trust.core import Adaptive, fuse
from tribe_trust.exceptions import InvalidInput, InvalidRows

both_methods = pytest.mark.parametrize("method", ["adaptive", "tribe"])
ONE = {"source": ["a"], "proposition": ["p"]}


@both_methods
def test_a_blank_answer_is_an_abstention(method):
    found = outcome(fused([("a", "target", ""), ("a", "other", "x")], method=method))
    assert (found["answer"], found["status"], found["opinions"]) == (None, "insufficient", 0)


@both_methods
@pytest.mark.parametrize("step", [1, -1])
def test_two_strangers_tie(method, step):
    found = outcome(fused([("a", "target", "x"), ("b", "target", "y")][::step], method=method))
    assert found["answer"] is None
    assert found["probability"] == pytest.approx(0.5)


@both_methods
def test_repeating_a_vote_adds_nothing(method):
    assert outcome(fused([("a", "target", "x")] * 3 + accounts("b", 2, "y"), method=method))["answer"] == "y"


@both_methods
def test_the_latest_opinion_stands_whatever_the_row_order(method):
    assert outcome(fused([("a", "target", "x", 9), ("a", "target", "y", 5)], method=method))["answer"] == "x"


@both_methods
def test_keys_and_answers_are_kept_as_given(method):
    found = fused([("a", "007", "0"), ("b", "7", "1"), ("c", "NA", "01")], method=method).propositions
    assert dict(zip(found["proposition"], found["answer"], strict=True)) == {"007": "0", "7": "1", "NA": "01"}


@both_methods
@pytest.mark.parametrize("scale", [None, (1, 5)])
def test_no_rows_give_empty_tables(method, scale):
    result = fused([], method=method, scale=scale)
    assert [len(part["trust"]) for part in (result.sources, result.opinions)] == [0, 0]
    assert len(result.propositions["status"]) == 0
    assert result.groups == []


@both_methods
def test_a_verdict_overrules_the_votes_and_needs_none(method):
    result = fused(accounts("a", 5, "x"), [("target", "y"), ("unvoted", "x")], method=method)
    assert [outcome(result, key)["answer"] for key in ("target", "unvoted")] == ["y", "x"]
    assert set(result.propositions["status"]) == {"settled"}
    assert row_of(result.sources, source="a0")["misses"] == 1


@pytest.mark.parametrize("column", ["source", "proposition", "answer"])
def test_a_missing_column_is_named(column):
    opinions = ONE | {"answer": ["x"]}
    del opinions[column]
    with pytest.raises(InvalidInput, match=column):
        fuse(opinions)


@pytest.mark.parametrize(
    ("columns", "scale", "field"),
    [
        ({"answer": [6]}, (1, 5), "answer"),
        ({"answer": ["many"]}, (1, 5), "answer"),
        ({"positive": [-1], "negative": [0]}, None, "positive"),
        ({"positive": [np.inf], "negative": [0]}, None, "positive"),
        ({"belief": [0.7], "disbelief": [0.7]}, None, "belief"),
        ({"answer": ["x"], "time": ["soon"]}, None, "time"),
        ({"answer": ["x"], "source": [" "]}, None, "source"),
    ],
)
def test_a_bad_cell_is_refused_by_row_and_column(columns, scale, field):
    with pytest.raises(InvalidRows) as caught:
        fuse(ONE | columns, scale=scale)
    assert caught.value.problems[0][:2] == (1, field)


@pytest.mark.parametrize("days", [0, -1, float("nan"), float("inf"), "30", True])
def test_a_bad_half_life_is_refused(days):
    with pytest.raises(InvalidInput, match="half_life_days"):
        Adaptive(half_life_days=days)


def test_an_unknown_method_is_refused():
    with pytest.raises(InvalidInput, match="adaptive, tribe"):
        fuse(ONE | {"answer": ["x"]}, method="vote")


def test_fuse_needs_no_django():
    script = "import sys; from tribe_trust.core import fuse; sys.exit('django' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize("extra", [[], ["", " "], [7, None]])
def test_many_distinct_keys_are_coded_as_numpy_would(extra):
    cells = np.random.default_rng(0).integers(20_000, size=50_000).astype(str).tolist() + extra
    texts = ["" if cell is None else str(cell).strip() for cell in cells]
    codes, labels = code(cells)
    assert labels == sorted(set(texts) - {""})
    assert np.array([*labels, ""])[codes].tolist() == texts


@pytest.mark.parametrize("largest", [10, 2**62])
def test_the_stable_order_is_numpy_s(largest):
    keys = np.random.default_rng(0).integers(largest, size=1000).repeat(2)
    assert stable_order(keys).tolist() == np.argsort(keys, kind="stable").tolist()
