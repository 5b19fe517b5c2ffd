"""Signals are stored with their change. `tests/faults/test_signals.py` has them on real processes."""

import random
import time

import pytest
from django.db import transaction

from tribe_trust import queries, services, signals
from tribe_trust.common import jobs
from tribe_trust.models import Event, Mark, Proposition
from tribe_trust.services import events

pytestmark = pytest.mark.django_db


@pytest.fixture
def connect():
    connected = []

    def connect(signal, receiver):
        signal.connect(receiver)
        connected.append((signal, receiver))

    services.create_topic("t", kind="flag")
    yield connect
    for signal, receiver in connected:
        signal.disconnect(receiver)


def test_nothing_is_stored_without_a_receiver_or_after_a_rollback(connect):
    services.settle("t", "p", "yes")
    connect(signals.hidden_changed, lambda **_: None)
    with transaction.atomic():
        services.settle("t", "p", "no")
        assert Event.objects.count() == 1
        transaction.set_rollback(True)
    assert not Event.objects.exists()


@pytest.mark.parametrize("turn", [0.001, 60])
@pytest.mark.parametrize("seed", range(3))
def test_each_object_hears_its_changes_in_order_however_receivers_fail(connect, monkeypatch, seed, turn):
    rng, heard, told = random.Random(seed), {}, {}
    monkeypatch.setattr(events, "TURN_SECONDS", turn)

    def receive(proposition, new, **_):
        if rng.random() < 0.3:
            raise RuntimeError
        heard.setdefault(proposition, []).append(new)

    connect(signals.hidden_changed, receive)
    for _ in range(25):
        changes = told.setdefault(case := rng.choice("pqr"), [])
        changes.append(len(changes) % 2 == 0)
        services.settle("t", case, "yes" if changes[-1] else "no")
        if rng.random() < 0.3:
            jobs.drain()
    while Event.objects.exists():
        assert Mark.objects.filter(job="signal").update(due=0)
        jobs.drain()
    assert heard == told


def test_a_signal_that_nobody_delivers_makes_the_site_unhealthy(connect):
    connect(signals.hidden_changed, lambda **_: None)
    services.settle("t", "p", "yes")
    assert (queries.health()["healthy"], queries.health()["undelivered_signals"]) == (True, 1)
    Event.objects.update(created=time.time() - 3600)
    assert not queries.health()["healthy"]


def test_deleting_a_hidden_proposition_shows_it_again(connect):
    heard = []
    connect(signals.hidden_changed, lambda new, **_: heard.append(new))
    services.settle("t", "p", "yes")
    services.delete_propositions(Proposition.objects.all())
    jobs.drain()
    assert heard == [True, False]


def test_an_erased_person_is_not_named_in_what_waits(connect):
    connect(signals.trust_changed, lambda **_: None)
    services.cast("t", "leaver", "p", "yes")
    services.revise()
    assert Event.objects.filter(key="leaver").exists()
    services.erase_person("leaver")
    assert not Event.objects.exists()
