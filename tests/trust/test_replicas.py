"""What a write depends on is never read from a replica."""

import pytest
from django.apps import apps
from django.db import OperationalError, connections
from django.db.utils import ConnectionHandler

from tribe_trust import queries, services, signals
from tribe_trust.common import jobs
from tribe_trust.common.db.primary import Table
from tribe_trust.models import Mark, Proposition


class Router:
    """Its replica is so far behind that it has no tables."""

    def db_for_read(self, model, **hints):
        return "replica"

    def db_for_write(self, model, **hints):
        return "default"

    def allow_relation(self, first, second, **hints):
        return True


def test_every_model_can_be_held_to_the_primary():
    assert [
        each for each in apps.get_app_config("tribe_trust").get_models() if not issubclass(each, Table)
    ] == []


@pytest.fixture
def replica():
    empty = {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}
    connections["replica"] = ConnectionHandler({"default": empty})["default"]
    yield
    connections["replica"].connection.close()
    del connections["replica"]


@pytest.mark.django_db
def test_services_and_jobs_read_the_primary(replica, settings, crowd, monkeypatch):
    monkeypatch.setattr(signals, "HEARD_BY_PARENT", set(signals.STORED))
    settings.DATABASE_ROUTERS = [Router()]
    for name in ("t", "u"):
        services.create_topic(name)
        services.record_opinions(name, crowd()[0])
    services.add_propositions("t", ["new"], author="s1")
    services.settle("t", "p1", "a")
    services.revise()
    entry = services.ban("s0")
    services.accept_appeal(services.appeal("t", "s0", "Why?"))
    services.undo(entry)
    services.request_refit("t")
    services.erase_person("s2")
    services.delete_propositions(Proposition.objects.filter(key="p2"))
    jobs.schedule()
    jobs.drain()
    assert not Mark.objects.using("default").exists()
    with pytest.raises(OperationalError, match="no such table"):
        queries.result("t", "p1")
