"""Keeps SQLite's single lock from failing the host's requests, or from making them queue.

A transaction that takes the write lock as it begins never fails, but runs alone. One that begins without it
runs beside others, but is refused at once if it has read and then meets another writer. So a transaction that
is likely to write takes the lock first, and any other is begun again if it turns out to need it.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any
from weakref import WeakSet

from django.db import OperationalError
from django.db.backends.base.base import BaseDatabaseWrapper

WAIT_SECONDS = 20
READ = re.compile(r"[\s(]*SELECT\b", re.IGNORECASE)
SAVEPOINT = re.compile(r"\s*(SAVEPOINT|RELEASE|ROLLBACK TO)\b", re.IGNORECASE)
# Scores move in the background, and on PostgreSQL too a transaction may write after they have.
OUR_TABLES = re.compile(r"\b(tribe_trust|consuasor_advice)_")

# The connections that are now serving a request with a safe method, such as GET.
READING: WeakSet[BaseDatabaseWrapper] = WeakSet()


def share_politely(database: Any) -> None:
    """Have a new connection wait for the lock and not fail, in all that the site's own OPTIONS leave open."""
    options = database.settings_dict["OPTIONS"]
    if "transaction_mode" not in options and _transactions(database) is None:
        # In first place, because `execute_wrapper()` removes the last one when its block ends.
        database.execute_wrappers.insert(0, Transactions(database))
    if "timeout" not in options and "busy_timeout" not in options.get("init_command", ""):
        database.connection.execute(f"PRAGMA busy_timeout = {WAIT_SECONDS * 1000}")
    # A transaction that outgrows the page cache would otherwise shut readers out until it ends.
    database.connection.execute("PRAGMA cache_spill = OFF")


class Transactions:
    """An execute wrapper that decides when a connection's transactions take the write lock."""

    def __init__(self, database: Any) -> None:
        self.database = database
        # Whether the latest transaction has had the lock.
        self.locked = True
        # What it did before that.
        self.reads: list[tuple[str, Any]] = []
        self.savepoints: list[str] = []

    def __call__(self, execute: Callable[..., Any], sql: str, params: Any, many: bool, context: Any) -> Any:
        if sql == "BEGIN":
            self.locked = not (self.database in READING or self.database.settings_dict["ATOMIC_REQUESTS"])
            self.reads, self.savepoints = [], []
            return execute("BEGIN IMMEDIATE" if self.locked else sql, params, many, context)
        if self.locked or not self.database.connection.in_transaction:
            return execute(sql, params, many, context)
        if SAVEPOINT.match(sql):
            self.savepoints.append(sql)
            return execute(sql, params, many, context)
        if READ.match(sql):
            result = execute(sql, params, many, context)
            self.reads.append((sql, params))
            return result
        params = list(params) if many else params
        try:
            result = execute(sql, params, many, context)
        except OperationalError as error:
            if not (is_locked(error) and self.reads and self._begin_again()):
                raise
            result = execute(sql, params, many, context)
        self.locked, self.reads = True, []
        return result

    def _begin_again(self) -> bool:
        """With the lock. False if the host's rows that it had read have changed: it must then fail."""
        driver = self.database.connection
        with self.database.wrap_database_errors:
            before = self._read_again()
            driver.execute("ROLLBACK")
            try:
                driver.execute("BEGIN IMMEDIATE")
            finally:
                # Django still has blocks to roll back, even if the wait for the lock ran out.
                for statement in [*["BEGIN"] * (not driver.in_transaction), *self.savepoints]:
                    driver.execute(statement)
            return self._read_again() == before

    def _read_again(self) -> list[Any]:
        with closing(self.database.create_cursor()) as cursor:
            return [cursor.execute(*read).fetchall() for read in self.reads if not OUR_TABLES.search(read[0])]


def _transactions(database: BaseDatabaseWrapper) -> Transactions | None:
    return next((each for each in database.execute_wrappers if isinstance(each, Transactions)), None)


def is_locked(error: OperationalError) -> bool:
    return "database is locked" in str(error)


def has_lock(database: BaseDatabaseWrapper) -> bool:
    """Whether the open transaction is known to hold the write lock."""
    if transactions := _transactions(database):
        return transactions.locked
    return getattr(database, "transaction_mode", None) in ("IMMEDIATE", "EXCLUSIVE")


def file_of(database: BaseDatabaseWrapper) -> str:
    """SQLite is asked, because `NAME` may be a URI, a relative path or a link."""
    database.ensure_connection()
    return str(database.connection.execute("PRAGMA database_list").fetchall()[0][2])


@contextmanager
def unlocked_until_write(database: BaseDatabaseWrapper) -> Iterator[None]:
    """Ends the empty transaction that `atomic()` has just begun, and begins it again at the first write."""
    driver = database.connection

    def begin_first(execute: Callable[..., object], sql: str, *rest: object) -> object:
        if not driver.in_transaction and not sql.lstrip().upper().startswith("SELECT"):
            with database.wrap_database_errors:
                driver.execute("BEGIN IMMEDIATE")
        return execute(sql, *rest)

    driver.commit()
    with database.execute_wrapper(begin_first):
        yield
