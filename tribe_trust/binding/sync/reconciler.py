"""Makes a topic's stored opinions equal to what the host's rows say now.

It compares states and replays no events, so neither their order nor a repeat matters.
"""

import time
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

from tribe_trust import services
from tribe_trust.binding.declarations.field_map import FieldMap
from tribe_trust.binding.sync.authors import changed_authors
from tribe_trust.binding.sync.evidence import Brought, store_evidence
from tribe_trust.binding.sync.host_rows import Fetch, Pair, existing, read, seconds_reader
from tribe_trust.binding.sync.stored_opinions import Stored, costing_karma, propositions, settled, stored_on
from tribe_trust.common.clock import UNKNOWN_TIME
from tribe_trust.common.db import bulk
from tribe_trust.common.db.erased import erased_at
from tribe_trust.common.keys import ANONYMOUS, CLASSIFIER_PREFIX
from tribe_trust.common.people import USER_PREFIX
from tribe_trust.models import Erasure, Opinion, Proposition, Topic
from tribe_trust.services.report_details import drop_withdrawn_details

TRIES = 5

# The answer and the host's time of each opinion.
Said = dict[Pair, tuple[Any, Any]]


@dataclass
class Tally:
    """Host rows that were read, and what had to change."""

    rows: int = 0
    new: int = 0
    changed: int = 0
    withdrawn: int = 0
    deleted: int = 0
    problems: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Reconciler:
    """`live` says that the changes have just been made, and `dated` that rows with no time are recent.

    `created` has the pairs of the rows that are known to be new.
    """

    field_map: FieldMap
    topic: Topic
    live: bool = True
    dated: bool = True
    dry_run: bool = False
    created: Collection[Pair] = ()

    def run(
        self,
        fetch: Fetch,
        subjects: Collection[str] = (),
        sources: Collection[str] | None = None,
        stored: Stored | None = None,
    ) -> Tally:
        """`fetch` gives all rows that count on their subjects and on `subjects`, from `sources` or all.

        No lock is held on the host. Instead the rows are read again after each write, so that of two
        racing writers the last one sees that it was out of date.
        """
        tally, fetched, covered = Tally(), fetch(), set(subjects)
        # A second report says the same as the first, but may reopen a case.
        repeated = self.created if self.field_map.kind.reopenable else ()
        for _ in range(TRIES):
            wanted, tally.problems, named, evidence = read(self.field_map, fetched)
            tally.rows = len(fetched)
            covered.update(map(str, {row[1] for row in fetched}))
            stored = stored or stored_on(self.topic, self.field_map, covered, sources)
            held = stored.opinions
            changes = {
                pair: said
                for pair, said in wanted.items()
                if (old := held.get(pair)) is None or old[0] != said[0] or pair in repeated
            }
            for pair in self._erased({pair: said for pair, said in changes.items() if pair not in held}):
                del changes[pair]
            spoken_of = {pair[0] for pair in changes}
            authors = changed_authors(stored.authors, named, spoken_of)
            rowless = [
                pair for pair in held.keys() - wanted.keys() if not pair[1].startswith(CLASSIFIER_PREFIX)
            ]
            disliked = self._deleted_in_disfavour({pair[0] for pair in rowless})
            rowless = [pair for pair in rowless if pair[0] not in disliked]
            withdrawn = [held[pair][2] for pair in rowless]
            dated = self._newly_dated(stored, wanted, changes)
            replaced = len(changes.keys() & held.keys())
            tally.new += len(changes) - replaced
            tally.changed += replaced + len(dated) + len(authors.keys() - spoken_of)
            tally.withdrawn += len(withdrawn)
            # First, so that a vote is weighed with its evidence.
            informed = 0 if self.dry_run else self._store_evidence(evidence, wanted, stored, changes)
            if self.dry_run or not (changes or withdrawn or authors or dated or informed):
                break
            if authors:
                table = {"proposition": list(authors), "source": list(authors.values())}
                services.record_authors(self.topic, table, by_host=True)
            # A row keeps its date when it is edited, but what is first said after a verdict earns no trust.
            self._record(changes, stored.settled if self.live else (), replace=True)
            self._record(dated, (), replace=False)
            for chunk in bulk.chunks(withdrawn):
                services.withdraw_opinions(Opinion.objects.filter(pk__in=chunk), by_host=True)
            if rowless and self.field_map.kind.hides:
                drop_withdrawn_details(self.topic, {pair[0] for pair in rowless})
            before, fetched, stored = fetched, fetch(), None
            if fetched == before:
                break
            self._undo_revivals([*changes, *(evidence if informed else ())])
        return tally

    def drop_deleted(self, keys: Collection[str]) -> tuple[set[str], Tally]:
        """Deal with the propositions whose host objects are gone, and return the keys of those objects.

        A settled one only loses its opinions. Otherwise deleting spam would clear those who vouched for it.
        One that costs its author karma stays as it is.
        """
        if self.field_map.subject.model is None or not keys:
            return set(), Tally()
        gone = set(keys) - existing(self.field_map.subject.model, keys).keys()
        found = dict(propositions(self.topic, gone - costing_karma(self.topic, gone), "id", "key"))
        kept = settled(found)
        tally = self.run(list, [found[pk] for pk in kept]) if kept else Tally()
        dropped = list(found.keys() - kept)
        for chunk in () if self.dry_run else bulk.chunks(dropped):
            services.delete_propositions(Proposition.objects.filter(pk__in=chunk), by_host=True)
        return gone, replace(tally, deleted=len(dropped))

    def _deleted_in_disfavour(self, keys: Collection[str]) -> set[str]:
        """Their votes stay although the rows are gone, or deleting spam would restore its author's karma."""
        if not (self.field_map.subject.model and self.field_map.binding.author and keys):
            return set()
        return costing_karma(self.topic, set(keys) - existing(self.field_map.subject.model, keys).keys())

    def _store_evidence(
        self, evidence: dict[Pair, list[Any]], wanted: Said, stored: Stored, changes: Said
    ) -> int:
        """An identifier dates from its row or its opinion, so that no sync makes it last longer."""
        now, rows = time.time(), []
        seconds = seconds_reader(self.field_map, now)
        for pair, cells in evidence.items():
            # A pair that is in neither belongs to someone who was erased.
            if (held := stored.opinions.get(pair)) or pair in changes:
                said = held[1] if held and pair not in changes else now
                rows.append(Brought(pair, cells, seconds(wanted[pair][1]) or said, is_new=held is None))
        return store_evidence(self.field_map, self.topic, rows) if rows else 0

    def _erased(self, new: Said) -> list[Pair]:
        """The pairs whose source has been erased, unless their row is known to be newer than that."""
        pairs = [pair for pair in new if pair not in self.created]
        erased = erased_at(Erasure, (pair[1] for pair in pairs))
        seconds = seconds_reader(self.field_map, time.time())
        return [
            pair for pair in pairs if pair[1] in erased and (seconds(new[pair][1]) or 0) <= erased[pair[1]]
        ]

    def _newly_dated(self, stored: Stored, wanted: Said, changes: Said) -> Said:
        """What was backfilled before the binding had its `time`."""
        if self.field_map.time is None:
            return {}
        undated = {pair for pair, held in stored.opinions.items() if held[1] == UNKNOWN_TIME}
        seconds = seconds_reader(self.field_map, time.time())
        return {
            pair: wanted[pair]
            for pair in undated
            if pair in wanted and pair not in changes and seconds(wanted[pair][1]) is not None
        }

    def _undo_revivals(self, written: Collection[Pair]) -> None:
        """An object or a user that was deleted between our read and our write must stay deleted."""
        self.drop_deleted({subject for subject, _ in written})
        if self.field_map.prefix == USER_PREFIX and self.field_map.source.model:
            users = {source.removeprefix(USER_PREFIX) for _, source in written if source != ANONYMOUS}
            for user in users - existing(self.field_map.source.model, users).keys():
                services.erase_person(self.field_map.source_key(user))

    def _record(self, opinions: Said, late: Collection[str], *, replace: bool) -> None:
        """Those on the subjects in `late` are dated now."""
        if not opinions:
            return
        now = time.time()
        seconds, undated = seconds_reader(self.field_map, now), now if self.dated else None
        table = {
            "proposition": [pair[0] for pair in opinions],
            "source": [pair[1] for pair in opinions],
            "answer": [said[0] for said in opinions.values()],
            "time": [
                now if pair[0] in late else undated if when is None or when == "" else seconds(when)
                for pair, (_, when) in opinions.items()
            ],
        }
        services.record_opinions(self.topic, table, replace=replace, by_host=True)
