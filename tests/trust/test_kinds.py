"""Votes, flags, authors and tiers, as they are stored."""

import csv
import io

import pytest
from django.contrib.auth.models import AnonymousUser
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.core.forum import DAY, END
from tribe_trust import queries, services, signals
from tribe_trust.exceptions import InvalidInput
from tribe_trust.exchange.facts import export_facts, import_facts
from tribe_trust.exchange.results import export_results
from tribe_trust.models import Fit, Mark, Opinion, Proposition, Source, Tier

pytestmark = pytest.mark.django_db

KINDS = {
    "choice": ({}, ("yes", "no")),
    "rating": ({"scale": (1, 5)}, (1, 5)),
    "vote": ({"kind": "vote"}, ("yes", "no")),
    "flag": ({"kind": "flag", "wrongly_hidden": 0.2}, ("yes", "no")),
}


@pytest.fixture(params=KINDS)
def answers(request, crowd):
    """Those of topic "t". Some of its authors vote too, and some of its propositions have none."""
    settings, answers = KINDS[request.param]
    opinions, verdicts = crowd(answers)
    services.create_topic("t", **settings)
    services.record_opinions("t", opinions)
    services.record_verdicts("t", verdicts)
    written = {f"p{number}": ("s1", "s7", "writer", None)[number % 4] for number in range(1, 40)}
    services.record_authors("t", {"proposition": list(written), "source": list(written.values())})
    services.revise()
    return answers


@pytest.fixture
def hear(settings):
    """`hear(signal)` gives the list that collects what it sends."""
    settings.TRIBE_TRUST, receivers = {"WORKER": "eager"}, []

    def listen(signal):
        heard = []
        receivers.append((signal, lambda signal, sender, **details: heard.append(details)))
        signal.connect(receivers[-1][1])
        return heard

    yield listen
    for signal, receiver in receivers:
        signal.disconnect(receiver)


def table(rows):
    return dict(
        zip(("source", "proposition", "answer", "time"), map(list, zip(*rows, strict=True)), strict=False)
    )


def test_revise_stores_what_fuse_gives(answers, same_as):
    same_as("t")
    services.cast("t", "late", "p2", answers[0])
    services.record_authors("t", {"proposition": ["p4", "p8", "p2"], "source": [None, "other", "s7"]})
    services.ban("s3")
    services.revise()
    same_as("t")
    assert Fit.objects.get().sources == 13


def test_a_vote_takes_fifteen_statements_and_two_more_with_an_author(answers):
    for key, most in (("p3", 15), ("p2", 17), ("new", 15)):
        for voter in range(7):
            for answer in (*answers, answers[1]):
                with CaptureQueriesContext(connection) as made:
                    services.cast("t", f"voter{voter}", key, answer)
                assert len(made) <= most
    assert not Mark.objects.exists()


def test_an_export_restores_the_kind_and_the_authors(answers, same_as):
    before, text = queries.facts("t"), "".join(export_facts("t"))
    hiding = queries.get_topic("t").wrongly_hidden
    services.delete_topic("t")
    Source.objects.all().delete()
    import_facts(io.BytesIO(text.encode()))
    after = queries.facts("t")
    assert (after["kind"], queries.get_topic("t").wrongly_hidden) == (before["kind"], hiding)
    assert set(zip(*after["authors"].values(), strict=True)) == set(
        zip(*before["authors"].values(), strict=True)
    )


def test_an_erased_author_leaves_their_propositions(answers, drain):
    held = services.export_person("writer")
    assert len(held["authored"]) == 10
    assert held["reputation"][0]["score"] == queries.reputation("t", "writer").score
    services.erase_person("writer")
    drain()
    assert queries.reputation("t", "writer") is None
    assert (Proposition.objects.count(), queries.result("t", "p2").weight) == (40, None)


@pytest.mark.parametrize(("answer", "sign"), [("yes", 1), ("no", -1)])
def test_a_vote_moves_karma_at_once_and_one_voter_only_so_far(answer, sign):
    services.create_topic("t", kind="vote")
    services.add_propositions("t", range(20), author="writer")
    services.cast("t", "fan", 0, answer)
    assert queries.reputation("t", "writer").points == sign
    for post in range(1, 20):
        services.cast("t", "fan", post, answer)
    services.cast("t", "other", 0, answer)
    assert queries.reputation("t", "writer").points == pytest.approx(4 * sign)
    services.withdraw("t", "other", 0)
    assert queries.reputation("t", "writer").points == pytest.approx(3 * sign)


def test_a_kind_changes_without_losing_a_fact(crowd, same_as):
    opinions, verdicts = crowd(("yes", "no"))
    services.create_topic("t")
    services.record_opinions("t", opinions)
    services.record_verdicts("t", verdicts)
    before = queries.facts("t")
    for kind in ("vote", "flag", "choice"):
        assert services.configure_topic("t", kind=kind).secret
        services.revise()
        same_as("t")
        assert queries.facts("t") == before | {"kind": kind}
        assert (queries.result("t", "p1").points is None) == (kind != "vote")
        assert queries.results("t").filter(hidden=True).exists() == (kind == "flag")


@pytest.mark.parametrize(
    ("start", "said", "change", "field"),
    [
        ({"scale": (1, 5)}, 3, {"kind": "vote"}, "answers"),
        ({}, "up", {"kind": "vote"}, "answers"),
        ({"method": "tribe"}, "yes", {"kind": "flag"}, "method"),
        ({"kind": "vote"}, "yes", {"wrongly_hidden": 0.1}, "wrongly_hidden"),
        ({"kind": "flag"}, "yes", {"wrongly_hidden": 5}, "wrongly_hidden"),
        ({"kind": "flag"}, "yes", {"wrongly_hidden": float("nan")}, "wrongly_hidden"),
    ],
)
def test_settings_that_do_not_fit_are_refused(start, said, change, field):
    services.create_topic("t", **start)
    services.cast("t", "a", "p", said)
    with pytest.raises(InvalidInput) as refusal:
        services.configure_topic("t", **change)
    assert (refusal.value.field, Opinion.objects.stated().count()) == (field, 1)


@pytest.fixture
def reports():
    """Reporters r0 to r2 are always upheld, and the others never."""
    services.create_topic("t", kind="flag", wrongly_hidden=0.2)
    rows = [
        (f"r{(case + 2 * each) % 3}", f"bad{case}", "yes")
        for case in range(30)
        for each in range(1 + case % 2)
    ]
    rows += [(f"crank{case % 5}", f"fine{case}", "yes") for case in range(30)]
    cases = sorted({row[1] for row in rows})
    services.record_opinions("t", table(rows))
    services.record_verdicts("t", {"proposition": cases, "answer": ["bad" in case for case in cases]})
    services.revise()


def test_a_case_is_hidden_when_it_passes_and_shown_when_it_falls_back(reports, hear):
    heard, states = hear(signals.hidden_changed), []
    for act in (
        lambda: services.cast("t", "r0", "p", "yes"),
        lambda: services.cast("t", "r1", "p", "yes"),
        lambda: services.withdraw("t", "r1", "p"),
        lambda: services.settle("t", "p", "yes"),
        lambda: services.cast("t", "r2", "p", "yes"),
        lambda: services.settle("t", "p", "no"),
    ):
        act()
        states.append(queries.result("t", "p").hidden)
    assert states == [False, True, False, True, True, False]
    assert [(each["proposition"], each["new"]) for each in heard] == [("p", True), ("p", False)] * 2


def test_a_reopened_case_closes_again_however_often(reports, same_as):
    services.cast("t", "r0", "p", "yes")
    services.settle("t", "p", "no")
    for reporter in ("r1", "r0", "r0"):
        assert services.settle("t", "p", "no") is None
        services.cast("t", reporter, "p", "yes")
        assert queries.result("t", "p").reopened
        entry = services.settle("t", "p", "no")
        services.revise()
        assert (queries.result("t", "p").status, queries.result("t", "p").reopened) == ("settled", False)
    same_as("t")
    services.undo(entry)
    assert queries.result("t", "p").reopened


def test_a_tier_takes_time_and_follows_standing_at_once(hear):
    heard = hear(signals.tier_changed)
    rows = [
        (f"m{who}", f"p{day}", "yes", END - 3 * day * DAY)
        for day in range(100)
        for who in range(12)
        if (who * 7 + day * day) % 5 < 3
    ]
    services.create_topic("t", kind="vote")
    services.record_opinions("t", table(rows + [("rush", f"p{day}", "yes", END + day) for day in range(30)]))
    services.revise()
    veteran = heard[-1]["source"]
    assert queries.tier("t", veteran) == heard[-1]["new"] > Tier.NEW
    assert {queries.tier("t", each) for each in ("rush", "stranger", AnonymousUser())} == {Tier.NEW}
    services.ban(veteran)
    services.vouch("stranger")
    assert (queries.tier("t", veteran), queries.tier("t", "stranger")) == (Tier.NEW, Tier.PROVEN)


def test_files_bring_a_kind_and_authors(tmp_path):
    (tmp_path / "votes.csv").write_text("source,proposition,answer\na,p,yes\nb,p,yes\na,q,no\n")
    (tmp_path / "posts.csv").write_text("proposition,writer\np,kim\nq,lou\nr,\n")
    call_command("trust_import", tmp_path / "votes.csv", "--topic=t", "--kind=vote", verbosity=0)
    call_command(
        "trust_import",
        tmp_path / "posts.csv",
        "--topic=t",
        "--authors",
        "--column=source=writer",
        verbosity=0,
    )
    services.revise()
    karma = {
        row["source"]: float(row["points"])
        for row in csv.DictReader("".join(export_results("authors", "t")).splitlines())
    }
    assert karma == {"kim": 2, "lou": -1}


def test_a_backtest_tries_another_kind(crowd):
    services.create_topic("t")
    services.record_opinions("t", crowd(("yes", "no"))[0])
    call_command(
        "trust_backtest", "--topic=t", "--kind=vote", "--rounds=2", stdout=(printed := io.StringIO())
    )
    assert "later votes" in printed.getvalue()
    assert queries.get_topic("t").kind == "choice"
