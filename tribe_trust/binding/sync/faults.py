"""Logs and stores what goes wrong with a binding, so that it is seen and the host's request goes on."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from itertools import islice
from typing import TypedDict

from django.db import connections, transaction

from tribe_trust.binding.declarations.field_map import FieldMap
from tribe_trust.binding.declarations.paths import InvalidBinding
from tribe_trust.binding.declarations.registry import in_force
from tribe_trust.common.db.transactions import alias, write
from tribe_trust.models import Sync

logger = logging.getLogger("tribe_trust.binding")

KEPT_PROBLEMS = 100


@contextmanager
def contained(topic: str, *, after: str | None = None) -> Iterator[None]:
    """Report any fault instead of raising it. `after` is a database whose commit the report waits for."""
    try:
        yield
    except Exception as error:
        logger.exception("Topic %r missed a change in the host's table. The next sync repairs that.", topic)
        store = partial(_store_fault, topic, repr(error)[:1000])
        if after and connections[after].in_atomic_block:
            transaction.on_commit(store, after)
        else:
            store()


def _store_fault(topic: str, fault: str) -> None:
    # Not `write()`, which would wait for a locked database a second time.
    try:
        with transaction.atomic(alias()):
            Sync.objects.bulk_create(
                [Sync(topic=topic, fault=fault, fault_at=time.time())],
                update_conflicts=True,
                unique_fields=["topic"],
                update_fields=["fault", "fault_at"],
            )
    except Exception as error:
        logger.warning("The fault of topic %r could not be stored: %r", topic, error)


def report_bad_rows(field_map: FieldMap, problems: dict[str, str]) -> None:
    if not problems:
        return

    with write():
        state, _ = Sync.objects.select_for_update().get_or_create(topic=field_map.topic)
        fresh = {pk: cause for pk, cause in problems.items() if state.problems.get(pk) != cause}
        state.problems = first_problems(state.problems | fresh)
        state.bad_rows = max(state.bad_rows, len(state.problems))
        state.save(update_fields=["problems", "bad_rows"])
    for pk, cause in first_problems(fresh).items():
        logger.warning(
            "Topic %r leaves out %s %r: %s", field_map.topic, field_map.model._meta.label, pk, cause
        )


def first_problems(problems: dict[str, str]) -> dict[str, str]:
    return dict(islice(problems.items(), KEPT_PROBLEMS))


class BindingStatus(TypedDict):
    topic: str
    model: str
    synced_at: datetime | None
    syncing: bool
    fault: str
    bad_rows: int
    # Why each of the first bad rows was left out, by its primary key.
    problems: dict[str, str]


def status() -> list[BindingStatus]:
    """For each binding: its last whole sync, and the fault and the bad rows seen in or since that."""

    states = Sync.objects.in_bulk([binding.topic for binding in in_force()])
    report: list[BindingStatus] = []
    for binding in in_force():
        state = states.get(binding.topic) or Sync()
        try:
            model, fault = binding.field_map.model._meta.label, state.fault
        except InvalidBinding as error:
            model, fault = str(binding.host), str(error)
        report.append(
            {
                "topic": binding.topic,
                "model": model,
                "synced_at": state.finished_at,
                "syncing": bool(state.cursor),
                "fault": fault,
                "bad_rows": state.bad_rows,
                "problems": state.problems,
            }
        )
    return report
