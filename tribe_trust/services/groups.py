"""Stores what a refit's detectors found, so that each finding keeps its id and gains a history."""

import logging
import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any

from django.db.models import Model
from django.utils import timezone

from tribe_trust.common.columns import Ints
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import after_commit, alias, lock
from tribe_trust.core import model
from tribe_trust.models import Group, GroupEvent, Proposition, Source, Topic
from tribe_trust.queries.loading import Loaded
from tribe_trust.services import events

# Hosts are told to listen to this name.
logger = logging.getLogger("tribe_trust.services.trust")

What = GroupEvent.What
# The table that links groups to each of their parts.
LINKS: dict[str, Any] = {"source": Group.members.through, "proposition": Group.propositions.through}
# A group that keeps growing, or keeps shrinking, gets one event for this long.
GATHERED = timedelta(days=1)


@dataclass(frozen=True)
class Finding:
    """A refit's group. `parts` has the ids of its sources and its propositions, by the keys of `LINKS`."""

    found: model.Group
    parts: dict[str, set[int]]

    @property
    def known_by(self) -> str:
        return "source" if len(self.found.sources) else "proposition"


def write_groups(topic: Topic, loaded: Loaded, groups: list[model.Group]) -> None:
    current = Group.objects.using(alias()).filter(topic=topic).current()
    if not (groups or current.exists()):
        return
    # Two refits side by side would each add the same new group.
    lock("groups", [topic.pk])
    findings = [each for each in map(partial(_finding, loaded), groups) if each.parts[each.known_by]]
    matched = _match(topic, findings)
    links = {part: _links_of(part, [group.pk for group in matched.values()]) for part in LINKS}
    staying = {_store(topic, each, matched.get(place), links).pk for place, each in enumerate(findings)}
    for group in current.all():
        if group.pk not in staying:
            group.ended_at = timezone.now()
            group.save(update_fields=["ended_at"])
            _note(group, What.ENDED)


def _finding(loaded: Loaded, found: model.Group) -> Finding:
    def existing(table: type[Model], ids: Ints) -> set[int]:
        """A row may have been erased since the refit read it."""
        return {row[0] for row in bulk.lookup(table, {"id": ids.tolist()}, ["id"], lock="keep")}

    return Finding(
        found,
        {
            "source": existing(Source, loaded.source_ids[found.sources]),
            "proposition": existing(Proposition, loaded.proposition_ids[found.propositions]),
        },
    )


def _match(topic: Topic, findings: list[Finding]) -> dict[int, Group]:
    """The stored group that each finding continues, by the finding's place in the list.

    They are of one kind, and share at least half of the smaller one. Those that share most are paired
    first, so the larger part keeps the id when a group splits or two merge.
    """
    pairs = []
    for place, finding in enumerate(findings):
        part, ids = finding.known_by, finding.parts[finding.known_by]
        shared = Counter(row[0] for row in bulk.lookup(LINKS[part], {part: sorted(ids)}, ["group"]))
        for chunk in bulk.chunks(list(shared)):
            for group in topic.groups.using(alias()).filter(pk__in=chunk, kind=finding.found.kind):
                size = group.size if part == "source" else group.propositions.using(alias()).count()
                if 2 * shared[group.pk] >= min(size, len(ids)):
                    rank = -shared[group.pk], group.ended_at is not None, group.pk, place
                    pairs.append((rank, place, group))
    matched: dict[int, Group] = {}
    taken = set()
    for _, place, group in sorted(pairs):
        if place not in matched and group.pk not in taken:
            matched[place] = group
            taken.add(group.pk)
    return matched


def _links_of(part: str, group_ids: list[int]) -> dict[int, set[int]]:
    links = defaultdict(set)
    for group_id, part_id in bulk.lookup(LINKS[part], {"group": group_ids}, ["group", part]):
        links[group_id].add(part_id)
    return links


def _store(
    topic: Topic, finding: Finding, stored: Group | None, links: dict[str, dict[int, set[int]]]
) -> Group:
    found, size = finding.found, len(finding.parts["source"])
    change = _change(stored, size)
    group = stored or Group(topic=topic, kind=found.kind)
    evidence = {name: float(value) for name, value in found.evidence.items() if math.isfinite(value)}
    if change or (found.strength, evidence) != (group.strength, group.evidence):
        group.size, group.strength, group.evidence, group.ended_at = size, found.strength, evidence, None
        group.save()
    for part, ids in finding.parts.items():
        before = links[part].get(group.pk, set())
        for chunk in bulk.chunks(sorted(before - ids)):
            LINKS[part].objects.filter(group=group, **{f"{part}__in": chunk}).delete()
        bulk.insert(LINKS[part], {part: sorted(ids - before)}, {"group": group.pk})
    if change:
        _note(group, change)
    if change in (What.FOUND, What.RETURNED):
        events.record("group_found", topic, "group", [(str(group.pk), {})])
        after_commit(partial(_warn, topic.name, group))
    return group


def _change(stored: Group | None, size: int) -> str | None:
    if stored is None:
        return What.FOUND
    if stored.ended_at:
        return What.RETURNED
    if size == stored.size:
        return None
    return What.GREW if size > stored.size else What.SHRANK


def _note(group: Group, what: str) -> None:
    last = group.events.using(alias()).order_by("id").last()
    if last and last.what == what and timezone.now() - last.created < GATHERED:
        decided_since = group.audit_entries.using(alias()).filter(created__gt=last.created).exists()
        if not decided_since:
            last.size = group.size
            last.save(update_fields=["size"])
            return
    GroupEvent.objects.create(group=group, what=what, size=group.size)


def _warn(topic: str, group: Group) -> None:
    logger.warning(
        "Found on %r: group %d, kind %s, size %d, strength %.1f",
        topic,
        group.pk,
        group.kind,
        group.size,
        group.strength,
    )
