import io
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection

from tribe_trust import queries, services
from tribe_trust.binding.scores.results import Trust, trust_of
from tribe_trust.exceptions import Conflict, InvalidInput
from tribe_trust.exchange.facts import export_facts, import_facts
from tribe_trust.models import Appeal, AuditEntry, Clearance, Effect, Source, Topic, Verdict
from tribe_trust.queries.weighing import Weighed

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def topics(drain):
    for name in ("films", "books"):
        services.create_topic(name, scale=(1, 5))
        for source, proposition, stars in (("fan", "flop", 5), ("fan", "hit", 1), ("ann", "hit", 5)):
            services.cast(name, source, proposition, stars)
    drain()


def counted(topic):
    return queries.result(topic, "flop").opinions


def banned():
    return set(Source.objects.filter(banned=True).values_list("key", flat=True))


def test_what_only_banned_sources_rated_is_not_rated(drain):
    services.ban("fan")
    drain()
    result = queries.result("films", "flop")
    assert (result.opinions, result.score, result.low, result.high) == (0, None, None, None)
    assert trust_of("films", "flop") == Trust()
    assert queries.result("films", "hit").opinions == 1


def test_an_accepted_appeal_lifts_the_ban_on_its_topic_alone_until_undone(drain, same_as):
    services.ban("fan")
    entry = services.accept_appeal(services.appeal("films", "fan", "I meant it"), reason="Fair enough")
    drain()
    assert (counted("films"), counted("books")) == (1, 0)
    assert [(each.status, each.reply) for each in queries.appeals("fan")] == [("cleared", "Fair enough")]
    same_as("films")
    services.cast("films", "fan", "new", 3)
    assert queries.result("films", "new").opinions == 1
    services.undo(entry)
    drain()
    assert counted("films") == 0
    assert [(each.status, each.reply) for each in queries.appeals("fan")] == [("open", None)]


def test_a_later_ban_ends_a_clearance_and_its_undo_brings_it_back(drain):
    services.ban("fan")
    services.clear("films", "fan")
    entry = services.ban("fan")
    drain()
    assert counted("films") == 0
    services.undo(entry)
    drain()
    assert (counted("films"), banned()) == (1, {"fan"})


def test_an_appeal_needs_grounds_and_a_declined_one_must_wait():
    with pytest.raises(Conflict, match="nothing to appeal"):
        services.appeal("films", "stranger", "Why?")
    services.ban("fan")
    with pytest.raises(InvalidInput):
        services.appeal("films", "fan", " ")
    filed = services.appeal("films", "fan", "Why?")
    assert services.appeal("films", "fan", "Please").pk == filed.pk
    services.decline_appeal(filed, reason="No")
    assert services.decline_appeal(filed) is None
    with pytest.raises(Conflict, match="decided already"):
        services.accept_appeal(filed)
    with pytest.raises(Conflict, match="declined"):
        services.appeal("films", "fan", "Again")
    Appeal.objects.update(created=filed.created.replace(year=2000, day=1))
    services.appeal("films", "fan", "Again")
    assert [(each.status, each.reply) for each in queries.appeals("fan")] == [("open", None)]


def test_a_member_learns_of_a_ban_and_nothing_of_how_others_voted(drain):
    services.configure_topic("films", method="tribe")
    drain()
    assert "conflict" in queries.explain("films", "hit").opinions["reason"]
    assert {each.reason for each in queries.own_votes("films", "fan")} == {""}
    services.ban("fan")
    (told,) = queries.own_votes("films", "fan", ["hit"])
    assert (told.proposition, told.counts_in_full, told.reason, told.appealable) == (
        "hit",
        False,
        "banned",
        True,
    )


def test_an_explanation_names_sources_by_key():
    table = queries.explain("films", "hit").opinions
    assert dict(zip(table["source"], table["answer"], strict=True)) == {"fan": 1, "ann": 5}


def test_undoing_a_ban_leaves_a_later_one_standing():
    first = services.ban("fan", "ann")
    later = [services.unban("fan"), services.ban("fan")]
    services.undo(first)
    assert banned() == {"fan"}
    with pytest.raises(Conflict):
        services.undo(later[0])
    services.undo(later[1])
    services.undo(later[0])
    assert banned() == {"fan"}


def test_undoing_a_verdict_leaves_the_same_later_one_standing():
    first = services.settle("films", "hit", 4)
    services.settle("films", "hit", 2)
    services.settle("films", "hit", 4)
    with pytest.raises(Conflict):
        services.undo(first)
    assert Verdict.objects.get().rating == 4


def test_the_effects_of_a_ban_are_its_own(drain):
    services.cast("films", "ann", "other", 1)
    before = queries.result("films", "hit").score
    entry = services.ban("fan")
    services.cast("films", "ann", "other", 5)
    drain()
    after = queries.result("films", "hit").score
    services.cast("films", "bob", "hit", 1)
    drain()
    effects = entry.effects.filter(topic__name="films", final=True)
    found = {each.proposition.key: (each.old_score, each.new_score) for each in effects}
    assert (found.keys(), found["hit"], found["flop"][1]) == ({"hit", "flop"}, (before, after), None)
    assert not Effect.objects.filter(final=False).exists()


def test_clearances_and_appeals_are_exported_restored_and_erased(drain):
    services.undo(services.vouch("ann"))
    services.ban("fan", "ann")
    services.accept_appeal(services.appeal("films", "fan", "I meant it"), reason="Fair enough")
    held = services.export_person("fan")
    assert (held["cleared_on"], held["appeals"][0]["message"]) == (["films"], "I meant it")
    text = "".join(export_facts())
    Topic.objects.all().delete()
    Source.objects.all().delete()
    for _ in range(2):
        import_facts(io.BytesIO(text.encode()))
    drain()
    assert "".join(export_facts()) == text
    assert (counted("films"), counted("books")) == (1, 0)
    assert AuditEntry.objects.filter(leads=True).count() == 4
    services.erase_person("fan")
    assert (Appeal.objects.count(), Clearance.objects.count()) == (0, 0)
    assert AuditEntry.objects.get(action="ban").leads


@pytest.mark.parametrize(
    "clear", [lambda: services.clear("films", "fan"), lambda: services.mark_genuine("fan")]
)
def test_a_cleared_member_can_appeal_only_a_later_ban(clear, monkeypatch):
    def held_back(topic, source_id, proposition_ids):
        return dict.fromkeys(proposition_ids, Weighed(0.1, "unreliable"))

    monkeypatch.setattr("tribe_trust.queries.members.weigh", held_back)
    assert all(each.appealable for each in queries.own_votes("films", "fan"))
    clear()
    assert [(each.reason, each.appealable) for each in queries.own_votes("films", "fan")] == [
        ("record", False)
    ] * 2
    with pytest.raises(Conflict, match="nothing to appeal"):
        services.appeal("films", "fan", "Again")
    services.ban("fan")
    assert services.appeal("films", "fan", "Why now?").status == "open"


@pytest.mark.django_db
def test_an_appeals_status_follows_the_members_standing_and_comes_back_with_an_undo():
    def status():
        return queries.appeals("eve").get().status

    services.cast(services.create_topic("followed"), "eve", "post", "yes")
    services.ban("eve")
    appeal = services.appeal("followed", "eve", "Why?")
    unban = services.unban("eve")
    assert status() == "moot"
    services.undo(unban)
    assert status() == "open"
    services.accept_appeal(appeal, reason="Sorry")
    for take_back in (lambda: services.unclear("followed", "eve"), lambda: services.ban("eve")):
        entry = take_back()
        assert status() == "ended"
        services.undo(entry, reason="For the log alone")
        assert (status(), queries.appeals("eve").get().reply) == ("cleared", "Sorry")


def test_one_ban_has_one_appeal_on_whichever_topics_it_is_made():
    services.ban("fan")
    filed = services.appeal("films", "fan", "Why?")
    assert services.appeal("books", "fan", "Please") == filed
    assert [(each.topic.name, each.message) for each in queries.appeals("fan")] == [("films", "Please")]
    services.decline_appeal(filed)
    with pytest.raises(Conflict, match="declined"):
        services.appeal("books", "fan", "Again")


def test_a_new_ban_can_be_appealed_though_an_earlier_appeal_was_declined():
    services.ban("fan")
    services.decline_appeal(services.appeal("films", "fan", "Why?"))
    services.unban("fan")
    services.ban("fan")
    assert services.appeal("films", "fan", "Why now?").status == "open"


def test_an_appeal_can_lift_the_ban_everywhere_in_one_action(drain):
    services.ban("fan")
    entry = services.accept_appeal(services.appeal("films", "fan", "Why?"), unban=True, by="mod")
    drain()
    assert (counted("films"), counted("books"), Appeal.objects.get().status) == (1, 1, "cleared")
    assert {each.kind for each in queries.notices("fan")} == {"banned", "appeal_accepted", "unbanned"}
    services.undo(entry)
    assert (banned(), Appeal.objects.get().status) == ({"fan"}, "open")


def test_the_appeals_that_an_earlier_release_left_outdated_are_migrated():
    then = {"taken back": "cleared", "cleared": "cleared", "unbanned": "open", "banned again": "open"}
    services.ban(*then)
    filed = {key: services.appeal("films", key, "Why?") for key in then}
    for key in ("taken back", "cleared"):
        services.accept_appeal(filed[key])
    services.unclear("films", "taken back")
    services.unban("unbanned", "banned again")
    services.ban("banned again")
    for key, status in then.items():
        Appeal.objects.filter(source__key=key).update(status=status)
    migration = import_module("tribe_trust.migrations.0015_outdated_appeals")
    migration.follow_standing(apps, SimpleNamespace(connection=connection))
    now = dict(Appeal.objects.values_list("source__key", "status"))
    assert now == then | {"taken back": "ended", "unbanned": "moot"}
