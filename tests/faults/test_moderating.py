"""A ban, an appeal and their undoing, where other processes do the work."""

import pytest

from tribe_trust import queries, services
from tribe_trust.models import Effect


@pytest.mark.parametrize("worker", ["celery", "cron"])
def test_a_ban_and_its_undo_are_worked_off(site, broker, settings, same_as, worker):
    def answers():
        if worker == "celery":
            site.settle_down()
        else:
            assert site.python("manage.py", "trust_revise", "--pending").wait() == 0
        assert not Effect.objects.filter(final=False).exists()
        return dict(queries.results("t").values_list("key", "answer"))

    before = dict(queries.results("t").values_list("key", "answer"))
    settings.TRIBE_TRUST = settings.TRIBE_TRUST | {"WORKER": worker}
    if worker == "celery":
        site.worker()
    entry = services.ban(*(f"s{number}" for number in range(4, 12)))
    banned = answers()
    changed = {key: (before[key], banned[key]) for key in before if before[key] != banned[key]}
    assert changed
    assert {
        each.proposition.key: (each.old_answer, each.new_answer) for each in entry.effects.all()
    } == changed

    services.undo(services.accept_appeal(services.appeal("t", "s4", "Why?")))
    services.undo(entry)
    assert answers() == before
    same_as("t")
