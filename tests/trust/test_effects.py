import pytest

from tribe_trust import queries, services
from tribe_trust.models import Effect, PendingEffects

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
