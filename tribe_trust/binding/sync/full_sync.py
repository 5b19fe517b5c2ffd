"""Walks a whole host table, and then the topic, in batches that each commit."""

import hashlib
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db.models import F, QuerySet
from django.utils import timezone

from tribe_trust.binding.declarations.field_map import FieldMap
from tribe_trust.binding.declarations.paths import every
from tribe_trust.binding.sync.decisions import sync_decisions
from tribe_trust.binding.sync.faults import first_problems
from tribe_trust.binding.sync.host_rows import fetcher
from tribe_trust.binding.sync.reconciler import Reconciler, Tally
from tribe_trust.binding.sync.stored_opinions import bound_topic, stored_topic
from tribe_trust.common import jobs
from tribe_trust.common.db.transactions import alias, writer
from tribe_trust.common.jobs import children
from tribe_trust.models import Proposition, Sync, Topic
from tribe_trust.services.erasures import adopt_erasures

# Small enough that on SQLite the site's own writes never wait long for the lock.
BATCH_ROWS = 5_000
BATCH_PROPOSITIONS = 5_000


@dataclass
class Synced(Tally):
    """A sync's totals and how far it has come. `problems` holds the first of the `bad_rows`."""

    bad_rows: int = 0
    started: float = 0
    signature: str = ""
    # The last subject whose rows are done. Once all are, `proposition` is the last id that is checked.
    subject: str | None = None
    proposition: int | None = None
    resumed: bool = False

    @property
    def differences(self) -> int:
        return self.new + self.changed + self.withdrawn + self.deleted

    def add(self, tally: Tally) -> None:
        self.rows += tally.rows
        self.new += tally.new
        self.changed += tally.changed
        self.withdrawn += tally.withdrawn
        self.deleted += tally.deleted
        self.bad_rows += len(tally.problems)
        self.problems = first_problems(self.problems | tally.problems)


def sync(
    field_map: FieldMap,
    *,
    restart: bool = False,
    adopt: bool = False,
    dry_run: bool = False,
    batch: int = BATCH_ROWS,
    progress: Callable[[int], object] = lambda rows: None,
) -> Synced:
    """Goes on from where an interrupted sync stopped. `progress` is told how many rows were read."""
    began = time.monotonic()
    with jobs.postponed():
        if dry_run:
            topic = stored_topic(field_map, adopt=adopt) or Topic(pk=0)
        else:
            topic = bound_topic(field_map, adopt=adopt)
            adopt_erasures()
        state = Sync.objects.using(alias()).filter(topic=field_map.topic).first() or Sync()
        signature = _signature(field_map, topic)
        if state.cursor.get("signature") == signature and not (restart or dry_run):
            synced = replace(Synced(**state.cursor), resumed=True)
            progress(synced.rows)
        else:
            synced = Synced(started=time.time(), signature=signature)
        reconciler = Reconciler(
            field_map, topic, live=False, dated=state.finished_at is not None, dry_run=dry_run
        )
        for rows in _batches(reconciler, synced, batch):
            if not dry_run and (synced.differences or synced.resumed):
                _save(field_map, cursor=asdict(synced))
            progress(rows)
        if not dry_run:
            synced.changed += sync_decisions(field_map, topic)
            _finish(field_map, synced, time.monotonic() - began + children.startup_seconds)
    return synced


def _signature(field_map: FieldMap, topic: Topic) -> str:
    """A sync is not resumed under another declaration, or for a topic that was made anew."""
    try:
        # As SQL, because a Q that holds a subquery prints differently in each process.
        where = str(every(field_map.model).filter(field_map.where).query)
    except EmptyResultSet:
        where = ""
    return hashlib.sha256(f"{topic.pk} {replace(field_map.binding, where=None)} {where}".encode()).hexdigest()


def _batches(reconciler: Reconciler, synced: Synced, size: int) -> Iterator[int]:
    field_map, subject = reconciler.field_map, reconciler.field_map.subject.path
    while synced.proposition is None:
        rows = _after(field_map, synced.subject)
        # A batch ends with a whole subject, because its rows are judged together.
        last = list(rows.order_by(F(subject)).values_list(subject, flat=True)[size - 1 : size])
        tally = reconciler.run(
            fetcher(field_map, rows.filter(**{f"{subject}__lte": last[0]}) if last else rows)
        )
        synced.add(tally)
        synced.subject, synced.proposition = (str(last[0]), None) if last else (None, 0)
        yield tally.rows
    stored = Proposition.objects.using(alias()).filter(topic=reconciler.topic.pk).order_by("id")
    while found := dict(
        stored.filter(id__gt=synced.proposition).values_list("key", "id")[:BATCH_PROPOSITIONS]
    ):
        gone, tally = reconciler.drop_deleted(found)
        synced.add(tally)
        with_rows = set(map(str, field_map.among(found).values_list(subject, flat=True).distinct()))
        if emptied := found.keys() - gone - with_rows:
            synced.add(reconciler.run(fetcher(field_map, field_map.among(emptied)), emptied))
        synced.proposition = max(found.values())
        yield 0


def _after(field_map: FieldMap, subject: str | None) -> QuerySet[Any]:
    if subject is None:
        return field_map.counted().filter(**{f"{field_map.subject.path}__isnull": False})
    return field_map.counted().filter(**{f"{field_map.subject.path}__gt": subject})


@writer
def _save(field_map: FieldMap, **fields: Any) -> None:
    Sync.objects.update_or_create(topic=field_map.topic, defaults=fields)


@writer
def _finish(field_map: FieldMap, synced: Synced, seconds: float) -> None:
    report = {"bad_rows": synced.bad_rows, "problems": synced.problems}
    _save(field_map, cursor={}, finished_at=timezone.now(), seconds=seconds, **report)
    # A later fault may concern rows that this sync had passed already.
    Sync.objects.filter(topic=field_map.topic, fault_at__lte=synced.started).update(fault="")
