"""Collects what a host transaction touched, and reconciles it once that commits."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from django.db import connections
from django.db.backends.base.base import BaseDatabaseWrapper

from tribe_trust.binding.declarations import paths
from tribe_trust.binding.declarations.field_map import FieldMap
from tribe_trust.binding.sync import faults
from tribe_trust.binding.sync.decisions import read_verdicts
from tribe_trust.binding.sync.host_rows import Pair, Row, fetcher
from tribe_trust.binding.sync.reconciler import Reconciler
from tribe_trust.binding.sync.stored_opinions import bound_topic, topic_and_pair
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
    # The subjects that were saved, perhaps by one of the host's moderators.
    saved: set[str] = field(default_factory=set)


# What a rollback leaves here is reconciled with the next commit, to no effect.
PENDING: WeakKeyDictionary[BaseDatabaseWrapper, dict[FieldMap, Touched]] = WeakKeyDictionary()


def touch(
    field_map: FieldMap,
    using: str,
    *,
    pairs: Iterable[Pair] = (),
    objects: Iterable[tuple[str, Any]] = (),
    subjects: Iterable[str] = (),
    deleted: Iterable[str] = (),
    created: Iterable[Pair] = (),
    saved: Iterable[str] = (),
) -> None:
    waiting = PENDING.setdefault(connections[using], {})
    touched = waiting.get(field_map) or waiting.setdefault(field_map, Touched())
    touched.pairs.update(pairs)
    touched.subjects.update(subjects)
    touched.deleted.update(deleted)
    touched.created.update(created)
    touched.saved.update(saved)
    for route, pk in objects:
        touched.objects[route].add(pk)
    # Each change asks again, because a savepoint's rollback drops its callbacks. The first call does all.
    after_commit(partial(_flush, waiting, field_map), using)


def locate(field_map: FieldMap, route: str, pks: Collection[Any]) -> dict[Any, Pair]:
    """The pair of each row that reaches these objects, whether the row counts or not."""
    rows: list[Row] = []
    for chunk in bulk.chunks(list(pks)):
        reaching = field_map.about_subjects(paths.every(field_map.model)).filter(
            (paths.joined(route, "pk__in"), chunk)
        )
        rows += reaching.values_list("pk", field_map.subject.path, field_map.source.path)
    return {
        pk: (str(subject), field_map.source_key(source))
        for pk, subject, source in rows
        if subject is not None
    }


def _flush(waiting: dict[FieldMap, Touched], field_map: FieldMap) -> None:
    if touched := waiting.pop(field_map, None):
        with faults.contained(field_map.topic):
            _reconcile(field_map, touched)
            if touched.saved:
                read_verdicts(field_map, bound_topic(field_map), touched.saved)


def _reconcile(field_map: FieldMap, touched: Touched) -> None:
    for route, pks in touched.objects.items():
        touched.pairs.update(locate(field_map, route, pks).values())
    if not (touched.pairs or touched.subjects or touched.deleted):
        return
    if len(touched.pairs) == 1 and not (touched.subjects or touched.deleted):
        _reconcile_one(field_map, min(touched.pairs), touched.created)
        return
    reconciler = Reconciler(field_map, bound_topic(field_map), created=touched.created)
    gone, _ = reconciler.drop_deleted(touched.deleted)
    sources_of = defaultdict(set)
    for subject, source in touched.pairs:
        sources_of[subject].add(source)
    for subjects in bulk.chunks(sorted((sources_of.keys() | touched.subjects) - gone), SUBJECTS_AT_ONCE):
        named = set().union(*(sources_of[subject] for subject in subjects))
        sources = named if len(named) <= SOURCES_AT_ONCE and touched.subjects.isdisjoint(subjects) else None
        tally = reconciler.run(fetcher(field_map, field_map.among(subjects, sources)), subjects, sources)
        faults.report_bad_rows(field_map, tally.problems)


def _reconcile_one(field_map: FieldMap, pair: Pair, created: Collection[Pair]) -> None:
    """The usual save."""
    subjects, sources = [pair[0]], [pair[1]]
    topic, stored = topic_and_pair(field_map, pair)
    fetch = fetcher(field_map, field_map.among(subjects, sources))
    tally = Reconciler(field_map, topic, created=created).run(fetch, subjects, sources, stored)
    faults.report_bad_rows(field_map, tally.problems)
