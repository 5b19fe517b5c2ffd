"""Marks of fake and genuine are facts: logged, undone, exported, restored and erased."""

import io
import random

import pytest

from tribe_trust import queries, services
from tribe_trust.exceptions import Conflict, InvalidInput, InvalidRows
from tribe_trust.exchange.facts import export_facts, import_facts
from tribe_trust.models import AuditEntry, Clearance, Source
from tribe_trust.services.marks import STANDING_ACTIONS

pytestmark = pytest.mark.django_db


def standing(key="eve"):
    return Source.objects.values_list("marked", "banned", "vouched").get(key=key)


@pytest.fixture
def topic(drain):
    made = services.create_topic("spam", answers=["yes", "no"])
    for source in ("ann", "bob", "eve"):
        services.cast(made, source, "post", "yes")
    drain()
    return made


def test_a_fake_is_banned_everywhere_and_undoing_puts_all_back(topic):
    services.vouch("eve")
    services.clear(topic, "eve")
    entry = services.mark_fake("eve", by="mod", reason="One of ten")
    assert (entry.action, entry.actor, entry.reason) == ("mark_fake", "mod", "One of ten")
    assert (standing(), Clearance.objects.count()) == (("fake", True, False), 0)
    assert queries.result(topic, "post").opinions == 2
    assert services.mark_fake("eve") is None
    services.undo(entry)
    assert (standing(), Clearance.objects.count()) == (("", False, True), 1)


@pytest.mark.parametrize(("act", "mark"), [(services.unmark, ""), (services.mark_genuine, "genuine")])
def test_only_the_ban_that_came_with_a_mark_goes_with_it(act, mark):
    services.ban("rude")
    services.mark_fake("eve", "rude")
    act("eve", "rude")
    assert (standing("eve"), standing("rude")) == ((mark, False, False), (mark, True, False))


def test_unbanning_a_fake_takes_the_mark_back():
    services.mark_fake("eve")
    entry = services.unban("eve")
    assert standing() == ("", False, False)
    services.undo(entry)
    assert standing() == ("fake", True, False)


@pytest.mark.parametrize("seed", range(5))
def test_a_fake_is_always_banned_and_the_last_action_can_always_be_undone(seed):
    rng, entries = random.Random(seed), [services.vouch("eve")]
    for _ in range(25):
        before, act = standing(), rng.choice(list(STANDING_ACTIONS.values()))
        try:
            entry = services.undo(rng.choice(entries)) if rng.random() < 0.4 else act("eve")
        except Conflict:
            continue
        assert standing()[:2] != ("fake", False)
        if entry and rng.random() < 0.3:
            services.undo(entry)
            assert standing() == before
        entries += [entry] if entry else []


def test_a_mark_asks_for_a_refit_where_its_source_voted_or_wrote(topic, drain):
    for name in ("written", "unrelated"):
        services.create_topic(name, kind="vote")
    services.add_propositions("written", ["essay"], author="eve")
    drain()
    services.mark_genuine("eve")
    assert [queries.is_refitting(name) for name in ("spam", "written", "unrelated")] == [True, True, False]


def test_a_genuine_account_that_is_banned_for_its_conduct_counts_for_nothing(topic, same_as):
    services.mark_genuine("eve", "ann")
    services.ban("eve")
    services.revise()
    assert (standing(), queries.result(topic, "post").opinions) == (("genuine", True, False), 2)
    same_as(topic)


def test_everyone_who_is_not_signed_in_cannot_be_marked():
    with pytest.raises(InvalidInput, match="many visitors"):
        services.mark_fake("eve", "anonymous")
    assert not Source.objects.exists()


def test_marks_are_exported_erased_and_restored(topic):
    services.mark_fake("eve")
    services.mark_genuine("ann")
    services.ban("bob")
    saved = "".join(export_facts())
    assert services.export_person("eve")["standing"]["marked"] == "fake"
    for key in ("ann", "bob", "eve"):
        services.erase_person(key)
    assert not AuditEntry.objects.exists()
    with pytest.raises(InvalidRows, match="marked"):
        import_facts(io.BytesIO(saved.replace('"genuine"', '"odd"', 1).encode()))
    import_facts(io.BytesIO(saved.encode()))
    assert [standing(key)[:2] for key in ("ann", "bob", "eve")] == [
        ("genuine", False),
        ("", True),
        ("fake", True),
    ]
    services.unmark("eve")
    assert standing() == ("", False, False)
