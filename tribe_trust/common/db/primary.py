"""Keeps the reads that a write depends on away from a replica, which may lag."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from django.db import models, router

M = TypeVar("M", bound=models.Model)

_on_primary = ContextVar("on_primary", default=False)


@contextmanager
def on_primary() -> Iterator[None]:
    """In this block, every `Table` is read from the database that it is written to."""
    token = _on_primary.set(True)
    try:
        yield
    finally:
        _on_primary.reset(token)


class Rows(models.QuerySet[M]):
    @property
    def db(self) -> str:
        return router.db_for_write(self.model) if _on_primary.get() else super().db


class Table(models.Model):
    """The base of our models."""

    objects = Rows.as_manager()

    class Meta:
        abstract = True
        # Foreign keys are followed through it too.
        base_manager_name = "objects"
