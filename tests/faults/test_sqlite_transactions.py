"""On SQLite, the host's transactions neither queue to read nor fail because we write."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from django.contrib.auth.models import Group
from django.core.signals import request_finished, request_started
from django.db import OperationalError, connection, connections, transaction

from tribe_trust import queries, services
from tribe_trust.common import jobs
from tribe_trust.common.db.transactions import write
from tribe_trust.models import Opinion

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True, params=["delete", "wal"])
def journal(request, transactional_db):
    if connection.vendor != "sqlite":
        pytest.skip("only SQLite has one lock")
    connection.cursor().execute(f"PRAGMA journal_mode = {request.param}")
    yield
    connection.cursor().execute("PRAGMA journal_mode = delete")


@contextmanager
def page(method="GET"):
    request_started.send(None, environ={"REQUEST_METHOD": method})
    try:
        with transaction.atomic():
            yield
    finally:
        request_finished.send(None)


@contextmanager
def beside(action):
    """Another connection has the write lock, and has done this, when the block begins."""
    acted = threading.Event()

    def run():
        with jobs.postponed(), write():
            action()
            acted.set()
        connections.close_all()

    with ThreadPoolExecutor(1) as pool:
        done = pool.submit(run)
        assert acted.wait(20)
        yield
    done.result()


def test_pages_that_only_read_run_side_by_side():
    together = threading.Barrier(4, timeout=10)

    def read(_):
        with page():
            count = Group.objects.count()
            together.wait()
        connections.close_all()
        return count

    assert list(ThreadPoolExecutor(4).map(read, range(4))) == [0] * 4


@pytest.mark.parametrize(("method", "atomic_requests"), [("GET", False), ("POST", True)])
def test_a_page_that_reads_and_then_writes_outlasts_our_write(method, atomic_requests, monkeypatch):
    monkeypatch.setitem(connection.settings_dict, "ATOMIC_REQUESTS", atomic_requests)
    services.create_topic("t", answers=["a", "b"])
    with page(method):
        assert (Group.objects.count(), Opinion.objects.count()) == (0, 0)
        with transaction.atomic(), beside(lambda: services.cast("t", "s", "p", "a")):
            Group.objects.create(name="undone")
            transaction.set_rollback(True)
        Group.objects.create(name="kept")
    assert list(Group.objects.values_list("name", flat=True)) == ["kept"]
    jobs.drain()
    assert queries.result("t", "p").answer == "a"


def test_a_page_never_writes_over_a_row_that_changed_since_it_was_read():
    Group.objects.create(name="1")

    def append():
        with page():
            group = Group.objects.select_for_update().get()
            with beside(lambda: Group.objects.update(name="12")):
                group.name += "3"
                group.save()

    with pytest.raises(OperationalError, match="locked"):
        append()
    assert Group.objects.get().name == "12"
