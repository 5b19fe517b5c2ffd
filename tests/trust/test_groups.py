"""A finding keeps its identity and its history, whichever detector made it."""

from dataclasses import replace

import numpy as np
import pytest

from tribe_trust import queries, services, signals
from tribe_trust.common import jobs
from tribe_trust.core import model
from tribe_trust.core.detectors import WORDINGS
from tribe_trust.exceptions import InvalidInput
from tribe_trust.models import Group, Source
from tribe_trust.queries.groups import evidence_sentences, group_history

pytestmark = pytest.mark.django_db


def story(group):
    return [(each.what, each.size) for each in reversed(group_history(group))]


def test_a_group_keeps_its_id_when_its_oldest_members_leave(find):
    (first,) = find(("ring", range(10)))
    assert find(("ring", range(3, 15))) == find(("ring", range(3, 20))) == [first]
    assert find(("ring", range(12, 20))) == [first]
    assert story(first) == [("found", 10), ("grew", 17), ("shrank", 8)]
    assert set(first.members.values_list("key", flat=True)) == {f"s{n}" for n in range(12, 20)}


def test_one_shared_member_or_another_kind_makes_another_group(find):
    (first,) = find(("ring", range(10)))
    assert first not in find(("ring", [0, *range(10, 19)]), ("burst", range(10)))


def test_the_larger_part_keeps_the_id_in_a_split_and_in_a_merger(find):
    (whole,) = find(("ring", range(12)))
    small, large = sorted(find(("ring", range(4)), ("ring", range(4, 12))), key=lambda each: each.size)
    assert large == whole
    assert find(("ring", range(12))) == [whole]
    assert story(small) == [("found", 4), ("ended", 4)]


def test_a_group_ends_and_returns_and_hosts_hear_of_each_arrival(find):
    heard = []

    def hear(group, **kwargs):
        heard.append((group.pk, group.kind, group.size, group.members.count()))

    signals.group_found.connect(hear)
    for groups in ([("ring", range(5))], [("ring", range(6))], [], [], [("ring", range(7))]):
        find(*groups)
        jobs.queue.work(jobs.queue.JOBS["signal"])
    signals.group_found.disconnect(hear)
    group = Group.objects.current().get()
    assert story(group) == [("found", 5), ("grew", 6), ("ended", 6), ("returned", 7)]
    assert heard == [(group.pk, "ring", 5, 5), (group.pk, "ring", 7, 7)]


def test_an_ended_ring_keeps_its_members_and_costs_them_nothing(find):
    (group,) = find(("ring", range(5)))
    assert queries.discounted_sources()["s0"] == 0
    assert find() == []
    assert (group.members.count(), queries.discounted_sources().get("s0")) == (5, None)


def test_a_swing_is_known_by_its_proposition(find):
    (first,) = find(("swing", [], [0]))
    assert find(("swing", [], [1]), ("swing", [], [0]))[0] == first
    assert [each.propositions.get().key for each in find(("swing", [], [1]))] == ["p1"]
    assert story(first) == [("found", 0), ("ended", 0)]


@pytest.mark.parametrize(
    ("decision", "done", "undone"),
    [("ban", "ban", "unban"), ("dismiss", "clear", "unclear"), ("mark_fake", "mark_fake", "unmark")],
)
def test_decisions_and_their_undoing_stay_with_the_group(find, decision, done, undone):
    (group,) = find(("ring", range(6)))
    services.vouch("s5")
    entry = services.decide_group(group, decision, spare=["s0"], by="mod", reason="Seen")
    find()
    services.undo(entry)
    assert find(("ring", range(6))) == [group]
    size = 5 if decision == "dismiss" else 4
    assert story(group) == [("found", 6), (done, size), ("ended", 6), (undone, size), ("returned", 6)]
    assert [each.entry.undone for each in group_history(group) if each.entry] == [False, True]


def test_a_bad_decision_is_refused(find):
    (group,) = find(("ring", range(6)))
    for wrong in ({"decision": "delete"}, {"decision": "ban", "spare": "s0"}):
        with pytest.raises(InvalidInput):
            services.decide_group(group, **wrong)
    assert not Source.objects.filter(banned=True).exists()


def test_erasure_takes_a_person_out_of_ended_groups_and_their_decisions(find):
    ring, _ = find(("ring", range(4)), ("campaign", [0]))
    services.decide_group(ring, "ban")
    find()
    services.erase_person("s0")
    ring = Group.objects.get()
    assert (ring.size, ring.members.count()) == (3, 3)
    assert ("ban", 3) in story(ring)


def test_a_new_detector_needs_only_its_wording(find, monkeypatch):
    wording = replace(WORDINGS["ring"], many="Relay of %(size)d", evidence={"hops": "Hops: %(value)s"})
    monkeypatch.setitem(WORDINGS, "relay", wording)
    found = model.Group(kind="relay", sources=np.arange(3), strength=4, evidence={"hops": 7, "other": 0.5})
    (group,) = find(found)
    assert (str(group), evidence_sentences(group, revealing=True)) == (
        "Relay of 3",
        ["Hops: 7", "other: 0.5"],
    )
    monkeypatch.delitem(WORDINGS, "relay")
    assert str(group) == "relay"


def test_a_topic_with_findings_and_decisions_can_be_deleted(find):
    ring, _ = find(("ring", range(4), [0]), ("swing", [], [1]))
    entry = services.decide_group(ring, "ban")
    services.delete_topic(ring.topic)
    services.undo(entry)
    assert not Group.objects.exists()
    assert not Source.objects.filter(banned=True).exists()
