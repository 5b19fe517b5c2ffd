"""Transactions on the database that the site routes our models to."""

import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import wraps
from typing import ParamSpec, TypeVar
from weakref import WeakKeyDictionary

from django.db import OperationalError, connections, router, transaction
from django.db.backends.base.base import BaseDatabaseWrapper

from tribe_trust.common.db import forks, sqlite
from tribe_trust.common.db.primary import on_primary
from tribe_trust.conf import settings
from tribe_trust.models import Mark

P = ParamSpec("P")
T = TypeVar("T")

SQLITE_PATIENCE_SECONDS = 60
DEADLOCK = "40P01"
DEADLOCK_TRIES = 3
TARGETS = "unnest(%s::bigint[]) AS target"


class Writing:
    """A connection's outermost `write()`. It is a guest if the host had a transaction open already."""

    def __init__(self, *, guest: bool) -> None:
        self.guest = guest
        self.callbacks: list[Callable[[], object]] = []


WRITING: WeakKeyDictionary[BaseDatabaseWrapper, Writing] = WeakKeyDictionary()


def alias() -> str:
    return router.db_for_write(Mark)


def connection() -> BaseDatabaseWrapper:
    return connections[alias()]


@contextmanager
def write(*, lazily: bool = False) -> Iterator[None]:
    """`atomic()` on the routed database.

    SQLite refuses a writer at once if its transaction has already read, so its lock is taken first. With
    `lazily` it is taken at the first write, and the reads before that see each commit, as on PostgreSQL.
    """
    database = connection()
    if database in WRITING:
        callbacks = WRITING[database].callbacks
        before = len(callbacks)
        try:
            with transaction.atomic(database.alias):
                yield
        except BaseException:
            del callbacks[before:]
            raise
        return
    forks.gate.let_fork_pass()
    WRITING[database] = writing = Writing(guest=database.in_atomic_block)
    try:
        with on_primary(), _begun(database), ExitStack() as stack:
            if lazily and database.vendor == "sqlite" and not writing.guest:
                stack.enter_context(sqlite.unlocked_until_write(database))
            yield
            if database.needs_rollback:
                writing.callbacks.clear()
    finally:
        del WRITING[database]
    for callback in writing.callbacks:
        callback()


@contextmanager
def short_write(*, pause: bool = True) -> Iterator[None]:
    """One of a worker's many writes in a row.

    SQLite keeps no queue: another writer only gets in if it finds the lock free when it next looks. So there
    a `pause` follows, as long as the write took.
    """
    began = time.monotonic()
    with write():
        yield
    if pause and connection().vendor == "sqlite" and not connection().in_atomic_block:
        time.sleep(time.monotonic() - began)


def _begun(database: BaseDatabaseWrapper) -> ExitStack:
    deadline = time.monotonic() + (0 if database.in_atomic_block else SQLITE_PATIENCE_SECONDS)
    while True:
        try:
            with ExitStack() as stack:
                stack.enter_context(transaction.atomic(database.alias))
                if database.vendor == "sqlite" and not sqlite.has_lock(database):
                    with database.cursor() as cursor:
                        cursor.execute(f"DELETE FROM {Mark._meta.db_table} WHERE 0")
                return stack.pop_all()
        except OperationalError as error:
            if not sqlite.is_locked(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


@contextmanager
def one_moment() -> Iterator[None]:
    """A transaction whose reads all see the same state."""
    database = connection()
    isolate = database.vendor == "postgresql" and not database.in_atomic_block
    with transaction.atomic(alias()):
        if isolate:
            with database.cursor() as cursor:
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        yield


def writer(function: Callable[P, T]) -> Callable[P, T]:
    """Run a function in `write()`, and again if PostgreSQL picks it as the loser of a deadlock."""

    @wraps(function)
    def run(*args: P.args, **kwargs: P.kwargs) -> T:
        for _ in range(0 if connection().in_atomic_block else DEADLOCK_TRIES - 1):
            try:
                with write():
                    return function(*args, **kwargs)
            except OperationalError as error:
                if getattr(getattr(error.__cause__, "diag", None), "sqlstate", None) != DEADLOCK:
                    raise
        with write():
            return function(*args, **kwargs)

    return run


def lock(name: str, targets: Sequence[int]) -> None:
    """Hold a few targets until the transaction ends. On SQLite, `write()` holds everything already."""
    database = connection()
    if database.vendor == "postgresql":
        with database.cursor() as cursor:
            cursor.execute(
                f"SELECT pg_advisory_xact_lock({advisory_key(name)}) FROM {TARGETS}", [sorted(targets)]
            )


def advisory_key(name: str) -> str:
    return f"{zlib.crc32(name.encode()) >> 1}, (target %% 2147483647)::int"


def is_migrated() -> bool:
    from django.db.migrations.executor import MigrationExecutor

    executor = MigrationExecutor(connection())
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())


def is_guest() -> bool:
    """Whether this write runs inside a transaction of the host's, which may last long."""
    return WRITING[connection()].guest


def after_commit(callback: Callable[[], object], using: str | None = None) -> None:
    """With the eager worker, which is for tests that never commit, it waits only for our own write to end."""
    if settings().WORKER != "eager":
        transaction.on_commit(callback, using or alias())
    elif writing := WRITING.get(connection()):
        writing.callbacks.append(callback)
    else:
        callback()
