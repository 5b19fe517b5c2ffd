"""Whatever a member asks, two sites that differ only in a few people's votes must answer alike."""

import pytest

from tribe_trust import queries, services
from tribe_trust.api.v1.results import ORDERS
from tribe_trust.common import jobs
from tribe_trust.models import Status

PROBES = [
    {},
    {"proposition": "secret"},
    {"answer": "yes"},
    {"answer": "no"},
    {"min_score": 0.5},
    {"max_score": 0.5},
    {"min_probability": 0.55},
    {"max_uncertainty": 1},
    {"min_opinions": 1},
    *({"status": status} for status in Status.values),
    *({"order": sign + order, "limit": 1} for order in ORDERS for sign in ("", "-")),
]


def observe(member, topic):
    seen = [member.walk(f"topics/{topic}/results/", **probe) for probe in PROBES]
    seen = [[row if row["proposition"] == "secret" else row["proposition"] for row in rows] for rows in seen]
    return [seen, *(member.read(f"topics/{topic}/{part}/secret/") for part in ("results", "explanations"))]


@pytest.mark.parametrize("method", ["adaptive", "tribe"])
def test_a_few_votes_leave_no_trace(member, votes, method):
    worlds = {"none": [], "yes": ["yes"], "no": ["no"] * 4, "split": ["yes", "no"]}
    for name, secret in worlds.items():
        services.create_topic(name, answers=["yes", "no"], method=method)
        services.add_propositions(name, ["secret"])
        votes(name, secret=secret, busy=["yes"] * 8)
    first, *others = (observe(member, name) for name in worlds)
    assert first[1]["withheld"]
    assert all(other == first for other in others)


def test_enough_voters_or_a_verdict_show_the_result(spam, member, votes):
    votes("spam", four=["yes"] * 4, five=["yes"] * 5)
    services.settle(spam, "quiet", "no")
    jobs.drain()
    answers = {row["proposition"]: row["answer"] for row in member.walk("topics/spam/results/")}
    assert (answers["four"], answers["five"], answers["quiet"]) == (None, "yes", "no")
    assert member.read("topics/spam/explanations/quiet/")["discounts"] == []


def test_strangers_are_held_to_the_same_rule(spam, stranger):
    services.configure_topic(spam, public=True)
    assert stranger.read("topics/spam/results/quiet/")["withheld"]


@pytest.mark.parametrize(
    "leave", [services.ban, services.erase_person, lambda key: services.withdraw("spam", key, "clean")]
)
def test_voters_who_no_longer_count_give_no_cover(spam, member, leave):
    assert not member.read("topics/spam/results/clean/")["withheld"]
    leave("voter0")
    leave("voter1")
    assert member.read("topics/spam/explanations/clean/")["distribution"] == {}
    jobs.drain()
    assert member.read("topics/spam/results/clean/")["withheld"]


def test_votes_not_yet_counted_give_no_cover(spam, member, settings):
    settings.TRIBE_TRUST = {"WORKER": "cron"}
    for number in range(5):
        services.cast(spam, f"late{number}", "quiet", "no")
    assert member.read("topics/spam/results/quiet/")["withheld"]


def test_a_verdict_taken_back_does_not_uncover_the_votes(spam, member):
    services.settle(spam, "quiet", "no")
    jobs.drain()
    services.unsettle(spam, "quiet")
    assert member.read("topics/spam/explanations/quiet/")["distribution"] == {}


def test_an_explanation_singles_no_one_out(spam, member, caller):
    services.ban("voter7")
    jobs.drain()
    reasons = lambda who: {  # noqa: E731
        row["reason"]: row["opinions"] for row in who.read("topics/spam/explanations/busy/")["discounts"]
    }
    assert reasons(caller("view_opinion"))["banned"] == 1
    assert all(count >= 5 for count in reasons(member).values())
    assert b"voter" not in member.get("topics/spam/explanations/busy/").content


def test_my_own_trust_does_not_say_who_agreed_with_me(spam, caller):
    records = []
    for answer in ("yes", "no"):
        member = caller()
        member.put("topics/spam/my-opinions/quiet/", {"answer": answer})
        services.revise()
        data = member.read("me/data/")
        records.append([member.walk("me/trust/"), data["trust"], data["trust_history"]])
    assert records[0] == records[1]


def test_my_own_trust_is_rounded(spam, member, votes):
    votes("spam", **{f"p{number}": ["yes"] * 3 for number in range(5)})
    for number in range(5):
        member.put(f"topics/spam/my-opinions/p{number}/", {"answer": "yes"})
    services.revise()
    exact = queries.source_scores(spam, [member.user]).get().trust
    assert (
        member.walk("me/trust/")[0]["trust"]
        == member.read("me/data/")["trust"][0]["trust"]
        == round(exact, 1)
    )


def test_those_who_may_see_votes_see_every_result(spam, caller, member, settings):
    assert caller("view_opinion").read("topics/spam/results/quiet/")["answer"] == "yes"
    settings.TRIBE_TRUST = {"MIN_VOTERS": 0}
    assert member.read("topics/spam/results/quiet/")["answer"] == "yes"
