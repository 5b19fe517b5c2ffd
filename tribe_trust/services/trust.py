"""Writes what a refit learned about sources: their scores and their history."""

import json
import math
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured
from numpy.typing import NDArray

from tribe_trust.common.columns import Ints
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias
from tribe_trust.core import model
from tribe_trust.fields import RISK_FIELDS
from tribe_trust.models import Source, SourceScore, Tier, Topic, TrustSnapshot
from tribe_trust.queries.loading import Loaded
from tribe_trust.services import events
from tribe_trust.storage.fits import score_rows

SCORE_FIELDS = ("trust", "uncertainty", "opinions", "hits", "misses")
TRUST_STEP = 0.01

Learned = model.Fit[Any, Any]


class Scores:
    """A refit's voters and authors, beside their stored rows. A `row` is an index into its arrays."""

    def __init__(self, topic: Topic, loaded: Loaded, learned: Learned, records: NDArray[np.void]) -> None:
        self.topic, self.ids, self.records = topic, loaded.source_ids, records
        self.columns = dict.fromkeys(RISK_FIELDS, np.full(len(self.ids), np.nan)) | learned.sources
        self.banned, self.voted = loaded.facts.roster.banned, loaded.speakers()
        # TRIBE has no tiers.
        self.tier = self.columns.get("tier", np.zeros(len(self.ids))).astype(int)
        self.old_tier = np.zeros(len(self.ids), int)
        self.extras = [name for name in self.columns if name not in (*SCORE_FIELDS, *RISK_FIELDS)]
        self.charted = np.full(len(self.ids), np.inf)
        self.stored = SourceScore.objects.using(alias()).filter(topic=topic)

    def moved(self, tolerance: float, size: int) -> Iterator[Ints]:
        """The rows that are not stored within this tolerance, `size` at a time."""
        moved = np.ones(len(self.ids), bool)
        for chunk in bulk.chunks(self.ids.tolist(), size):
            if found := score_rows(self.topic.pk, chunk, ("voted", *SCORE_FIELDS, *RISK_FIELDS)):
                ids, states, details, charted, tier, banned, voted, *numbers = zip(*found, strict=True)
                rows = self.ids.searchsorted(ids)
                self.charted[rows], self.old_tier[rows] = np.where(voted, charted, np.inf), tier
                if set(map(len, states)) == {self.records.itemsize}:
                    extras = [[each.get(name) for name in self.extras] for each in map(json.loads, details)]
                    records = np.frombuffer(b"".join(states), self.records.dtype)
                    cells = np.array([banned, voted, *numbers], float).T
                    old = np.column_stack([_flat(records), cells, np.array(extras, float)])
                    close = np.isclose(old, self._numbers(rows), tolerance, tolerance, equal_nan=True)
                    moved[rows] = ~close.all(1)
        rows = np.flatnonzero(moved | (self.tier != self.old_tier))
        return (rows[begin : begin + size] for begin in range(0, len(rows), size))

    def _numbers(self, rows: Ints) -> Any:
        columns = [self.columns[name][rows] for name in (*SCORE_FIELDS, *RISK_FIELDS, *self.extras)]
        standing = self.banned[rows], self.voted[rows]
        return np.column_stack([_flat(self.records[rows]), *standing, *columns]).astype(float)

    def write(self, rows: Ints) -> None:
        # A source may have been erased since the refit read it.
        keys = dict(bulk.lookup(Source, {"id": self.ids[rows].tolist()}, ["id", "key"], lock="keep"))
        rows = rows[np.isin(self.ids[rows], list(keys))]
        ids, trust, charted = self.ids[rows], self.columns["trust"][rows], self.charted[rows]
        # Trust has a history only from a source's first opinion on.
        stepped = (abs(trust - charted) >= TRUST_STEP) & self.voted[rows]
        extras = {name: self.columns[name][rows].tolist() for name in self.extras}
        columns = {name: self.columns[name][rows].tolist() for name in SCORE_FIELDS} | {
            "source": ids.tolist(),
            "opinions": self.columns["opinions"][rows].astype(int).tolist(),
            "details": [
                {name: cell for name, cells in extras.items() if (cell := cells[row]) == cell}
                for row in range(len(ids))
            ],
            "state": self.records[rows].view(f"V{self.records.itemsize}").tolist(),
            "tier": self.tier[rows].tolist(),
            "was_banned": self.banned[rows].tolist(),
            "voted": self.voted[rows].tolist(),
            "charted_trust": np.where(stepped | np.isinf(charted), trust, charted).tolist(),
        }
        for name in RISK_FIELDS:
            columns[name] = [None if math.isnan(cell) else cell for cell in self.columns[name][rows].tolist()]
        bulk.insert(SourceScore, columns, {"topic": self.topic.pk}, unique=["source", "topic"], update=True)
        sources, old, new = (each[stepped].tolist() for each in (ids, charted, trust))
        bulk.insert(
            TrustSnapshot,
            {"source": sources, "trust": new},
            {"topic": self.topic.pk, "day": datetime.now(UTC).date()},
            unique=["source", "topic", "day"],
            update=True,
        )
        changes = zip(sources, old, new, strict=True)
        told = ((keys[each], None if was == np.inf else was, now) for each, was, now in changes)
        events.record_changes("trust_changed", self.topic, "source", told)
        tiers = zip(ids.tolist(), self.old_tier[rows].tolist(), self.tier[rows].tolist(), strict=True)
        self._announce_tiers([(keys[each], was, now) for each, was, now in tiers])

    def _announce_tiers(self, tiers: list[tuple[str, int, int]]) -> None:
        changes = [(key, was, now) for key, was, now in tiers if was != now]
        events.record_changes("tier_changed", self.topic, "source", changes)

    def departed(self) -> list[int]:
        """The stored sources that no longer have an opinion or a proposition here. Ask after the writes."""
        if self.stored.count() == len(self.ids):
            return []
        stored = np.fromiter(self.stored.values_list("source", flat=True), np.intp)
        return list(np.setdiff1d(stored, self.ids).tolist())

    def delete(self, source_ids: Sequence[int]) -> None:
        gone = self.stored.filter(source__in=source_ids)
        self._announce_tiers([(key, was, Tier.NEW) for key, was in gone.values_list("source__key", "tier")])
        gone.delete()


def _flat(records: NDArray[np.void]) -> Any:
    return structured_to_unstructured(records, np.dtype(float))
