"""Locks that outlast a transaction. Each ends with the process that holds it, so none depends on a clock."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from typing import Any

from django.core.files import locks

from tribe_trust.common.db import forks, sqlite
from tribe_trust.common.db.transactions import TARGETS, advisory_key, connection

POLL_SECONDS = 0.02
# On SQLite, the targets of one name share this many files.
LOCK_FILES = 16


def hold(name: str, target: int, *, seconds: float = 0) -> AbstractContextManager[bool]:
    """Hold a target across transactions. Gives False if someone else still has it after `seconds`.

    Inside a transaction nothing is held, because its holder may be waiting for that transaction.
    """
    database: Any = connection()
    if database.in_atomic_block or (database.vendor == "sqlite" and database.is_in_memory_db()):
        return nullcontext(True)
    if database.vendor == "sqlite":
        return _hold_file(f"{sqlite.file_of(database)}-{name}-{target % LOCK_FILES}.lock", seconds)
    return _hold_advisory(database, name, target, seconds)


def _keep_trying(take: Callable[[], bool], seconds: float) -> bool:
    """A call that blocks would stop every greenlet under gevent, the lock's holder among them."""
    deadline = time.monotonic() + seconds
    while not take():
        if time.monotonic() >= deadline:
            return False
        time.sleep(POLL_SECONDS)
    return True


@contextmanager
def _hold_file(path: str, seconds: float) -> Iterator[bool]:
    try:
        # NFS locks only a file that is open for writing.
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    except PermissionError:
        # Another user made it, as cron may.
        descriptor = os.open(path, os.O_RDONLY)
    with open(descriptor, "rb") as file, forks.not_inherited(descriptor):
        held = _keep_trying(lambda: locks.lock(file, locks.LOCK_EX | locks.LOCK_NB), seconds)
        try:
            yield held
        finally:
            if held:
                locks.unlock(file)


@contextmanager
def _hold_advisory(database: Any, name: str, target: int, seconds: float) -> Iterator[bool]:
    """In a transaction on a second connection, since a transaction pooler would lose a session's lock."""
    other = database.copy()
    # Django's pool is sized for the host's requests.
    other.settings_dict["OPTIONS"].pop("pool", None)

    def take() -> bool:
        with other.cursor() as cursor:
            cursor.execute(
                "SELECT set_config('idle_in_transaction_session_timeout', '0', true), "
                f"pg_try_advisory_xact_lock({advisory_key(name)}) FROM {TARGETS}",
                [[target]],
            )
            return bool(cursor.fetchone()[1])

    with closing(other):
        other.set_autocommit(False)
        with forks.not_inherited(other.connection.fileno()):
            try:
                yield _keep_trying(take, seconds)
            finally:
                if other.is_usable():
                    other.rollback()
