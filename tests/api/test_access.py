"""The host's say on what a caller may see or vote on. Built-in models stand in for the host's objects."""

import sys
import uuid
from types import SimpleNamespace

import pytest
from django.contrib.auth.models import Group
from django.contrib.sessions.models import Session
from django.core.exceptions import ImproperlyConfigured
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from tribe_trust import services
from tribe_trust.models import AuditEntry, Proposition

ID = uuid.UUID("0a1b2c3d-0000-4000-8000-00000000abcd")
KEYS = ["7", "8", "007", "7x", "7\n", "9" * 30, "slug", str(ID), ID.hex, str(ID).upper()]


@pytest.fixture
def access(settings, monkeypatch):
    def use(function):
        monkeypatch.setitem(sys.modules, "host_rules", SimpleNamespace(access=function, __spec__=None))
        settings.TRIBE_TRUST = {"ACCESS": "host_rules.access"}

    return use


@pytest.fixture
def objects(spam, votes):
    Group.objects.bulk_create([Group(pk=7, name="slug"), Group(pk=8, name="hidden")])
    Session.objects.create(session_key="slug", expire_date=timezone.now())
    AuditEntry.objects.create(batch=ID, action="ban")
    votes("spam", **dict.fromkeys(KEYS, ("yes",) * 5))


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (lambda: Group.objects.exclude(name="hidden"), ["7"]),
        (lambda: Group.objects.values_list("name", flat=True), ["slug"]),
        (lambda: Group.objects.order_by("pk")[1:], ["8"]),
        (lambda: Group.objects.filter(pk=7).union(Group.objects.filter(pk=8)), ["7", "8"]),
        (lambda: Group.objects.none(), []),
        (lambda: Session.objects.all(), ["slug"]),
        (lambda: AuditEntry.objects.values("batch"), [str(ID)]),
        (lambda: Proposition.objects.filter(key="007"), ["007"]),
        (lambda: {8, ID}, [str(ID), "8"]),
        (lambda: [Group(pk=7)], ["7"]),
        (lambda: False, []),
    ],
)
def test_lists_hold_only_what_the_host_allows(objects, member, access, answer, expected):
    access(lambda user, topic, action: answer())
    assert member.keys("topics/spam/results/", limit=1) == expected


def test_a_hidden_proposition_looks_like_a_missing_one(spam, boss, access):
    services.settle(spam, "busy", "yes")
    paths = [f"topics/spam/{part}/busy/" for part in ("results", "explanations", "weights")]

    def replies():
        vote = "topics/spam/my-opinions/busy/"
        sent = [*map(boss.get, paths), boss.put(vote, {"answer": "no"}), boss.delete(vote)]
        lists = [
            boss.keys(f"topics/spam/{part}/", proposition="busy")
            for part in ("results", "opinions", "verdicts")
        ]
        return [(each.status_code, each.json()) for each in sent], lists

    access(lambda user, topic, action: ["clean"])
    hidden = replies()
    services.delete_propositions(Proposition.objects.filter(key="busy"))
    access(lambda user, topic, action: True)
    assert hidden == replies()
    assert {status for status, _ in hidden[0]} == {404}


def test_seeing_and_voting_are_asked_apart(spam, member, stranger, access):
    asked = set()

    def rule(user, topic, action):
        asked.add((user, topic, action))
        return True if action == "view" else ["clean"]

    access(rule)
    services.configure_topic(spam, public=True)
    assert stranger.read("topics/spam/results/busy/")["answer"] == "yes"
    assert member.put("topics/spam/my-opinions/clean/", {"answer": "no"}).status_code == 200
    assert member.put("topics/spam/my-opinions/busy/", {"answer": "no"}).status_code == 403
    assert member.delete("topics/spam/my-opinions/busy/").status_code == 403
    assert asked == {(None, "spam", "view"), (member.user, "spam", "view"), (member.user, "spam", "vote")}


@pytest.mark.parametrize("answer", [None, "busy", 1])
def test_a_rule_that_gives_no_clear_answer_opens_nothing(spam, member, access, answer):
    access(lambda user, topic, action: answer)
    with pytest.raises(ImproperlyConfigured, match="must return"):
        member.get("topics/spam/results/")


def test_every_list_takes_a_constant_number_of_queries(spam, boss, member, votes, access):
    keys = [str(number) for number in range(100, 130)]
    Group.objects.bulk_create(Group(pk=key, name=key) for key in keys)
    votes("spam", **dict.fromkeys(keys, ("yes",) * 30))
    for key in keys:
        for topic in (spam, services.create_topic(key, answers=["yes", "no"])):
            services.cast(topic, boss.user, key, "yes")
        services.settle(spam, key, "yes")
    services.vouch(*keys)
    services.revise()
    for _ in keys:
        ring = spam.groups.create(kind="ring", size=1)
    ring.members.set(spam.source_scores.values_list("source", flat=True))
    access(lambda user, topic, action: Group.objects.all())
    parts = ["results", "opinions", "my-opinions", "verdicts", "sources", "groups", "weights/100"]
    paths = [f"topics/spam/{part}/" for part in (*parts, f"groups/{ring.pk}/members")]
    lists = [(boss, path) for path in (*paths, "topics/", "me/trust/", "standing/")]
    for who, path in (*lists, (member, "topics/spam/results/")):
        counts = []
        for limit in (2, 30):
            with CaptureQueriesContext(connection) as made:
                assert len(who.read(path, limit=limit)["results"]) == limit, path
            counts.append(len(made))
        assert counts[0] == counts[1], path
        assert not any("COUNT(" in each["sql"] for each in made), path
