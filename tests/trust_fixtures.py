import numpy as np
import pytest

from tribe_trust import queries, services
from tribe_trust.common import jobs
from tribe_trust.common.db.transactions import write
from tribe_trust.core import fuse, model
from tribe_trust.queries.loading import load_whole
from tribe_trust.services.groups import write_groups


@pytest.fixture
def crowd():
    """Timed votes with repeats and withdrawals by 12 sources, a third of them liars, and some verdicts."""

    def make(answers=("a", "b", "c"), propositions=40, votes=500, seed=0):
        rng = np.random.default_rng(seed)
        truth = rng.integers(len(answers), size=propositions)
        source, proposition = rng.integers(12, size=votes), rng.integers(propositions, size=votes)
        wrong = (source < 4) | (rng.random(votes) < 0.15)
        said = np.array(answers, object)[(truth[proposition] + wrong) % len(answers)]
        said[rng.random(votes) < 0.05] = None
        opinions = {
            "source": [f"s{each}" for each in source],
            "proposition": [f"p{each}" for each in proposition],
            "answer": said.tolist(),
            "time": (1.7e9 + rng.permutation(votes) * 3600.0).tolist(),
        }
        settled = range(0, propositions, 4)
        verdicts = {
            "proposition": [f"p{each}" for each in settled],
            "answer": [answers[truth[each]] for each in settled],
            "time": [1.7e9 + votes * 2500.0] * len(settled),
        }
        return opinions, verdicts

    return make


@pytest.fixture
def same_as():
    """Asserts that a topic's stored scores are those of a `fuse()` result, by default on its stored facts."""

    def check(topic, expected=None):
        expected = expected or fuse(**queries.facts(topic))
        stored = {result.key: result for result in queries.results(topic)}
        table = expected.propositions
        assert set(stored) == set(table["proposition"])
        for row, key in enumerate(table["proposition"]):
            assert (stored[key].answer or None, stored[key].status) == (
                table["answer"][row],
                table["status"][row],
            )
            for name in (
                "uncertainty",
                *(("score", "low", "high") if "score" in table else ("probability",)),
            ):
                assert getattr(stored[key], name) == pytest.approx(table[name][row], abs=1e-6)
            for name in {"points", "common_ground", "hot", "smaller_camp", "forecast", "reopened"} & set(
                table
            ):
                assert getattr(stored[key], name) == pytest.approx(table[name][row], abs=1e-6)
        authors = {each.source.key: each for each in queries.reputations(topic)}
        assert set(authors) == set(expected.authors["source"])
        for name in expected.authors.keys() - {"source", "tier"}:
            found = [getattr(authors[key], name) for key in expected.authors["source"]]
            assert found == pytest.approx(expected.authors[name], abs=1e-6)
        tiers = [queries.tier(topic, key) for key in expected.authors["source"]]
        assert tiers == list(expected.authors.get("tier", tiers))
        if "risk" in expected.sources:
            risks = {each.source.key: each.risk for each in queries.risks(topic)}
            found = [risks[key] for key in expected.sources["source"]]
            assert found == pytest.approx(expected.sources["risk"], abs=1e-6)
        trust = {score.source.key: score.trust for score in queries.source_scores(topic)}
        assert trust == pytest.approx(
            dict(zip(expected.sources["source"], expected.sources["trust"], strict=True)), abs=1e-6
        )

    return check


@pytest.fixture
def drain():
    def run():
        jobs.drain()
        assert queries.health()["failures"] == []

    return run


@pytest.fixture
def find(db):
    """`find(("ring", [0, 1]), ("swing", [], [2]))` stores a refit's findings, and gives the current ones.

    The numbers stand for the sources s0 to s19 and the propositions p0 to p2 of the topic "found".
    """
    topic = services.create_topic("found", scale=(1, 5))
    for source in range(20):
        table = {"source": [f"s{source}"] * 3, "proposition": ["p0", "p1", "p2"], "answer": [4, 3, 5]}
        services.record_opinions(topic, table)

    def group(kind, sources, propositions=()):
        return model.Group(
            kind=kind,
            sources=np.array(sources, int),
            propositions=np.array(propositions, int),
            strength=5,
            evidence={"opinions": 9},
        )

    def store(*found):
        groups = [each if isinstance(each, model.Group) else group(*each) for each in found]
        loaded = load_whole(topic, lambda opinions: None)
        with write():
            write_groups(topic, loaded, groups)
        return list(topic.groups.current().order_by("id"))

    return store
