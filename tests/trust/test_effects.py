import pytest

from tribe_trust import queries, services
from tribe_trust.common.db.bulk import as_columns
from tribe_trust.models import Effect, Group, PendingEffects, Source
from tribe_trust.queries.previews import THOROUGH_OPINIONS, preview_group_ban

pytestmark = pytest.mark.django_db


def test_the_effects_of_a_large_ban_are_noted_by_the_refit_and_not_in_the_request(crowd, drain, monkeypatch):
    monkeypatch.setattr("tribe_trust.services.staleness.FEW_PROPOSITIONS", 5)
    monkeypatch.setattr("tribe_trust.services.effects.STEP_ROWS", 7)
    services.create_topic("t")
    services.record_opinions("t", crowd()[0])
    services.revise()
    before = dict(queries.results("t").values_list("key", "answer"))

    entry = services.ban(*(f"s{number}" for number in range(4, 12)))
    assert not Effect.objects.exists()
    drain()

    after = dict(queries.results("t").values_list("key", "answer"))
    changed = {key: (before[key], after[key]) for key in before if before[key] != after[key]}
    assert changed
    noted = entry.effects.filter(final=True)
    assert {each.proposition.key: (each.old_answer, each.new_answer) for each in noted} == changed
    assert not PendingEffects.objects.exists()


def test_the_preview_and_the_log_both_have_the_answers_that_flip_elsewhere(crowd, drain):
    topic = services.create_topic("t")
    opinions, _ = crowd()
    services.record_opinions(topic, opinions)
    # The ring makes `friend` look right and `foe` wrong, and has no vote where the two meet alone.
    ring = [f"ring{n}" for n in range(3)]
    rows = [(who, f"case{n}", "no" if n % 2 else "yes") for n in range(12) for who in (*ring, "friend")]
    rows += [(who, f"case{n}", "yes" if n % 2 else "no") for n in range(12) for who in ("foe", "ally")]
    rows += [("friend", "elsewhere", "yes"), ("foe", "elsewhere", "no")]
    services.record_opinions(topic, as_columns(("source", "proposition", "answer"), rows))
    services.vouch(*ring)
    services.revise()
    drain()
    group = Group.objects.create(topic=topic, kind="ring", size=3)
    group.members.set(Source.objects.filter(key__in=ring))
    before = dict(queries.results("t").values_list("pk", "answer"))
    preview = preview_group_ban(
        group, queries.get_topic("t"), list(group.members.values_list("pk", flat=True)), THOROUGH_OPINIONS
    )

    entry = services.ban(*ring)
    drain()

    after = dict(queries.results("t").values_list("pk", "answer"))
    changed = {pk for pk in before if before[pk] != after[pk]}
    assert queries.result("t", "elsewhere").pk in changed
    assert {each.proposition for each in preview.changes} == changed
    assert set(entry.effects.values_list("proposition", flat=True)) == changed


def test_a_result_whose_points_move_has_changed_though_its_score_has_not(drain):
    topic, fans = services.create_topic("t", kind="vote"), [f"fan{n}" for n in range(200)]
    services.vouch(*fans)
    services.record_opinions(topic, {"source": fans, "proposition": ["post"] * 200, "answer": ["yes"] * 200})
    services.revise()
    entry = services.ban(*fans[:5])
    drain()
    effect = entry.effects.get()
    assert abs(effect.new_score - effect.old_score) < 0.01
    assert (effect.old_points, effect.new_points) == pytest.approx((200, 195))
