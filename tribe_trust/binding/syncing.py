"""Walks a whole host table, and then the topic, in batches that each commit."""

import hashlib
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db.models import F, QuerySet
from django.utils import timezone

from tribe_trust.binding.paths import every
from tribe_trust.binding.reading import fetcher
from tribe_trust.binding.reconciling import Reconciler, Tally
from tribe_trust.binding.reporting import first_problems
from tribe_trust.binding.stored import bound_topic, stored_topic
from tribe_trust.binding.wiring import Wiring
from tribe_trust.common import jobs
from tribe_trust.common.db.transactions import alias, writer
from tribe_trust.models import Proposition, Sync, Topic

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
    wiring: Wiring,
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
            topic = stored_topic(wiring, adopt=adopt) or Topic(pk=0)
        else:
            topic = bound_topic(wiring, adopt=adopt)
        state = Sync.objects.using(alias()).filter(topic=wiring.topic).first() or Sync()
        signature = _signature(wiring, topic)
        if state.cursor.get("signature") == signature and not (restart or dry_run):
            synced = replace(Synced(**state.cursor), resumed=True)
            progress(synced.rows)
        else:
            synced = Synced(started=time.time(), signature=signature)
        reconciler = Reconciler(
            wiring, topic, live=False, dated=state.finished_at is not None, dry_run=dry_run
        )
        for rows in _batches(reconciler, synced, batch):
            if not dry_run and (synced.differences or synced.resumed):
                _save(wiring, cursor=asdict(synced))
            progress(rows)
        if not dry_run:
            _finish(wiring, synced, time.monotonic() - began)
    return synced


def _signature(wiring: Wiring, topic: Topic) -> str:
    """A sync is not resumed under another declaration, or for a topic that was made anew."""
    try:
        # As SQL, because a Q that holds a subquery prints differently in each process.
        where = str(every(wiring.model).filter(wiring.where).query)
    except EmptyResultSet:
        where = ""
    return hashlib.sha256(f"{topic.pk} {replace(wiring.binding, where=None)} {where}".encode()).hexdigest()


def _batches(reconciler: Reconciler, synced: Synced, size: int) -> Iterator[int]:
    wiring, subject = reconciler.wiring, reconciler.wiring.subject.path
    while synced.proposition is None:
        rows = _after(wiring, synced.subject)
        # A batch ends with a whole subject, because its rows are judged together.
        last = list(rows.order_by(F(subject)).values_list(subject, flat=True)[size - 1 : size])
        tally = reconciler.run(fetcher(wiring, rows.filter(**{f"{subject}__lte": last[0]}) if last else rows))
        synced.add(tally)
        synced.subject, synced.proposition = (str(last[0]), None) if last else (None, 0)
        yield tally.rows
    stored = Proposition.objects.using(alias()).filter(topic=reconciler.topic.pk).order_by("id")
    while found := dict(
        stored.filter(id__gt=synced.proposition).values_list("key", "id")[:BATCH_PROPOSITIONS]
    ):
        gone, tally = reconciler.drop_deleted(found)
        synced.add(tally)
        with_rows = set(map(str, wiring.among(found).values_list(subject, flat=True).distinct()))
        if emptied := found.keys() - gone - with_rows:
            synced.add(reconciler.run(fetcher(wiring, wiring.among(emptied)), emptied))
        synced.proposition = max(found.values())
        yield 0


def _after(wiring: Wiring, subject: str | None) -> QuerySet[Any]:
    if subject is None:
        return wiring.counted().filter(**{f"{wiring.subject.path}__isnull": False})
    return wiring.counted().filter(**{f"{wiring.subject.path}__gt": subject})


@writer
def _save(wiring: Wiring, **fields: Any) -> None:
    Sync.objects.update_or_create(topic=wiring.topic, defaults=fields)


@writer
def _finish(wiring: Wiring, synced: Synced, seconds: float) -> None:
    report = {"bad_rows": synced.bad_rows, "problems": synced.problems}
    _save(wiring, cursor={}, finished_at=timezone.now(), seconds=seconds, **report)
    # A later fault may concern rows that this sync had passed already.
    Sync.objects.filter(topic=wiring.topic, fault_at__lte=synced.started).update(fault="")
