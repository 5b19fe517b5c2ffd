"""What is stored follows the site's evidence as `fuse()` does."""

import time
from random import Random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tribe_trust import queries, services
from tribe_trust.common import jobs
from tribe_trust.common.db.bulk import as_columns
from tribe_trust.core import fuse

pytestmark = pytest.mark.django_db

DAY = 86_400
COLUMNS = ("source", "proposition", "answer", "time")
KINDS = {
    "rating": ({"scale": (1, 5)}, 5, 1),
    "vote": ({"kind": "vote"}, "yes", "no"),
    "choice": ({"answers": ["yes", "no"]}, "yes", "no"),
    "flag": ({"kind": "flag"}, "yes", "yes"),
}


def regulars(name="shop", kind="rating", **options):
    """Twenty regulars have liked most of fifteen things over three months."""
    settings, good, bad = KINDS[kind]
    topic, rng, now = services.create_topic(name, **settings, options=options), Random(0), time.time()
    rows = [
        (f"r{who}", f"p{what}", bad if rng.random() < 0.1 else good, now - rng.uniform(5, 90) * DAY)
        for who in range(20)
        for what in range(15)
        if rng.random() < 0.8
    ]
    services.record_opinions(topic, as_columns(COLUMNS, rows))
    return topic


@pytest.mark.parametrize("kind", KINDS)
def test_a_refit_stores_what_fuse_gives_on_the_evidence_as_it_was_given(kind, same_as):
    topic, rng = regulars(kind=kind, vouching_traits=["verified"]), Random(1)
    puppets = [f"n{n}" for n in range(12)]
    rows = [(who, what, KINDS[kind][2], time.time() - 60) for who in puppets for what in ("p0", "p1")]
    services.record_opinions(topic, as_columns(COLUMNS, rows))
    services.add_propositions(topic, ["p2"], author="writer")
    everyone = [*puppets, *(f"r{n}" for n in range(20)), "writer"]
    traits = as_columns(
        ("source", "proposition", "orders", "plan", "verified"),
        [(who, None, rng.choice([None, 0, 7]), rng.choice("ab"), who == "n9") for who in everyone]
        + [(who, "p0", None, None, True) for who in puppets[6:9]],
    )
    identifiers = {"source": [*puppets[:6], "writer", "r1"], "identifier": ["device:1"] * 6 + ["card:2"] * 2}
    services.record_traits(traits, topic)
    services.record_identifiers(identifiers)
    services.mark_fake("n0", "n1")
    services.mark_genuine("r0", "r2")
    services.revise()
    facts = queries.facts(topic)
    assert (sorted(facts["fake"]), sorted(facts["cleared"])) == (["n0", "n1"], ["r0", "r2"])
    same_as(topic)
    same_as(topic, fuse(**facts | {"traits": traits, "identifiers": identifiers}))
    without = fuse(**facts | {"traits": None, "identifiers": None})
    assert list(without.opinions["weight"]) != pytest.approx(fuse(**facts).opinions["weight"])


def test_a_fake_who_is_cleared_on_one_topic_stays_fake_on_the_others():
    for name in ("here", "there"):
        regulars(name)
    services.mark_fake("r0")
    services.clear("here", "r0")
    assert [queries.facts(name)["fake"] for name in ("here", "there")] == [[], ["r0"]]


@pytest.mark.parametrize("of", ["opinion", "account", "later"])
def test_a_vouching_trait_counts_before_any_refit(of):
    def weight_of_a_rush(name, verified):
        topic = regulars(name, vouching_traits=["verified"])
        services.revise(topic)
        buyers = [f"{name}{n}" for n in range(25)]
        with jobs.postponed():
            if of == "account":
                services.record_traits({"source": buyers, "verified": [verified] * 25})
            for buyer in buyers:
                services.cast(
                    topic, buyer, "p0", 1, traits={"verified": verified} if of == "opinion" else None
                )
            if of == "later":
                table = {"source": buyers, "proposition": ["p0"] * 25, "verified": [verified] * 25}
                services.record_traits(table, topic)
        said = queries.explain(topic, "p0").opinions
        return said["weight"][said["answer"] == 1].sum() / said["weight"].sum()

    assert weight_of_a_rush("heard", True) > weight_of_a_rush("held", False) + 0.1


def test_a_plain_vote_takes_no_more_statements_on_a_site_with_evidence():
    def statements(topic):
        services.revise()
        with CaptureQueriesContext(connection) as run:
            services.cast(topic, "r0", "p0", 3)
        return len(run)

    plain = statements(regulars("plain"))
    services.record_traits({"source": ["r0", "r1"], "verified": [True, False]})
    services.identify("r0", ["device:1"])
    assert statements(regulars("informed", vouching_traits=["verified"])) == plain


def two_topics():
    rng = Random(0)
    for name in ("here", "there"):
        services.create_topic(name, scale=(1, 5))
        rows = [(f"s{n}", f"p{rng.randrange(60)}", rng.randint(1, 5)) for n in range(200) for _ in range(8)]
        services.record_opinions(name, as_columns(COLUMNS[:3], rows))


def test_risk_is_lent_between_topics_as_fuse_takes_it(same_as):
    two_topics()
    services.revise()
    lent = queries.risks("there").values_list("source__key", "hits", "misses", "own_risk")
    facts, elsewhere = queries.facts("here"), as_columns(("source", "hits", "misses", "risk"), lent)
    same_as("here", fuse(**facts, elsewhere=elsewhere))
    assert fuse(**facts).sources["risk"] != pytest.approx(fuse(**facts, elsewhere=elsewhere).sources["risk"])


def test_random_marks_do_not_predict_themselves_by_way_of_another_topic():
    two_topics()
    entry = services.mark_fake(*(f"s{n}" for n in range(25)))
    services.mark_genuine(*(f"s{n}" for n in range(25, 50)))
    services.revise()
    report = queries.get_topic("here").fit.summary["risk"]
    assert (report["fake"], report["genuine"], report["influence"]) == (25, 25, 0)
    assert queries.risk("s0") == 1
    services.undo(entry)
    services.revise("here")
    assert queries.risk("s0", "here") < 0.3
