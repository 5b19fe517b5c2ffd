"""Locks that outlast a transaction. Each ends with the process that holds it, so none depends on a clock."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from typing import Any

from django.core.files import locks
from django.db import connections

from tribe_trust.common.db.transactions import TARGETS, advisory_key, connection


def hold(name: str, target: int, *, wait: bool) -> AbstractContextManager[bool]:
    """Hold a target across transactions. Gives False if someone else has it and `wait` is off.

    On SQLite all targets of a name are one. Inside a transaction nothing is held, because its holder may
    be waiting for that transaction.
    """
    database: Any = connection()
    if database.in_atomic_block or (database.vendor == "sqlite" and database.is_in_memory_db()):
        return nullcontext(True)
    if database.vendor == "sqlite":
        return _hold_file(f"{database.settings_dict['NAME']}-{name}.lock", wait)
    return _hold_advisory(database.alias, name, target, wait)


@contextmanager
def _hold_file(path: str, wait: bool) -> Iterator[bool]:
    with open(os.open(path, os.O_RDONLY | os.O_CREAT, 0o666), "rb") as file:
        held = locks.lock(file, locks.LOCK_EX | (0 if wait else locks.LOCK_NB))
        try:
            yield held
        finally:
            if held:
                locks.unlock(file)


@contextmanager
def _hold_advisory(alias: str, name: str, target: int, wait: bool) -> Iterator[bool]:
    """In a transaction on a second connection, since a transaction pooler would lose a session's lock."""
    with closing(connections.create_connection(alias)) as other:
        other.set_autocommit(False)
        with other.cursor() as cursor:
            cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
            function = "pg_advisory_xact_lock" if wait else "pg_try_advisory_xact_lock"
            cursor.execute(f"SELECT {function}({advisory_key(name)}) FROM {TARGETS}", [[target]])
            held = wait or cursor.fetchone()[0]
        try:
            yield held
        finally:
            if other.is_usable():
                other.rollback()
