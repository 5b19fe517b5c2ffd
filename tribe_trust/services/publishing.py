"""Stores a finished refit: only the rows that moved, in transactions so short that no vote waits long."""

import hashlib
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from django.db.models import F
from django.utils import timezone

from tribe_trust.common import jobs
from tribe_trust.common.db import blobs, bulk
from tribe_trust.common.db.transactions import alias, connection, write
from tribe_trust.core.facts import Roster
from tribe_trust.core.model import Arrays
from tribe_trust.jobs import PROPOSITION, REFIT
from tribe_trust.models import Change, Fit, Result, Topic
from tribe_trust.queries.fitted import signature, source_records
from tribe_trust.queries.loading import Loaded, Outdated, read_rows
from tribe_trust.services import results, trust
from tribe_trust.services.topics import kept
from tribe_trust.services.trust import Learned

WRITE_ROWS = {"sqlite": 400, "postgresql": 1000}
# Each refit moves every number a little. A table with more than EXACT_ROWS keeps the old number while it is
# within this share of the new one, or of 1.
TOLERANCE = 0.002
EXACT_ROWS = 500
NEWCOMER_OPINIONS = 5


def borrowed_digest(roster: Roster) -> str:
    return hashlib.sha256(roster.hits_elsewhere.tobytes() + roster.misses_elsewhere.tobytes()).hexdigest()


class Publication:
    """Make it before the facts are read: it notes where things stood, by versions and not by the clock."""

    def __init__(self, topic: Topic, *, exact: bool) -> None:
        self.topic, self.exact, self.started, self.clock = topic, exact, time.time(), time.monotonic()
        self.signature, self.size = signature(topic), WRITE_ROWS[connection().vendor]
        self.fits = Fit.objects.using(alias()).filter(topic=topic)
        self.before = self.fits.first() or Fit(topic=topic)
        changes = Change.objects.using(alias()).filter(topic=topic)
        self.changes = set(changes.values_list("id", flat=True))
        self.revisions = _revisions(topic)

    def publish(self, loaded: Loaded, learned: Learned, columns: Arrays) -> Fit:
        self._write_trust(loaded, learned)
        self._write_results(columns)
        self._finish(loaded, learned)
        return self.fits.get()

    @contextmanager
    def _step(self) -> Iterator[None]:
        began = time.monotonic()
        with write():
            if signature(kept(self.topic)) != self.signature:
                raise Outdated
            yield
        # SQLite keeps no queue: a writer only gets in if it finds the lock free when it next looks.
        if connection().vendor == "sqlite" and not (self.exact or connection().in_atomic_block):
            time.sleep(time.monotonic() - began)

    def _tolerance(self, rows: int) -> float:
        return 1e-12 if self.exact or rows <= EXACT_ROWS else TOLERANCE

    def _write_trust(self, loaded: Loaded, learned: Learned) -> None:
        records = source_records(learned.state.sources, len(loaded.source_ids))
        if self.before.signature != self.signature:
            # While the sources' rows are of two forms, none of them may be read.
            with self._step():
                Fit.objects.update_or_create(topic=self.topic, defaults={"signature": {}})
        scores = trust.Scores(self.topic, loaded, learned, records)
        for rows in scores.moved(self._tolerance(len(records)), self.size):
            with self._step():
                scores.write(rows)
        for source_ids in bulk.chunks(scores.departed(), self.size):
            with self._step():
                scores.delete(source_ids)
        with self._step():
            trust.write_groups(self.topic, loaded.source_ids, learned)
            state = blobs.pack(topic=vars(learned.state.topic), layout={"sources": records[:0]})
            self.fits.update(signature=self.signature, state=state)

    def _write_results(self, columns: Arrays) -> None:
        """A result that was revised since the start may know newer facts, so it is revised once more."""
        tolerance, size = self._tolerance(len(columns["id"])), read_rows() // 4
        moved: results.Rows = {}
        seen: dict[int, int] = {}
        for begin in range(0, len(columns["id"]), size):
            part = {name: column[begin : begin + size] for name, column in columns.items()}
            rows = results.as_rows(self.topic, part)
            old, then = results.stored_results(list(rows)), self._revisions_of(part["id"])
            for each, row in rows.items():
                if (
                    each not in old
                    or old[each]["revision"] != then[each]
                    or _moved(old[each], row, tolerance)
                ):
                    moved[each], seen[each] = row, then[each]
                if len(moved) >= self.size:
                    self._flush(moved, seen)
        if moved:
            self._flush(moved, seen)

    def _flush(self, moved: results.Rows, seen: dict[int, int]) -> None:
        with self._step():
            jobs.mark(PROPOSITION, results.write_unless_revised(self.topic, moved, seen, live=False))
        moved.clear()
        seen.clear()

    def _revisions_of(self, ids: Any) -> dict[int, int]:
        known, revision = self.revisions
        place = known.searchsorted(ids).clip(max=len(known) - 1)
        return dict(
            zip(ids.tolist(), np.where(known[place] == ids, revision[place], -1).tolist(), strict=True)
        )

    def _finish(self, loaded: Loaded, learned: Learned) -> None:
        statuses, opinions, counted = _totals(self.topic)
        said = learned.sources["opinions"]
        with self._step():
            for chunk in bulk.chunks(sorted(counted & self.changes)):
                Change.objects.filter(id__in=chunk).delete()
            # These are in the totals now, but they have not been learned from.
            for chunk in bulk.chunks(sorted(counted - self.changes)):
                Change.objects.filter(id__in=chunk).update(opinions=0, old_status="", new_status="")
            if not self.fits.filter(version=self.before.version).exists():
                # Another refit ran beside this one, and either may have overwritten the other.
                jobs.mark(REFIT, [self.topic.pk])
            self.fits.update(
                version=F("version") + 1,
                borrowed=borrowed_digest(loaded.facts.roster),
                started=self.started,
                finished_at=timezone.now(),
                seconds=time.monotonic() - self.clock,
                opinions=opinions,
                propositions=statuses.total(),
                sources=len(loaded.source_ids),
                summary={
                    "statuses": statuses,
                    "trust_histogram": np.histogram(learned.sources["trust"], 10, (0, 1))[0].tolist(),
                    "newcomer_opinions": int(said[said < NEWCOMER_OPINIONS].sum()),
                },
            )


def _moved(old: dict[str, Any], new: dict[str, Any], tolerance: float) -> bool:
    for name, cell in new.items():
        if not (isinstance(cell, float) and isinstance(old[name], float)):
            if cell != old[name]:
                return True
        elif abs(cell - old[name]) > tolerance * max(1, abs(cell)):
            return True
    return False


def _revisions(topic: Topic) -> Any:
    """The ids of its results in order, and their revisions."""
    walk = topic.propositions.using(alias()).order_by("id").values_list("id", "result__revision")
    pages, size = [np.array([[0, -1]])], read_rows()
    while page := list(walk.filter(id__gt=pages[-1][-1, 0])[:size]):
        pages.append(np.array([(each, -1 if revision is None else revision) for each, revision in page]))
    return np.ascontiguousarray(np.concatenate(pages).T)


def _totals(topic: Topic) -> tuple[Counter[str], int, set[int]]:
    """Its results by status, their opinions, and the ids of the changes that these include."""
    rows = bulk.select(
        f"SELECT status, COUNT(*), SUM(opinions) FROM {Result._meta.db_table} WHERE topic_id = %s "
        f"GROUP BY status UNION ALL SELECT NULL, id, 0 FROM {Change._meta.db_table} WHERE topic_id = %s",
        [topic.pk, topic.pk],
    )
    statuses = Counter({status: size for status, size, _ in rows if status})
    return statuses, sum(row[2] for row in rows), {row[1] for row in rows if not row[0]}
