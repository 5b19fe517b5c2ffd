"""Collects what a host transaction touched, and reconciles it once that commits."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from django.db import connections
from django.db.backends.base.base import BaseDatabaseWrapper

from tribe_trust.binding import paths, reporting
from tribe_trust.binding.prepared import pair_rows, row_ends
from tribe_trust.binding.reading import Pair, Row, fetcher
from tribe_trust.binding.reconciling import Reconciler
from tribe_trust.binding.stored import bound_topic, topic_and_pair
from tribe_trust.binding.wiring import Wiring
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import after_commit

SUBJECTS_AT_ONCE = 500
# With more sources than this, it is cheaper to read all rows of the subjects than each combination.
SOURCES_AT_ONCE = 50


@dataclass
class Touched:
    pairs: set[Pair] = field(default_factory=set)
    # Primary keys by route. The pairs of the rows that reach them are looked up after the commit.
    objects: defaultdict[str, set[Any]] = field(default_factory=lambda: defaultdict(set))
    subjects: set[str] = field(default_factory=set)
    deleted: set[str] = field(default_factory=set)
    # The pairs of rows that have just been created.
    created: set[Pair] = field(default_factory=set)


# What a rollback leaves here is reconciled with the next commit, to no effect.
PENDING: WeakKeyDictionary[BaseDatabaseWrapper, dict[Wiring, Touched]] = WeakKeyDictionary()


def touch(
    wiring: Wiring,
    using: str,
    *,
    pairs: Iterable[Pair] = (),
    objects: Iterable[tuple[str, Any]] = (),
    subjects: Iterable[str] = (),
    deleted: Iterable[str] = (),
    created: Iterable[Pair] = (),
) -> None:
    waiting = PENDING.setdefault(connections[using], {})
    touched = waiting.get(wiring) or waiting.setdefault(wiring, Touched())
    touched.pairs.update(pairs)
    touched.subjects.update(subjects)
    touched.deleted.update(deleted)
    touched.created.update(created)
    for route, pk in objects:
        touched.objects[route].add(pk)
    # Each change asks again, because a savepoint's rollback drops its callbacks. The first call does all.
    after_commit(partial(_flush, waiting, wiring), using)


def locate(wiring: Wiring, route: str, pks: Collection[Any]) -> dict[Any, Pair]:
    """The pair of each row that reaches these objects, whether the row counts or not."""
    rows: list[Row] = []
    if not route and len(pks) == 1 and paths.is_plain(wiring.model._base_manager):
        rows = row_ends(wiring, *pks)
    else:
        for chunk in bulk.chunks(list(pks)):
            reaching = wiring.about_subjects(paths.every(wiring.model)).filter(
                (paths.joined(route, "pk__in"), chunk)
            )
            rows += reaching.values_list("pk", wiring.subject.path, wiring.source.path)
    return {
        pk: (str(subject), wiring.source_key(source)) for pk, subject, source in rows if subject is not None
    }


def _flush(waiting: dict[Wiring, Touched], wiring: Wiring) -> None:
    if touched := waiting.pop(wiring, None):
        with reporting.contained(wiring.topic):
            _reconcile(wiring, touched)


def _reconcile(wiring: Wiring, touched: Touched) -> None:
    for route, pks in touched.objects.items():
        touched.pairs.update(locate(wiring, route, pks).values())
    if not (touched.pairs or touched.subjects or touched.deleted):
        return
    if len(touched.pairs) == 1 and not (touched.subjects or touched.deleted):
        _reconcile_one(wiring, min(touched.pairs), touched.created)
        return
    reconciler = Reconciler(wiring, bound_topic(wiring), created=touched.created)
    gone, _ = reconciler.drop_deleted(touched.deleted)
    sources_of = defaultdict(set)
    for subject, source in touched.pairs:
        sources_of[subject].add(source)
    for subjects in bulk.chunks(sorted((sources_of.keys() | touched.subjects) - gone), SUBJECTS_AT_ONCE):
        named = set().union(*(sources_of[subject] for subject in subjects))
        sources = named if len(named) <= SOURCES_AT_ONCE and touched.subjects.isdisjoint(subjects) else None
        tally = reconciler.run(fetcher(wiring, wiring.among(subjects, sources)), subjects, sources)
        reporting.report_bad_rows(wiring, tally.problems)


def _reconcile_one(wiring: Wiring, pair: Pair, created: Collection[Pair]) -> None:
    """The usual save."""
    subjects, sources = [pair[0]], [pair[1]]
    topic, stored = topic_and_pair(wiring, pair)
    fetch = pair_rows(wiring, pair) or fetcher(wiring, wiring.among(subjects, sources))
    tally = Reconciler(wiring, topic, created=created).run(fetch, subjects, sources, stored)
    reporting.report_bad_rows(wiring, tally.problems)
