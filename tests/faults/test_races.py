"""Two connections at once: one is held in the middle of its transaction while the other runs into it."""

import io
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.auth.models import User
from django.db import connection, connections, transaction

from config import servers
from tribe_trust import queries, services
from tribe_trust.common import jobs
from tribe_trust.common.db.spooling import spooled
from tribe_trust.common.db.transactions import write
from tribe_trust.common.jobs.queue import JOBS, LANES, hurry
from tribe_trust.exceptions import Conflict, InvalidInput, NotFound
from tribe_trust.exchange.facts import export_facts
from tribe_trust.exchange.statements import import_statements
from tribe_trust.models import Import, Opinion, Proposition, Source

pytestmark = pytest.mark.django_db(transaction=True)


def elsewhere(action):
    """Starts it on another connection."""

    def run():
        try:
            return action()
        finally:
            connections.close_all()

    return ThreadPoolExecutor(1).submit(run)


def locks(condition):
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT COUNT(*) FROM pg_locks WHERE {condition}")
        return cursor.fetchone()[0]


@pytest.fixture
def postgres():
    if connection.vendor != "postgresql":
        pytest.skip("on SQLite, writes run one at a time")


@pytest.fixture
def race(postgres):
    """Commits `first` only once `second` waits for it. Returns what `second` raised."""

    def run(first, second):
        with write():
            first()
            other = elsewhere(second)
            servers.wait_until(lambda: other.done() or locks("NOT granted"), "the second to wait")
        error = other.exception()
        jobs.drain()
        assert queries.health()["failures"] == []
        return error

    return run


@pytest.mark.parametrize("vote_first", [True, False])
@pytest.mark.parametrize(
    ("before", "after", "answer"),
    [({"answers": ["a", "b", "c"]}, {"answers": ["a", "b"]}, "c"), ({"scale": (1, 9)}, {"scale": (1, 5)}, 9)],
)
def test_a_vote_races_a_change_that_it_does_not_fit(race, before, after, answer, vote_first):
    services.create_topic("t", **before)
    steps = [lambda: services.configure_topic("t", **after), lambda: services.cast("t", "s", "p", answer)]
    assert isinstance(race(*steps[:: -1 if vote_first else 1]), InvalidInput)
    assert Opinion.objects.count() == vote_first


@pytest.mark.parametrize("vote_first", [True, False])
@pytest.mark.parametrize("known", [True, False])
def test_a_vote_races_the_deletion_of_its_user(race, known, vote_first):
    user = User.objects.create(username="u")
    services.create_topic("t", answers=["a", "b"])
    if known:
        services.cast("t", user, "old", "a")
    steps = [User.objects.get().delete, lambda: services.cast("t", user, "p", "a")]
    error = race(*steps[:: -1 if vote_first else 1])
    assert error is None if vote_first else isinstance(error, NotFound)
    assert (Source.objects.count(), Opinion.objects.count()) == (0, 0)
    assert not queries.results("t").filter(opinions__gt=0).exists()


@pytest.mark.parametrize("vote_first", [True, False])
@pytest.mark.parametrize(
    "remove",
    [lambda: services.erase_person("s"), lambda: services.delete_propositions(Proposition.objects.all())],
    ids=["erasure", "proposition"],
)
def test_a_vote_races_a_removal(race, same_as, remove, vote_first):
    services.create_topic("t", answers=["a", "b"])
    services.cast("t", "s", "p", "a")
    steps = [remove, lambda: services.cast("t", "s", "p", "b")]
    assert race(*steps[:: -1 if vote_first else 1]) is None
    assert list(Opinion.objects.values_list("answer", flat=True)) == ([] if vote_first else ["b"])


def test_a_hosts_transaction_does_not_wait_for_another_voter(postgres):
    services.create_topic("t", answers=["a", "b"])
    services.cast("t", "first", "p", "a")
    waiting = threading.Event()

    def vote():
        with transaction.atomic():
            services.cast("t", "third", "p", "a")
            waiting.set()

    with transaction.atomic():
        services.cast("t", "second", "p", "a")
        other = elsewhere(vote)
        assert waiting.wait(20)
    other.result()
    hurry(60)
    jobs.drain()
    assert queries.result("t", "p").opinions == 3


held = []


def count_locks(targets):
    held.append(locks("locktype = 'advisory'"))


def test_a_worker_holds_one_lock_however_large_its_batch(postgres, monkeypatch):
    monkeypatch.setitem(JOBS, "test", jobs.Job(name="test", run=f"{__name__}.count_locks", batch=500))
    with jobs.postponed():
        jobs.mark("test", range(LANES * 100))
    jobs.drain()
    assert set(held) == {1}


def vote_meanwhile(targets):
    Opinion.objects.count()
    elsewhere(lambda: vote("during the job")).result(20)
    Source.objects.create(key="from the job")
    raise RuntimeError("rolls back")


def vote(source):
    with jobs.postponed():
        services.cast("t", source, "p", "a")


def test_a_job_holds_no_lock_until_it_writes_and_is_still_all_or_nothing(monkeypatch):
    services.create_topic("t", answers=["a", "b"])
    monkeypatch.setitem(JOBS, "test", jobs.Job(name="test", run=f"{__name__}.vote_meanwhile"))
    jobs.mark("test", [1])
    assert list(Source.objects.values_list("key", flat=True)) == ["during the job"]


def test_a_slow_download_does_not_hold_up_votes(crowd):
    services.create_topic("t")
    services.record_opinions("t", crowd(votes=6000, propositions=600)[0])
    download = spooled(export_facts())
    first = next(download)
    elsewhere(lambda: vote("during the download")).result(20)
    assert "during the download" not in first + "".join(download)


def test_a_large_import_does_not_shut_readers_out():
    services.create_topic("t", answers=["a", "b"])
    table = {"source": [f"s{n:0200}" for n in range(10_000)], "proposition": ["p"] * 10_000}
    with jobs.postponed(), write():
        services.record_opinions("t", table | {"answer": ["a"] * 10_000})
        assert elsewhere(Opinion.objects.count).result(10) == 0


@pytest.mark.parametrize("action", [services.ban, services.erase_person])
def test_a_change_of_kind_does_not_deadlock_with_a_hosts_transaction(postgres, action):
    with jobs.postponed():
        services.create_topic("t", kind="flag")
        services.record_opinions(
            "t", {"source": ["s", "other"], "proposition": ["p"] * 2, "answer": ["yes"] * 2}
        )
        services.revise()

    def change_kind():
        with transaction.atomic():
            services.configure_topic("t", kind="vote")

    with transaction.atomic():
        action("s")
        other = elsewhere(change_kind)
        servers.wait_until(lambda: other.done() or locks("NOT granted"), "the change to wait")
    other.result()
    jobs.drain()
    assert queries.result("t", "p").opinions == 1


@pytest.mark.parametrize("unban_first", [True, False])
@pytest.mark.parametrize(
    "remove",
    [lambda: services.delete_topic("t"), lambda: services.delete_propositions(Proposition.objects.all())],
    ids=["topic", "proposition"],
)
def test_an_unban_races_a_delete(race, remove, unban_first):
    services.create_topic("t", answers=["a", "b"])
    services.cast("t", "s", "p", "a")
    services.ban("s")
    steps = [remove, lambda: services.unban("s")]
    assert race(*steps[:: -1 if unban_first else 1]) is None
    assert not Source.objects.get().banned


def votes_file(answer):
    return io.BytesIO(f"source,proposition,answer\nann,p,{answer}\nbob,p,{answer}\n".encode())


@pytest.mark.parametrize("vote_first", [True, False])
def test_a_vote_that_meets_an_import_outlasts_its_undoing(race, vote_first):
    services.create_topic("t", answers=["yes", "no"])
    services.record_opinions(
        "t", {"source": ["ann", "bob"], "proposition": ["q", "q"], "answer": ["no", "no"]}
    )
    services.add_propositions("t", ["p"])
    steps = [lambda: services.cast("t", "ann", "p", "no"), lambda: import_statements(votes_file("yes"), "t")]
    assert race(*(steps if vote_first else reversed(steps))) is None
    services.undo_import(Import.objects.get().pk)
    assert list(Opinion.objects.filter(proposition__key="p").values_list("source__key", "answer")) == [
        ("ann", "no")
    ]


def test_an_import_is_undone_once_though_two_ask(race):
    number = import_statements(votes_file("yes"), "t").number
    assert isinstance(race(*[lambda: services.undo_import(number)] * 2), Conflict)


def test_a_check_does_not_wait_for_a_writer():
    import_statements(votes_file("yes"), "t")
    with write():
        services.cast("t", "ann", "p", "no")
        assert (
            elsewhere(lambda: import_statements(votes_file("no"), "t", dry_run=True)).result(10).changed == 2
        )
