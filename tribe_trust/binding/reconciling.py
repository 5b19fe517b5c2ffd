"""Makes a topic's stored opinions equal to what the host's rows say now.

It compares states and replays no events, so neither their order nor a repeat matters.
"""

import time as clock
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time
from typing import Any

from django.db.models import QuerySet

from tribe_trust import services
from tribe_trust.binding.authors import Authors, changed_authors, stored_authors
from tribe_trust.binding.reading import Pair, as_rows, existing, read
from tribe_trust.binding.wiring import Wiring
from tribe_trust.common.clock import as_seconds
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias
from tribe_trust.common.keys import ANONYMOUS, key_fault
from tribe_trust.common.people import USER_PREFIX
from tribe_trust.exceptions import Conflict
from tribe_trust.models import Erasure, Opinion, Proposition, Source, Topic

TRIES = 5

# The id and answer of each stored opinion that counts.
Held = dict[Pair, tuple[int, Any]]


@dataclass
class Tally:
    """Host rows that were read, and what had to change."""

    rows: int = 0
    new: int = 0
    changed: int = 0
    withdrawn: int = 0
    deleted: int = 0
    problems: dict[str, str] = field(default_factory=dict)


def stored_topic(wiring: Wiring, *, adopt: bool = False) -> Topic | None:
    """Refuses a topic whose opinions came from elsewhere, because following would withdraw them."""
    topic = Topic.objects.using(alias()).filter(name=wiring.topic).first()
    foreign = topic and topic.bound_to != wiring.model._meta.label and not adopt
    if foreign and Proposition.objects.using(alias()).filter(topic=topic).exists():
        raise Conflict(
            f"Topic {wiring.topic!r} holds data that did not come from {wiring.model._meta.label}. "
            "Bind another topic, or have that data replaced with trust_sync --adopt"
        )
    return topic


def bound_topic(wiring: Wiring, *, adopt: bool = False) -> Topic:
    """Created, or brought in line with the declaration, if need be."""
    topic, wanted = stored_topic(wiring, adopt=adopt), wiring.topic_settings
    if topic and wanted == {name: getattr(topic, name) for name in wanted}:
        return topic
    return services.ensure_topic(wiring.topic, **wanted)


@dataclass(frozen=True)
class Reconciler:
    """`live` says that the changes have just been made, and `dated` that rows with no time are recent.

    `created` has the pairs of the rows that are known to be new.
    """

    wiring: Wiring
    topic: Topic
    live: bool = True
    dated: bool = True
    dry_run: bool = False
    created: Collection[Pair] = ()

    def run(
        self, rows: QuerySet[Any], subjects: Collection[str] = (), sources: Collection[str] | None = None
    ) -> Tally:
        """`rows` are all that count on their own subjects and on `subjects`, from `sources` or from all.

        No lock is held on the host. Instead the rows are read again after each write, so that of two
        racing writers the last one sees that it was out of date.
        """
        query = as_rows(self.wiring, rows)
        tally, fetched, covered = Tally(), list(query.all()), set(subjects)
        # A second report says the same as the first, but may reopen a case.
        repeated = self.created if self.wiring.kind.reopenable else ()
        for _ in range(TRIES):
            wanted, tally.problems, named = read(self.wiring, fetched)
            tally.rows = len(fetched)
            covered.update(map(str, {row[1] for row in fetched}))
            if sources is not None and len(covered) == len(sources) == 1:
                stored, known = self._stored_one((min(covered), min(sources)))
            else:
                stored, known = self._stored(covered, sources), stored_authors(self.topic, named)
            for pair in self._erased({pair: wanted[pair][1] for pair in wanted.keys() - stored.keys()}):
                del wanted[pair]
            changes = {
                pair: said
                for pair, said in wanted.items()
                if pair not in stored or stored[pair][1] != said[0] or pair in repeated
            }
            authors = changed_authors(known, named, {pair[0] for pair in changes})
            withdrawn = [pk for pair, (pk, _) in stored.items() if pair not in wanted]
            replaced = len(changes.keys() & stored.keys())
            tally.new += len(changes) - replaced
            tally.changed += replaced + len(authors.keys() - {pair[0] for pair in changes})
            tally.withdrawn += len(withdrawn)
            if self.dry_run or not (changes or withdrawn or authors):
                break
            if authors:
                table = {"proposition": list(authors), "source": list(authors.values())}
                services.record_authors(self.topic, table, by_host=True)
            self._write(changes, withdrawn)
            before, fetched = fetched, list(query.all())
            if fetched == before:
                break
            self._undo_revivals(changes)
        return tally

    def drop_deleted(self, keys: Collection[str]) -> tuple[set[str], Tally]:
        """Deal with the propositions whose host objects are gone, and return the keys of those objects.

        A settled one only loses its opinions. Otherwise deleting spam would clear those who vouched for it.
        """
        if self.wiring.subject.model is None or not keys:
            return set(), Tally()
        gone = set(keys) - existing(self.wiring.subject.model, keys).keys()
        settled = self._settled(gone)
        tally = self.run(self.wiring.counted().none(), settled) if settled else Tally()
        dropped = list(self._propositions(gone - settled))
        for chunk in () if self.dry_run else bulk.chunks(dropped):
            services.delete_propositions(Proposition.objects.filter(pk__in=chunk))
        return gone, replace(tally, deleted=len(dropped))

    def _erased(self, times: dict[Pair, Any]) -> list[Pair]:
        """The pairs whose source has been erased, unless their row is known to be newer than that."""
        digests = {pair: Erasure.digest_of(pair[1]) for pair in times if pair not in self.created}
        found = dict(bulk.lookup(Erasure, {"digest": list(set(digests.values()))}, ["digest", "timestamp"]))
        undated, now = replace(self, dated=False), clock.time()
        return [
            pair
            for pair, digest in digests.items()
            if digest in found and (undated._seconds(times[pair], now) or 0) <= found[digest]
        ]

    def _undo_revivals(self, written: Collection[Pair]) -> None:
        """An object or a user that was deleted between our read and our write must stay deleted."""
        self.drop_deleted({subject for subject, _ in written})
        if self.wiring.prefix == USER_PREFIX and self.wiring.source.model:
            users = {source.removeprefix(USER_PREFIX) for _, source in written if source != ANONYMOUS}
            for user in users - existing(self.wiring.source.model, users).keys():
                services.erase_person(self.wiring.source_key(user))

    def _propositions(self, keys: Iterable[str]) -> dict[int, str]:
        valid = [key for key in keys if not key_fault(key)]
        return dict(
            bulk.lookup(Proposition, {"topic": [self.topic.pk] * len(valid), "key": valid}, ["id", "key"])
        )

    def _settled(self, keys: Iterable[str]) -> set[str]:
        settled = Proposition.objects.using(alias()).filter(topic=self.topic.pk, verdict__isnull=False)
        chunks = bulk.chunks([key for key in keys if not key_fault(key)])
        return {
            key for chunk in chunks for key in settled.filter(key__in=chunk).values_list("key", flat=True)
        }

    def _stored(self, subjects: Collection[str], sources: Collection[str] | None) -> Held:
        answer = self.wiring.kind.answer_field
        propositions = self._propositions(subjects)
        fields = ["id", "proposition", "source", answer]
        if sources is None:
            rows = bulk.lookup(Opinion, {"proposition": list(propositions)}, fields)
            people = dict(bulk.lookup(Source, {"id": list({row[2] for row in rows})}, ["id", "key"]))
        else:
            valid = [key for key in sources if not key_fault(key)]
            people = dict(bulk.lookup(Source, {"key": valid}, ["id", "key"]))
            pairs = {
                "proposition": [each for each in propositions for _ in people],
                "source": list(people) * len(propositions),
            }
            rows = bulk.lookup(Opinion, pairs, fields)
        return {
            (propositions[proposition], people[source]): (pk, said)
            for pk, proposition, source, said in rows
            if said not in (None, "") and source in people
        }

    def _stored_one(self, pair: Pair) -> tuple[Held, Authors]:
        """A single vote is worth a query of its own, which brings the author too."""
        if any(map(key_fault, pair)):
            return {}, {}
        sources = Source._meta.db_table
        for pk, said, author in bulk.select(
            f"SELECT said.id, said.{self.wiring.kind.answer_field}, "
            f"(SELECT key FROM {sources} WHERE id = own.author_id) "
            f"FROM {Proposition._meta.db_table} AS own LEFT JOIN {Opinion._meta.db_table} AS said "
            f"ON said.proposition_id = own.id AND said.source_id = (SELECT id FROM {sources} WHERE key = %s) "
            "WHERE own.topic_id = %s AND own.key = %s",
            [pair[1], self.topic.pk, pair[0]],
        ):
            return {} if said in (None, "") else {pair: (pk, said)}, {pair[0]: author}
        return {}, {}

    def _write(self, changes: dict[Pair, tuple[Any, Any]], withdrawn: list[int]) -> None:
        if changes:
            now = clock.time()
            # A row keeps its date when it is edited, but what is first said after a verdict earns no trust.
            late = self._settled({pair[0] for pair in changes}) if self.live else ()
            table = {
                "proposition": [pair[0] for pair in changes],
                "source": [pair[1] for pair in changes],
                "answer": [said[0] for said in changes.values()],
                "time": [
                    now if pair[0] in late else self._seconds(said[1], now) for pair, said in changes.items()
                ],
            }
            services.record_opinions(self.topic, table, replace=True, by_host=True)
        for chunk in bulk.chunks(withdrawn):
            services.withdraw_opinions(Opinion.objects.filter(pk__in=chunk), by_host=True)

    def _seconds(self, moment: Any, now: float) -> float | None:
        """A time ahead of the clock counts as now, and one before 1970 as unknown."""
        if moment is None or moment == "":
            return now if self.dated else None
        if isinstance(moment, date) and not isinstance(moment, datetime):
            moment = datetime.combine(moment, time())
        seconds = float(as_seconds(moment))
        return min(seconds, now) if seconds >= 0 else None
