"""What a write does itself, what it leaves to the worker, and what the worker then writes."""

import time
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from celery import current_app
from django.contrib.auth.models import User
from django.core import checks
from django.db import connection
from django.db.models import Sum
from django.test import TestCase, override_settings
from django.test.utils import CaptureQueriesContext

from consuasor_advice import queries as advice_queries
from consuasor_advice import services as advice
from tribe_trust import queries, services, signals
from tribe_trust.common import jobs
from tribe_trust.common.jobs.waking import waker
from tribe_trust.models import Change, Fit, Mark, Opinion, PastOpinion, Result, Source, SourceScore, Verdict
from tribe_trust.queries import overview
from tribe_trust.services.personal import erase_deleted_user

pytestmark = pytest.mark.django_db


@pytest.fixture
def topic(crowd):
    opinions, verdicts = crowd()
    services.create_topic("t")
    services.record_opinions("t", opinions)
    services.record_verdicts("t", verdicts)
    services.revise()
    return queries.get_topic("t")


def statements(action):
    with CaptureQueriesContext(connection) as made:
        action()
    # The test's own transaction turns BEGIN into a savepoint, which counts the same.
    return len(made)


def test_a_vote_with_its_result_takes_at_most_fifteen_statements(topic):
    before = queries.result("t", "p1").opinions
    for key, answer in (("p1", "a"), ("p1", "b"), ("new", "a")):
        assert statements(lambda key=key, answer=answer: services.cast("t", "voter", key, answer)) <= 15
    assert (queries.result("t", "p1").opinions, queries.result("t", "new").answer) == (before + 1, "a")
    assert not Mark.objects.exists()


def test_a_ban_across_many_topics_only_marks_them(drain):
    for number in range(12):
        services.create_topic(f"t{number}", answers=["a", "b"])
        services.cast(f"t{number}", "s", "p", "a")
    drain()
    assert statements(lambda: services.ban("s")) <= 22
    assert queries.with_staleness(Result.objects.all()).filter(stale=True).count() == 12
    drain()
    assert not Result.objects.filter(opinions__gt=0).exists()


def test_a_fault_in_the_method_does_not_lose_the_vote(topic, monkeypatch, drain):
    before = queries.result("t", "p1").opinions
    with monkeypatch.context() as patch:
        patch.setattr("tribe_trust.queries.fitted.Fitted.conclude", lambda self: 1 / 0)
        services.cast("t", "voter", "p1", "a")
    Mark.objects.update(due=0)
    drain()
    assert queries.result("t", "p1").opinions == before + 1


def test_a_refit_writes_only_the_rows_that_moved(crowd, drain):
    services.create_topic("t")
    services.record_opinions("t", crowd(propositions=600, votes=5000)[0])
    services.add_propositions("t", [f"open{n}" for n in range(1000)])
    drain()

    def writes():
        return Result.objects.aggregate(all=Sum("revision"))["all"]

    before = writes()
    services.request_refit("t")
    drain()
    assert writes() == before
    services.cast("t", "newcomer", "p1", "a")
    services.request_refit("t")
    drain()
    assert writes() - before < 160


def test_totals_never_lag(topic, drain):
    def check():
        totals = overview.totals(overview.topics_with_attention())[topic.pk]
        stated = Opinion.objects.stated()
        assert (totals.opinions, totals.sources) == (
            stated.count(),
            stated.values("source").distinct().count(),
        )
        statuses = list(Result.objects.values_list("status", flat=True))
        assert +totals.statuses == {status: statuses.count(status) for status in statuses}

    for action in (
        lambda: services.cast("t", "voter", "p1", "a"),
        lambda: services.cast("t", "voter", "new", "a"),
        lambda: services.withdraw("t", "voter", "p1"),
        lambda: services.settle("t", "p1", "b"),
        lambda: services.revise("t", progress=lambda _: services.cast("t", "voter", "p2", "a")),
        drain,
    ):
        action()
        check()


@pytest.mark.parametrize("loss", ["missing", "older"])
def test_a_fit_that_is_missing_or_from_an_older_version_is_made_again(
    topic, loss, same_as, drain, admin_client
):
    if loss == "missing":
        for model in (Fit, Result, SourceScore):
            model.objects.all().delete()
    else:
        Fit.objects.update(signature={"format": 0}, state=b"of another form")
        SourceScore.objects.update(state=b"?")
    assert admin_client.get(f"/admin/tribe_trust/dashboard/{topic.pk}/change/").status_code == 200
    jobs.schedule()
    drain()
    same_as("t")
    Fit.objects.all().delete()
    services.cast("t", "voter", "p1", "a")
    services.revise()
    same_as("t")


def test_a_clock_that_was_ahead_holds_nothing_back(topic, monkeypatch, drain, same_as):
    later = time.time() + 7200
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: later)
        services.cast("t", "voter", "p1", "a")
        services.settle("t", "p2", "a")
        services.revise()
        services.request_refit("t")
    version = Fit.objects.get().version
    row = {"source": ["voter"], "proposition": ["p1"], "answer": ["b"], "time": [time.time()]}
    services.record_opinions("t", row)
    services.record_verdicts("t", row | {"proposition": ["p2"]})
    drain()
    assert Fit.objects.get().version > version
    assert (
        Opinion.objects.get(source__key="voter").answer
        == Verdict.objects.get(proposition__key="p2").answer
        == "b"
    )
    same_as("t")


def test_a_vote_dated_tomorrow_yields_to_its_correction():
    services.create_topic("t", answers=["a", "b"])
    soon = datetime.now(UTC) + timedelta(hours=20)
    for _ in range(2):
        services.cast("t", "s", "p", "a", time=soon)
    assert not PastOpinion.objects.exists()
    services.cast("t", "s", "p", "b", time=datetime.now(UTC))
    assert queries.result("t", "p").answer == "b"


@pytest.mark.parametrize(
    "column",
    [
        list,
        tuple,
        pd.Series,
        lambda times: np.array(times, "datetime64[ns]"),
        lambda times: [str(times[0]), ""],
    ],
)
def test_a_naive_time_is_in_the_sites_zone_in_any_container(settings, column):
    settings.TIME_ZONE = "Asia/Tokyo"
    services.create_topic("t")
    table = {"source": ["a", "b"], "proposition": ["p", "p"], "answer": ["x", "x"]}
    table["time"] = column([datetime(2024, 1, 1, 9), None])
    services.record_opinions("t", pd.DataFrame(table) if column is pd.Series else table)
    assert [each.time for each in Opinion.objects.order_by("source__key")] == [
        datetime(2024, 1, 1, tzinfo=UTC),
        None,
    ]


def test_deleting_a_copy_of_a_user_in_another_database_erases_nobody(monkeypatch):
    monkeypatch.setattr("django.db.transaction.on_commit", lambda callback, using: callback())
    user = User.objects.create(username="u")
    with jobs.postponed():
        services.ban(user)
    erase_deleted_user(User(pk=user.pk), using="archive")
    assert Source.objects.get().banned


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("worker", ["inline", "celery", "cron"])
def test_undoing_a_rings_ban_announces_no_answer_that_was_never_true(worker, settings, monkeypatch):
    rng, rows = np.random.default_rng(0), []
    for key in range(60):
        truth, lie = rng.permutation(["yes", "no"])
        rows += [(f"honest{n}", key, truth if rng.random() < 0.9 else lie) for n in rng.choice(20, 6, False)]
        rows += [(f"ring{n}", key, lie) for n in range(9)]
        rows += [("truth", key, truth)] * (key < 12)
    table = pd.DataFrame(rows, columns=["source", "proposition", "answer"])
    services.create_topic("t", answers=["yes", "no"])
    with jobs.postponed():
        services.record_opinions("t", table[table.source != "truth"])
        services.record_verdicts("t", table[table.source == "truth"])
    services.revise()
    published = []
    monkeypatch.setattr(waker, "wake", published.append)
    monkeypatch.setitem(current_app.conf, "task_always_eager", True)
    settings.TRIBE_TRUST = {"WORKER": worker}
    answers, heard = dict(Result.objects.values_list("key", "answer")), []

    def listen(proposition, **details):
        heard.append(proposition)

    def trusted():
        if worker == "cron":
            jobs.drain()
        assert not Mark.objects.exists()
        return set(Result.objects.values_list("opinions", flat=True))

    signals.answer_changed.connect(listen)
    entry = services.ban(*(f"ring{n}" for n in range(9)))
    assert trusted() == {6}
    banned = dict(Result.objects.values_list("key", "answer"))
    differing = sorted(key for key in answers if answers[key] != banned[key])
    heard.clear()
    services.undo(entry)
    assert trusted() == {15}
    assert dict(Result.objects.values_list("key", "answer")) == answers
    assert sorted(heard) == differing
    assert len(differing) < 5
    assert overview.topics_with_attention().get().flips == 0
    assert not published


def test_an_answer_that_came_back_does_not_count_as_changed():
    services.create_topic("t", answers=["a", "b"])
    services.cast("t", "s", "p", "a")
    entry = services.settle("t", "p", "b")
    assert overview.topics_with_attention().get().flips == 1
    services.undo(entry)
    assert overview.topics_with_attention().get().flips == 0


def test_whatever_is_behind_says_so(topic, admin_client, drain):
    def notices():
        pages = ("dashboard/", f"dashboard/{topic.pk}/change/", "proposition/", "source/", "group/")
        said = [
            b"may be behind" in admin_client.get(f"/admin/tribe_trust/{page}", follow=True).content
            for page in pages
        ]
        download = admin_client.get(f"/admin/tribe_trust/topic/files/?download=propositions&of={topic.pk}")
        said.append("still-updating" in download["Content-Disposition"])
        replies = (
            admin_client.get(f"/api/trust/v1/topics/t/{path}/") for path in ("results", "sources", "groups")
        )
        return {*said, *("Scores-Stale" in reply for reply in replies)}

    services.ban("s0")
    assert notices() == {True}
    drain()
    assert notices() == {False}


def test_the_settings_check_says_to_remove_shard_opinions(settings):
    settings.TRIBE_TRUST = {"SHARD_OPINIONS": 1000}
    assert any("SHARD_OPINIONS is no longer used; remove it" in each.msg for each in checks.run_checks())


class HostTests(TestCase):
    def test_the_readme_example_needs_no_setting(self):
        services.create_topic("spam", answers=["yes", "no"])
        services.cast("spam", "member-1", "post-1", "yes")
        assert queries.result("spam", "post-1").answer == "yes"

    @override_settings(TRIBE_TRUST={"WORKER": "eager"})
    def test_the_eager_worker_does_everything_before_the_call_returns(self):
        heard = []

        def listen(source, **details):
            heard.append(source)

        signals.trust_changed.connect(listen)
        services.create_topic("spam", answers=["yes", "no"])
        services.cast("spam", "member-1", "post-1", "yes")
        services.settle("spam", "post-1", "no")
        assert queries.source_scores("spam").get().misses > 0.9
        assert "member-1" in heard
        advice.save_domain("shop")
        advice.advise("shop", adviser="a", advisee="b", goal="g", plan="p")
        assert advice_queries.funnel("shop").advised == 1
        assert Mark.objects.count() == Change.objects.count() == 0
