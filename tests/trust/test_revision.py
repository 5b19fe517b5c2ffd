"""Whichever way the scores get stored, they are what `fuse()` gives."""

import pytest

from tribe_trust import queries, services, signals
from tribe_trust.common import jobs
from tribe_trust.common.jobs.queue import JOBS, work
from tribe_trust.core import fuse
from tribe_trust.jobs import PROPOSITION
from tribe_trust.models import Fit, Mark, Result, TrustSnapshot

pytestmark = pytest.mark.django_db

SHAPES = {
    "choice": (("a", "b", "c"), None),
    "yes-no": (("yes", "no"), None),
    "scale": ((1, 2.5, 4, 5), (1, 5)),
}


@pytest.fixture(
    params=[(method, shape) for method in ("adaptive", "tribe") for shape in SHAPES], ids="-".join
)
def expected(request, crowd):
    method, shape = request.param
    answers, scale = SHAPES[shape]
    opinions, verdicts = crowd(answers)
    if shape == "yes-no":
        counted = [row % 3 == 0 for row in range(len(opinions["source"]))]
        opinions["answer"] = [
            None if each else answer for each, answer in zip(counted, opinions["answer"], strict=True)
        ]
        opinions["positive"] = [row % 7 if each else None for row, each in enumerate(counted)]
        opinions["negative"] = [row % 5 if each else None for row, each in enumerate(counted)]
    services.create_topic("t", method=method, scale=scale)
    for start in range(0, 500, 170):
        services.record_opinions("t", {name: cells[start : start + 170] for name, cells in opinions.items()})
    services.record_verdicts("t", verdicts)
    return fuse(opinions, verdicts, method, scale)


def test_revise_stores_what_fuse_gives_and_clears_the_backlog(expected, same_as):
    services.revise()
    same_as("t", expected)
    same_as("t")
    assert not Mark.objects.exists()


def test_a_topic_read_in_parts_gives_the_same(expected, same_as, monkeypatch, drain):
    monkeypatch.setattr("tribe_trust.queries.loading.READ_ROWS", 20)
    monkeypatch.setattr("tribe_trust.services.publishing.STEP_ROWS", 7)
    drain()
    same_as("t", expected)


def test_live_revision_from_stored_trust_gives_the_same(expected, same_as):
    services.revise()
    jobs.mark(PROPOSITION, list(Result.objects.values_list("pk", flat=True)))
    Result.objects.update(answer="", uncertainty=-1)
    for pk in Result.objects.values_list("pk", flat=True):
        work(JOBS[PROPOSITION], [pk])
    same_as("t", expected)


def test_opinion_weights_are_those_of_fuse(expected):
    services.revise()
    parts = list(queries.opinion_weights("t"))
    table = {name: [cell for part in parts for cell in part[name]] for name in parts[0]}

    def weights(table):
        return dict(
            zip(zip(table["source"], table["proposition"], strict=True), table["weight"], strict=True)
        )

    assert weights(table) == pytest.approx(weights(expected.opinions), abs=1e-6)
    explained = queries.explain("t", "p1").opinions
    assert sum(explained["weight"]) == pytest.approx(
        sum(w for (_, key), w in weights(table).items() if key == "p1")
    )


def test_a_vote_during_a_refit_is_not_overwritten(crowd, drain):
    services.create_topic("t")
    services.record_opinions("t", crowd()[0])
    services.revise()
    before = queries.result("t", "p1").opinions

    def vote_meanwhile(opinions_read):
        services.cast("t", "late", "p1", "a")

    services.revise("t", progress=vote_meanwhile)
    drain()
    assert queries.result("t", "p1").opinions == before + 1


def test_a_change_of_method_during_a_refit_is_not_lost(crowd, drain, same_as):
    services.create_topic("t")
    services.record_opinions("t", crowd()[0])
    change = {"method": "tribe", "options": {"operator": "averaging"}}
    services.revise("t", progress=lambda opinions_read: services.configure_topic("t", **change))
    drain()
    same_as("t")


def test_revising_all_topics_does_not_depend_on_their_order(crowd):
    opinions, verdicts = crowd()
    services.create_topic("a-new")
    services.create_topic("b-old")
    services.record_opinions("b-old", opinions)
    services.record_verdicts("b-old", verdicts)
    services.cast("a-new", "s0", "q", "x")
    services.cast("a-new", "s9", "q", "y")
    services.revise()
    assert queries.result("a-new", "q").answer == "y"


def test_an_empty_topic_revises_to_nothing():
    services.create_topic("t")
    (fit,) = services.revise()
    assert (fit.propositions, fit.opinions, fit.sources) == (0, 0, 0)


@pytest.mark.django_db(transaction=True)
def test_without_workers_votes_get_results_and_trust_is_learned():
    heard = []

    def listen(signal, sender, **details):
        heard.append(details)

    signals.answer_changed.connect(listen)
    services.create_topic("t", answers=["yes", "no"])
    services.cast("t", "a", "p", "yes")
    assert queries.result("t", "p").answer == "yes"
    services.settle("t", "p", "no")
    result = queries.with_staleness(queries.results("t")).get()
    assert (result.answer, result.status, result.previous_answer, result.stale) == (
        "no",
        "settled",
        "yes",
        False,
    )
    assert queries.source_scores("t").get().misses == pytest.approx(1, abs=1e-3)
    assert [(each["old"], each["new"]) for each in heard] == [(None, "yes"), ("yes", "no")]
    assert TrustSnapshot.objects.count() == 1


def test_a_trickle_of_votes_is_learned_from_once_the_interval_has_passed(crowd, settings, drain):
    services.create_topic("t")
    services.record_opinions("t", crowd()[0])
    services.revise()
    services.cast("t", "new", "p1", "a")
    drain()
    assert Fit.objects.get().version == 1
    settings.TRIBE_TRUST = {"REFIT_SECONDS": 0}
    jobs.schedule()
    drain()
    assert queries.source_scores("t", ["new"]).exists()
