"""Keeps a process that the host forks from inheriting our worker's locks and SQLite connections.

SQLite keeps its locks' state in memory, so a child that was forked during a transaction would find the
database locked for ever. A fork therefore asks the worker to pause between two transactions.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connections

# The worker may be waiting for the very transaction from which the host forks, so a fork waits no longer.
FORK_WAIT_SECONDS = 0.15


class Gate:
    """The worker passes it before each transaction, and a fork shuts it."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.open, self.clear = threading.Event(), threading.Event()
        self.open.set()
        self.clear.set()
        self.worker: int | None = None

    @contextmanager
    def working(self) -> Iterator[None]:
        """Around the worker's use of the database. Its connections are closed at the end."""
        self._enter()
        try:
            yield
        finally:
            self._leave()

    def let_fork_pass(self) -> None:
        if self.open.is_set() or self.worker != threading.get_ident():
            return
        if not any(each.in_atomic_block for each in connections.all(initialized_only=True)):
            self._leave()
            self._enter()

    def _enter(self) -> None:
        self.clear.clear()
        while not self.open.is_set():
            self.clear.set()
            self.open.wait()
            self.clear.clear()
        self.worker = threading.get_ident()

    def _leave(self) -> None:
        try:
            connections.close_all()
        finally:
            self.worker = None
            self.clear.set()

    def before_fork(self) -> None:
        if self.worker != threading.get_ident():
            self.open.clear()
            self.clear.wait(FORK_WAIT_SECONDS)

    def after_fork(self) -> None:
        self.open.set()


gate = Gate()
_lock_descriptors: set[int] = set()


@contextmanager
def not_inherited(descriptor: int) -> Iterator[None]:
    """A lock lasts while any process has its file or socket open, so a child must not keep it."""
    _lock_descriptors.add(descriptor)
    try:
        yield
    finally:
        _lock_descriptors.discard(descriptor)


def _start_child() -> None:
    gate.reset()
    while _lock_descriptors:
        # The number stays taken, since the object that owns it may still close it.
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), _lock_descriptors.pop(), inheritable=False)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=gate.before_fork, after_in_parent=gate.after_fork, after_in_child=_start_child)
