"""Stores a finished refit in one transaction, so that no reader sees half of it."""

import hashlib
import logging
import time
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, cast

import numpy as np
from django.utils import timezone

from tribe_trust import signals
from tribe_trust.common import jobs
from tribe_trust.common.clock import as_datetime
from tribe_trust.common.columns import Ints
from tribe_trust.common.db import blobs, bulk
from tribe_trust.common.db.transactions import alias, lock
from tribe_trust.core import model
from tribe_trust.core.facts import Roster
from tribe_trust.core.model import Arrays
from tribe_trust.jobs import PROPOSITION
from tribe_trust.models import Fit, Group, Source, SourceScore, Topic, TrustSnapshot
from tribe_trust.queries.fitted import Fitted, signature, source_records
from tribe_trust.services.results import announce, write_results

logger = logging.getLogger(__name__)

SCORE_FIELDS = ("trust", "uncertainty", "opinions", "hits", "misses")
TRUST_STEP = 0.01
NEWCOMER_OPINIONS = 5
# Live revisions wait for a small refit to be written. A larger one holds this lock, and they step aside.
PUBLISHING = "publishing"
BRIEF_OPINIONS = 20_000
RESULT_ROWS = 100_000

Learned = model.Fit[Any, Any]


@dataclass(frozen=True, kw_only=True)
class Start:
    """Where things stood just before a refit read its facts."""

    started: float
    revisions_seen: int

    @classmethod
    def now(cls, topic: Topic) -> "Start":
        revisions = Fit.objects.using(alias()).values_list("revisions", flat=True).get(topic=topic)
        return cls(started=time.time(), revisions_seen=revisions)


def borrowed_digest(roster: Roster) -> str:
    return hashlib.sha256(roster.hits_elsewhere.tobytes() + roster.misses_elsewhere.tobytes()).hexdigest()


def publish(fitted: Fitted, learned: Learned, results: Arrays, start: Start) -> Fit:
    """Call it inside a transaction. A refit that started later and finished first is left standing."""
    topic, source_ids = fitted.topic, fitted.loaded.source_ids
    opinions, trust = learned.sources["opinions"], learned.sources["trust"]
    if opinions.sum() > BRIEF_OPINIONS:
        lock(PUBLISHING, [topic.pk])
    fit = Fit.objects.using(alias()).select_for_update(no_key=True).get(topic=topic)
    if fit.started > start.started:
        return fit
    statuses: Counter[str] = Counter()
    for begin in range(0, len(results["id"]), RESULT_ROWS):
        columns = {name: column[begin : begin + RESULT_ROWS] for name, column in results.items()}
        revisions = write_results(topic, columns, cast("datetime", as_datetime(start.started)))
        # These were revised live from facts that the refit may not have read.
        jobs.mark(
            PROPOSITION, [each for each, revision in revisions.items() if revision > start.revisions_seen]
        )
        statuses.update(columns["status"].tolist())
    keys = dict(bulk.lookup(Source, {"id": source_ids.tolist()}, ["id", "key"]))
    records = source_records(fitted.state.sources, len(source_ids))
    _write_sources(topic, source_ids, keys, learned, records)
    _write_groups(topic, source_ids, keys, learned)

    fit.version += 1
    fit.signature = signature(topic)
    fit.state = blobs.pack(topic=vars(fitted.state.topic), layout={"sources": records[:0]})
    fit.borrowed = borrowed_digest(fitted.loaded.facts.roster)
    fit.started, fit.revisions_seen = start.started, start.revisions_seen
    fit.finished_at, fit.seconds = timezone.now(), time.time() - start.started
    fit.opinions, fit.propositions, fit.sources = int(opinions.sum()), statuses.total(), len(source_ids)
    fit.summary = {
        "statuses": statuses,
        "trust_histogram": np.histogram(trust, 10, (0, 1))[0].tolist(),
        "newcomer_opinions": int(opinions[opinions < NEWCOMER_OPINIONS].sum()),
    }
    fit.save()
    logger.info("Refitted %r: %d opinions in %.2f s", topic.name, fit.opinions, fit.seconds)
    return fit


def _write_sources(
    topic: Topic, source_ids: Ints, keys: dict[int, str], learned: Learned, records: Any
) -> None:
    scores = SourceScore.objects.using(alias()).filter(topic=topic)
    charted = dict(scores.values_list("source", "charted_trust"))
    for chunk in bulk.chunks(sorted(charted.keys() - keys.keys())):
        scores.filter(source__in=chunk).delete()
    # A source may have been erased since the refit read it.
    existing = np.flatnonzero(np.isin(source_ids, list(keys)))
    for begin in range(0, len(existing), bulk.STATEMENT_ROWS):
        rows = existing[begin : begin + bulk.STATEMENT_ROWS]
        ids = source_ids[rows].tolist()
        columns = {name: column[rows].tolist() for name, column in learned.sources.items()}
        extras = {name: columns.pop(name) for name in list(columns) if name not in SCORE_FIELDS}
        moved = {
            each: trust
            for each, trust in zip(ids, columns["trust"], strict=True)
            if abs(trust - charted.get(each, np.inf)) >= TRUST_STEP
        }
        columns |= {
            "source": ids,
            "opinions": list(map(int, columns["opinions"])),
            "details": [
                {name: cell for name, cells in extras.items() if (cell := cells[row]) == cell}
                for row in range(len(ids))
            ],
            "state": records[rows].view(f"V{records.itemsize}").tolist(),
            "charted_trust": [moved[each] if each in moved else charted[each] for each in ids],
        }
        bulk.insert(SourceScore, columns, {"topic": topic.pk}, unique=["source", "topic"], update=True)
        bulk.insert(
            TrustSnapshot,
            {"source": list(moved), "trust": list(moved.values())},
            {"topic": topic.pk, "day": datetime.now(UTC).date()},
            unique=["source", "topic", "day"],
            update=True,
        )
        if signals.trust_changed.has_listeners(Topic):
            changes = [(keys[each], charted.get(each), trust) for each, trust in moved.items()]
            announce(signals.trust_changed, topic, "source", changes)


def _write_groups(topic: Topic, source_ids: Ints, keys: dict[int, str], learned: Learned) -> None:
    membership = Group.members.through
    stored = {(group.kind, group.anchor): group for group in Group.objects.using(alias()).filter(topic=topic)}
    if not (stored or learned.groups):
        return
    membership.objects.filter(group__topic=topic).delete()
    kept = []
    for found in learned.groups:
        if members := [each for each in source_ids[found.sources].tolist() if each in keys]:
            group = stored.pop((found.kind, min(members)), None) or Group(
                topic=topic, kind=found.kind, anchor=min(members)
            )
            group.size, group.evidence = len(members), {name: float(x) for name, x in found.evidence.items()}
            group.strength = found.strength
            group.save()
            kept += [(group.pk, each) for each in members]
    Group.objects.filter(topic=topic, pk__in=[group.pk for group in stored.values()]).delete()
    bulk.insert(membership, bulk.as_columns(("group", "source"), kept))
