"""Transactions and locks on the database that the site routes our models to."""

import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import wraps
from typing import ParamSpec, TypeVar

from django.db import OperationalError, connections, router, transaction
from django.db.backends.base.base import BaseDatabaseWrapper

from tribe_trust.models import Mark

P = ParamSpec("P")
T = TypeVar("T")

SQLITE_PATIENCE_SECONDS = 60
DEADLOCK = "40P01"
DEADLOCK_TRIES = 3


def alias() -> str:
    return router.db_for_write(Mark)


def connection() -> BaseDatabaseWrapper:
    return connections[alias()]


@contextmanager
def write() -> Iterator[None]:
    """`atomic()` on the routed database.

    SQLite refuses a writer at once if its transaction has already read, so the lock is taken first.
    """
    database = connection()
    deadline = time.monotonic() + (0 if database.in_atomic_block else SQLITE_PATIENCE_SECONDS)
    while True:
        with ExitStack() as stack:
            try:
                stack.enter_context(transaction.atomic(database.alias))
                if database.vendor == "sqlite":
                    with database.cursor() as cursor:
                        cursor.execute(f"DELETE FROM {Mark._meta.db_table} WHERE 0")
            except OperationalError as error:
                if "database is locked" not in str(error) or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
                continue
            yield
            return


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


def after_commit(callback: Callable[[], object]) -> None:
    transaction.on_commit(callback, alias())


def lock(name: str, targets: Sequence[int], *, most: int | None = None) -> list[int]:
    """Hold targets until the transaction ends. With `most`, take that many free ones and do not wait."""
    database = connection()
    if database.vendor == "sqlite":
        return list(targets[:most])
    key, rows = _lock_key(name), "unnest(%s::bigint[]) AS target"
    with database.cursor() as cursor:
        if most is None:
            cursor.execute(f"SELECT target, pg_advisory_xact_lock({key}) FROM {rows}", [sorted(targets)])
        else:
            cursor.execute(
                f"SELECT target FROM {rows} WHERE pg_try_advisory_xact_lock({key}) LIMIT %s",
                [list(targets), most],
            )
        return [row[0] for row in cursor.fetchall()]


def is_locked(name: str, target: int) -> bool:
    """Whether another transaction holds this target. If not, none can until this one ends."""
    database = connection()
    if database.vendor == "sqlite":
        return False
    with database.cursor() as cursor:
        row = "(SELECT %s::bigint) AS given(target)"
        cursor.execute(f"SELECT pg_try_advisory_xact_lock_shared({_lock_key(name)}) FROM {row}", [target])
        return not cursor.fetchone()[0]


def _lock_key(name: str) -> str:
    return f"{zlib.crc32(name.encode()) >> 1}, (target %% 2147483647)::int"
