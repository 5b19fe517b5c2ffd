import io
import json

import pytest
from django.core.management import call_command

from tribe_trust import queries, services
from tribe_trust.exceptions import Conflict
from tribe_trust.models import AuditEntry, Group, Opinion, PastOpinion, Source, SourceScore, Verdict
from tribe_trust.queries.previews import preview_group_ban

pytestmark = pytest.mark.django_db


@pytest.fixture
def moderator(django_user_model):
    return django_user_model.objects.create(username="moderator")


@pytest.fixture(autouse=True)
def topic(crowd):
    opinions, verdicts = crowd()
    services.create_topic("t")
    services.record_opinions("t", opinions)
    services.record_verdicts("t", verdicts)
    services.revise()


def scores():
    trust = dict(queries.source_scores("t").values_list("source__key", "trust"))
    return trust | dict(queries.results("t").values_list("key", "probability"))


def record_of(source):
    services.revise()
    score = queries.source_scores("t", [source]).get()
    return round(score.hits), round(score.misses)


@pytest.mark.parametrize(
    "action",
    [
        lambda **who: services.settle("t", "p1", "a", time=1.7e9 + 1e6, **who),
        lambda **who: services.unsettle("t", "p0", **who),
        lambda **who: services.ban("s5", "s6", **who),
        lambda **who: services.vouch("s0", **who),
    ],
    ids=["settle", "unsettle", "ban", "vouch"],
)
def test_an_action_is_audited_and_undoing_it_restores_every_score(action, moderator, drain):
    before = scores()
    entry = action(by=moderator, reason="why")
    drain()
    assert (entry.actor, entry.reason) == (f"user:{moderator.pk}", "why")
    assert scores() != pytest.approx(before)
    assert action() is None
    reversal = services.undo(entry, by=moderator)
    drain()
    assert reversal.before == entry.after
    assert scores() == pytest.approx(before)
    assert services.undo(entry) is None


def test_an_overruled_verdict_cannot_be_undone():
    first = services.settle("t", "p1", "a")
    second = services.settle("t", "p1", "b")
    with pytest.raises(Conflict):
        services.undo(first)
    services.undo(second)
    assert Verdict.objects.get(proposition__key="p1").answer == "a"


def test_importing_verdicts_again_does_not_overrule_a_moderator():
    table = {"proposition": ["p1", "p2"], "answer": ["a", None]}
    services.settle("t", "p2", "c")
    assert services.record_verdicts("t", table).new == 1
    services.settle("t", "p1", "b")
    assert services.record_verdicts("t", table) == services.Recorded(rows=2)
    settled = Verdict.objects.filter(proposition__key__in=["p1", "p2"])
    assert sorted(settled.values_list("answer", flat=True)) == ["b", "c"]


def test_a_record_is_neither_cleared_nor_earned_after_the_verdict():
    for source in ("withdraws", "switches"):
        services.cast("t", source, "q", "b")
    services.settle("t", "q", "a")
    services.withdraw("t", "withdraws", "q")
    services.cast("t", "switches", "q", "a")
    services.cast("t", "late", "q", "a")
    assert [record_of(source) for source in ("withdraws", "switches", "late")] == [(0, 1), (0, 1), (0, 0)]


def test_a_vote_on_a_verdict_that_came_without_a_time_earns_nothing():
    services.record_verdicts("t", {"proposition": ["q"], "answer": ["a"]})
    services.cast("t", "late", "q", "a")
    assert record_of("late") == (0, 0)


def test_a_ban_preview_changes_nothing_and_matches_a_ban_of_the_only_voter(drain):
    services.cast("t", "s9", "q", "a")
    drain()
    source, result = Source.objects.get(key="s9"), queries.result("t", "q")
    group = Group.objects.create(topic=result.topic, kind="ring", size=1)
    group.members.add(source)
    changes = preview_group_ban(group, result.topic, [source.pk]).changes
    assert (result.pk, ("a", None), (None, None), 1) in changes
    assert queries.result("t", "q").answer == "a"
    services.ban(source)
    drain()
    assert queries.result("t", "q").answer == ""


def test_deleting_a_user_erases_them_and_recomputes_the_scores(moderator, drain, same_as):
    key = f"user:{moderator.pk}"
    services.cast("t", moderator, "p1", "a")
    services.cast("t", moderator, "p1", "b")
    services.vouch(moderator, reason="about them")
    services.settle("t", "p2", "a", by=moderator, reason="their words")
    drain()
    output = io.StringIO()
    call_command("trust_person", key, stdout=output)
    held = json.loads(output.getvalue())
    assert [held[part][0]["answer"] for part in ("opinions", "past_opinions")] == ["b", "a"]
    assert [(each["role"], each["reason"]) for each in held["audit_entries"]] == [
        ("source", "about them"),
        ("moderator", "their words"),
    ]
    moderator.delete()
    drain()
    for model in (Opinion, PastOpinion, SourceScore):
        assert not model.objects.filter(source__key=key).exists()
    assert not AuditEntry.objects.exclude(actor="", reason="").exists()
    assert Verdict.objects.filter(proposition__key="p2").exists()
    same_as("t")
