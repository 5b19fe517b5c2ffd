"""Keeps SQLite's single lock from failing the host's requests."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper

WAIT_SECONDS = 20


def share_politely(database: Any) -> None:
    """Have a new connection wait for the lock and not fail, in all that the site's own OPTIONS leave open."""
    options = database.settings_dict["OPTIONS"]
    # With ATOMIC_REQUESTS this would make every page wait for every other.
    if "transaction_mode" not in options and not database.settings_dict["ATOMIC_REQUESTS"]:
        database.transaction_mode = "IMMEDIATE"
    if "timeout" not in options and "busy_timeout" not in options.get("init_command", ""):
        database.connection.execute(f"PRAGMA busy_timeout = {WAIT_SECONDS * 1000}")
    # A transaction that outgrows the page cache would otherwise shut readers out until it ends.
    database.connection.execute("PRAGMA cache_spill = OFF")


def begins_locked(database: BaseDatabaseWrapper) -> bool:
    return getattr(database, "transaction_mode", None) in ("IMMEDIATE", "EXCLUSIVE")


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
