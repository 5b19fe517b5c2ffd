import math

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

from tribe_trust.core import Tribe, fuse
from tribe_trust.core.paper.operators import OPERATORS
from tribe_trust.core.subjective import Opinion, combine, revise
from tribe_trust.exceptions import InvalidInput


def table(*rows, columns=("source", "proposition", "answer")):
    return {name: [row[index] for row in rows] for index, name in enumerate(columns)}


def votes(**said):
    return table(*((source, "p", answer) for source, answer in said.items()))


def test_the_papers_example_from_votes_and_verdicts():
    history = [("i", f"old{n}", "yes") for n in range(4)]
    history += [("k", f"old{n}", "yes" if n < 403 else "no") for n in range(503)]
    verdicts = {"proposition": [f"old{n}" for n in range(503)], "answer": ["yes"] * 503}
    result = fuse(table(*history, ("i", "new", "no"), ("k", "new", "yes")), verdicts, Tribe(prior_trust=0.5))
    assert result.sources["trust"] == approx([5 / 6, 0.8])
    assert result.opinions["trust"][:2] == approx([0.2, 0.8])
    assert result.opinions["speculative_evidence"][:2] == approx([684, 0])
    assert list(result.opinions["reason"][:2]) == ["conflict", ""]
    assert result.opinions["weight"][:2] == approx([0.5, 8])
    assert result.propositions["probability"][0] == approx((8 + 1) / (8 + 0.5 + 2))


def test_statuses():
    assert fuse(votes(a="x"), method="tribe").propositions["probability"] == approx([0.95])
    assert fuse(votes(a="x"), method="tribe").propositions["status"][0] == "decided"
    tie = fuse(votes(a="x", b="y", c="z"), method="tribe").propositions
    assert (tie["answer"][0], tie["status"][0]) == (None, "contested")
    assert fuse(votes(a="x"), method=Tribe(prior_trust=0.2)).propositions["status"][0] == "insufficient"


def test_only_clear_agreement_or_disagreement_teaches():
    result = fuse(votes(a=5, b=4, c=3, d=2, e=1), {"proposition": ["p"], "answer": [5]}, "tribe", (1, 5))
    assert result.sources["hits"].tolist() == [1, 1, 0, 0, 0]
    assert result.sources["misses"].tolist() == [0, 0, 0, 1, 1]


def test_only_what_stood_at_the_verdict_teaches():
    columns = ("source", "proposition", "answer", "time")
    said = table(("late", "p", "x", 9), ("sly", "p", "y", 1), ("sly", "p", "", 9), columns=columns)
    sources = fuse(said, {"proposition": ["p"], "answer": ["x"], "time": [5]}, "tribe").sources
    assert (sources["hits"].tolist(), sources["misses"].tolist()) == ([0, 0], [0, 1])


@pytest.mark.parametrize("operator", OPERATORS)
def test_banned_sources_count_for_nothing(operator):
    method = Tribe(operator=operator)
    result = fuse(votes(a="x", b="y", c="x", d="y"), method=method, banned=["b"])
    assert result.distribution == approx(fuse(votes(a="x", c="x", d="y"), method=method).distribution)
    assert (result.opinions["reason"][1], result.opinions["weight"][1]) == ("banned", 0)
    assert fuse(votes(a="x"), method=method, banned=["a"]).propositions["status"][0] == "insufficient"


@pytest.mark.parametrize("operator", OPERATORS)
def test_each_form_of_opinion_matches_the_single_opinion_api(operator):
    method, rng = Tribe(operator=operator, base_rate=0.3), np.random.default_rng(0)
    keys = {"source": list("abcdef"), "proposition": ["p"] * 6}
    evidence, answers = rng.integers(0, 9, (6, 2)), [0, 1, 2, 2, 0, 2]
    forms = [
        ({"answer": answers}, [Opinion(np.eye(3)[answer]) for answer in answers]),
        (
            {"positive": evidence[:, 0], "negative": evidence[:, 1]},
            [Opinion.from_evidence(*pair, base_rates=(0.3, 0.7)) for pair in evidence],
        ),
    ]
    for columns, opinions in forms:
        expected = combine([each.opinion for each in revise(opinions, [(0, 0)] * 6, method)], operator)
        assert fuse(keys | columns, method=method).distribution[0] == approx(expected.expectation, abs=1e-6)


def test_a_scale_has_a_beta_interval():
    from scipy.stats import beta

    result = fuse(votes(a=4), method="tribe", scale=(1, 5)).propositions
    low, high = beta(13.5 + 1, 4.5 + 1).interval(0.95)
    assert [result[name][0] for name in ("score", "low", "high")] == approx([3.9, 1 + 4 * low, 1 + 4 * high])
    assert fuse(votes(a=1, b=5), method="tribe", scale=(1, 5)).propositions["status"][0] == "contested"


@pytest.mark.parametrize("operator", OPERATORS)
@pytest.mark.parametrize("prior_trust", [0.001, 0.999])
@pytest.mark.parametrize("prior_weight", [0.01, 1e6])
def test_extreme_settings_stay_finite(operator, prior_trust, prior_weight):
    method = Tribe(operator=operator, prior_trust=prior_trust, prior_weight=prior_weight, kappa=10)
    rng = np.random.default_rng(0)
    source, proposition = rng.integers(0, 6, 9000), rng.integers(0, 3000, 9000)
    said = {"source": source, "proposition": proposition, "answer": (source % 2) * 1.0}
    for scale in (None, (0, 1)):
        result = fuse(said, {"proposition": range(2000), "answer": [1] * 2000}, method, scale)
        assert np.isfinite(result.opinions["speculative_evidence"]).all()
        assert np.isfinite(result.propositions["low" if scale else "probability"]).all()


@pytest.mark.parametrize(
    "setting",
    [
        {"prior_trust": 1},
        {"prior_weight": 0},
        {"base_rate": "0.5"},
        {"delta_positive": 0.5},
        {"delta_negative": 0.4},
        {"kappa": math.nan},
        {"kappa": True},
        {"operator": ["sum"]},
    ],
)
def test_bad_settings_are_named(setting):
    with pytest.raises(InvalidInput) as caught:
        Tribe(**setting)
    assert [caught.value.field] == list(setting)
