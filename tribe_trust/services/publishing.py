"""Stores a finished refit: only the rows that moved, in transactions so short that no vote waits long."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import numpy as np
from django.db.models import F
from django.utils import timezone

from tribe_trust.common import jobs
from tribe_trust.common.db import blobs, bulk
from tribe_trust.common.db.transactions import alias, short_write
from tribe_trust.core.facts import Roster
from tribe_trust.core.fingerprints import SLOTS, differing
from tribe_trust.core.model import Arrays
from tribe_trust.jobs import PROPOSITION, REFIT
from tribe_trust.models import Change, Fit, Topic
from tribe_trust.queries.fitted import signature, source_records
from tribe_trust.queries.loading import READ_ROWS, Loaded, Outdated
from tribe_trust.queries.scores import least_voters
from tribe_trust.services import disclosing, groups, results, trust
from tribe_trust.services.reputations import Authors
from tribe_trust.services.stored import EXACT_ROWS, TOLERANCE, Rows, as_rows, moved, read_stored
from tribe_trust.services.topics import kept
from tribe_trust.services.trust import Learned
from tribe_trust.storage.results import totals

# Rows are compared and written this many at a time.
STEP_ROWS = 400
NEWCOMER_OPINIONS = 5


def borrowed_digest(roster: Roster) -> str:
    borrowed = roster.hits_elsewhere, roster.misses_elsewhere, np.nan_to_num(roster.risk_elsewhere, nan=-1)
    return hashlib.sha256(np.concatenate(borrowed).tobytes()).hexdigest()


class Publication:
    """Make it before the facts are read: it notes where things stood, by versions and not by the clock."""

    def __init__(self, topic: Topic, *, exact: bool) -> None:
        self.topic, self.exact, self.started, self.clock = topic, exact, time.time(), time.monotonic()
        self.signature = signature(topic)
        self.fits = Fit.objects.using(alias()).filter(topic=topic)
        self.before = self.fits.first() or Fit(topic=topic)
        changes = Change.objects.using(alias()).filter(topic=topic)
        self.changes = set(changes.values_list("id", flat=True))
        self.revisions = _revisions(topic)
        self.relearned, self.fingerprint = True, self.before.summary.get("fingerprint", "")

    def publish(self, loaded: Loaded, learned: Learned, columns: Arrays) -> Fit:
        self._write_trust(loaded, learned)
        self._note_opinions(columns)
        self._write_results(columns)
        self._write_reputations(Authors(self.topic, loaded, learned, columns))
        self._finish(loaded, learned)
        return self.fits.get()

    @contextmanager
    def _step(self) -> Iterator[None]:
        with short_write(pause=not self.exact):
            if signature(kept(self.topic)) != self.signature:
                raise Outdated
            yield

    def _tolerance(self, rows: int) -> float:
        return 1e-12 if self.exact or rows <= EXACT_ROWS else TOLERANCE

    def _write_trust(self, loaded: Loaded, learned: Learned) -> None:
        records = source_records(learned.state.sources, len(loaded.source_ids))
        if self.before.signature != self.signature:
            # While the sources' rows are of two forms, none of them may be read.
            with self._step():
                Fit.objects.update_or_create(topic=self.topic, defaults={"signature": {}})
        scores = trust.Scores(self.topic, loaded, learned, records)
        for rows in scores.moved(self._tolerance(len(records)), STEP_ROWS):
            with self._step():
                scores.write(rows)
        for source_ids in bulk.chunks(scores.departed(), STEP_ROWS):
            with self._step():
                scores.delete(source_ids)
        with self._step():
            groups.write_groups(self.topic, loaded, learned.groups)
            state = blobs.pack(topic=vars(learned.state.topic), layout={"sources": records[:0]})
            self.fits.update(signature=self.signature, state=state)

    def _write_results(self, columns: Arrays) -> None:
        """A result that was revised since the start may know newer facts, so it is revised once more."""
        tolerance = self._tolerance(len(columns["id"]))
        due: Rows = {}
        seen: dict[int, int] = {}
        for begin in range(0, len(columns["id"]), STEP_ROWS):
            part = {name: column[begin : begin + STEP_ROWS] for name, column in columns.items()}
            old, then = read_stored(self.topic, part["id"].tolist()), self._revisions_of(part["id"])
            rows = as_rows(self.topic, part, old)
            shown = disclosing.due(self.topic, rows, old.shown, relearned=self.relearned, tolerance=tolerance)
            for each, row in rows.items():
                was = old.results.get(each)
                if not was or was["revision"] != then[each] or each in shown or moved(was, row, tolerance):
                    due[each], seen[each] = row, then[each]
                if len(due) >= STEP_ROWS:
                    self._flush(due, seen)
        if due:
            self._flush(due, seen)

    def _flush(self, due: Rows, seen: dict[int, int]) -> None:
        with self._step():
            overtaken = results.write_unless_revised(
                self.topic, due, seen, live=False, relearned=self.relearned
            )
            jobs.mark(PROPOSITION, overtaken)
        due.clear()
        seen.clear()

    def _write_reputations(self, authors: Authors) -> None:
        for rows in authors.moved(self._tolerance(len(authors.ids)), STEP_ROWS, relearned=self.relearned):
            with self._step():
                authors.write(rows)
        if self.topic.reputations.using(alias()).count() > len(authors.ids):
            with self._step():
                authors.delete_departed()

    def _note_opinions(self, columns: Arrays) -> None:
        """Whether members may see what this refit learned, which one vote alone would give away."""
        if least := least_voters(self.topic):
            now = bytes(columns["fingerprint"].sum(0, np.uint16))
            changed = differing(bytes.fromhex(self.fingerprint), now).sum()
            self.relearned = not (self.fingerprint and 0 < changed < min(least, SLOTS))
            self.fingerprint = now.hex() if self.relearned else self.fingerprint

    def _revisions_of(self, ids: Any) -> dict[int, int]:
        known, revision = self.revisions
        place = known.searchsorted(ids).clip(max=len(known) - 1)
        return dict(
            zip(ids.tolist(), np.where(known[place] == ids, revision[place], -1).tolist(), strict=True)
        )

    def _finish(self, loaded: Loaded, learned: Learned) -> None:
        statuses, opinions, counted = totals(self.topic.pk)
        speakers = loaded.speakers()
        said = learned.sources["opinions"][speakers]
        # The total that they are a share of leaves out the banned.
        newcomers = (said < NEWCOMER_OPINIONS) & ~loaded.facts.roster.banned[speakers]
        histogram, _ = np.histogram(learned.sources["trust"][speakers], 10, (0, 1))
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
                sources=len(said),
                summary={
                    "statuses": statuses,
                    "trust_histogram": histogram.tolist(),
                    "newcomer_opinions": int(said[newcomers].sum()),
                    "camps": self.topic.rules.camps(learned),
                    "risk": learned.risk and asdict(learned.risk),
                    "source_range": [*loaded.source_ids[:1].tolist(), *loaded.source_ids[-1:].tolist()],
                    "fingerprint": self.fingerprint,
                },
            )


def _revisions(topic: Topic) -> Any:
    """The ids of its results in order, and their revisions."""
    walk = topic.propositions.using(alias()).order_by("id").values_list("id", "result__revision")
    pages = [np.array([[0, -1]])]
    while page := list(walk.filter(id__gt=pages[-1][-1, 0])[:READ_ROWS]):
        pages.append(np.array([(each, -1 if revision is None else revision) for each, revision in page]))
    return np.ascontiguousarray(np.concatenate(pages).T)
