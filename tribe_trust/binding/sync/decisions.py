"""Carries decisions between the host's own moderation and a flag topic, in both directions.

A proposition's `host_verdict` is what the host's fields said when they were last read, and only a change in
that is a decision of the host's moderators. What we do to the host is noted there too, so it never comes back
as a verdict. `host_hidden` is whether the host has hidden the object, so the host is never asked to repeat
its own decision.
"""

import time
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet

from tribe_trust import services
from tribe_trust.binding.declarations import moderation, paths
from tribe_trust.binding.declarations.field_map import FieldMap
from tribe_trust.binding.sync.authors import name_authors
from tribe_trust.binding.sync.stored_opinions import bound_topic, propositions
from tribe_trust.common.db import bulk
from tribe_trust.common.db.primary import on_primary
from tribe_trust.common.db.transactions import alias, writer
from tribe_trust.common.people import parsed
from tribe_trust.models import Event, Proposition, Result, Sync, Topic
from tribe_trust.queries.scores import with_staleness
from tribe_trust.services import events
from tribe_trust.services.topics import kept
from tribe_trust.services.verdicts import lock_verdicts

# The `host_verdict` while we hide or show the object. If that is interrupted, the event is delivered again.
CHANGING = "changing"
REASON = "Decided on the site"
AT_ONCE = 500
# The cases at the head of the queue, which are compared with the host on each tick.
LEADING_CASES = 200


def _subjects(field_map: FieldMap, keys: Collection[str] | None = None) -> QuerySet[Any]:
    model: Any = field_map.subject.model
    rows = paths.every(model)
    return rows if keys is None else rows.filter(pk__in=parsed(model._meta.pk, keys))


def _host_verdicts(field_map: FieldMap, keys: Collection[str]) -> dict[str, str]:
    """Of the objects that exist. It is empty where the host has not decided, and `upheld` prevails."""
    declared, subjects = field_map.binding.moderation, _subjects(field_map, keys)
    found: dict[str, str] = {}
    for verdict, condition in (("", Q()), ("no", declared.dismissed), ("yes", declared.upheld)):
        if condition is not None:
            found |= {str(pk): verdict for pk in subjects.filter(condition).values_list("pk", flat=True)}
    return found


def _changes(field_map: FieldMap, topic: Topic, keys: Collection[str]) -> dict[str, tuple[str, str]]:
    """The old and the new `host_verdict`. An object that nobody reported is a case only if it is upheld."""
    seen = dict(propositions(topic, keys, "key", "host_verdict"))
    return {
        key: (old, new)
        for key, new in _host_verdicts(field_map, keys).items()
        if (old := seen.get(key, "")) not in (new, CHANGING) and (key in seen or new == "yes")
    }


def read_verdicts(field_map: FieldMap, topic: Topic, keys: Collection[str]) -> int:
    """Record what the host's moderators have decided on these objects. Returns how many had changed."""
    if not field_map.binding.moderation.reads_verdicts:
        return 0
    changed = (_changes(field_map, topic, chunk) for chunk in bulk.chunks(sorted(keys), AT_ONCE))
    return sum(_record(field_map, topic, list(each)) for each in changed if each)


@writer
def _record(field_map: FieldMap, topic: Topic, keys: list[str]) -> int:
    topic = kept(topic)
    lock_verdicts(topic.pk)
    name_authors(field_map, topic, keys)
    ids = bulk.ids_for(Proposition, keys, {"topic": topic.pk})
    bulk.lookup(Proposition, {"id": sorted(ids)}, ["id"], lock="change")
    # Read again under the lock, which keeps `act_on_host` from starting.
    changes, moves = _changes(field_map, topic, keys), defaultdict(list)
    for key, move in changes.items():
        moves[move].append(key)
    is_past = not Sync.objects.filter(topic=topic.name, has_past_verdicts=True).exists()
    for (old, new), moved in moves.items():
        hidden = {"host_hidden": new == "yes"} if "yes" in (old, new) else {}
        topic.propositions.filter(key__in=moved).update(host_verdict=new, **hidden)
        # To restore what was removed is to dismiss its case.
        if answer := new or ("no" if old == "yes" else ""):
            size, when = len(moved), None if is_past else time.time()
            table = {"proposition": moved, "answer": [answer] * size, "time": [when] * size}
            # Where the two pasts disagree, the object stays hidden.
            services.record_verdicts(topic, table, reason=REASON, replace=answer == "yes" or not is_past)
    return len(changes)


def read_leading(field_map: FieldMap, topic: Topic) -> None:
    """Many hosts moderate with `update()`, and the next whole sync may be far off."""
    if field_map.binding.moderation.reads_verdicts:
        waiting = topic.results.filter(priority__gt=0, priority__isnull=False).order_by("-priority")
        read_verdicts(field_map, topic, list(waiting.values_list("key", flat=True)[:LEADING_CASES]))


@on_primary()
def sync_decisions(field_map: FieldMap, topic: Topic) -> int:
    """For a whole topic, after its reports. Returns how many of the host's verdicts had changed."""
    declared, changed = field_map.binding.moderation, 0
    if declared.reads_verdicts:
        changed += sum(
            read_verdicts(field_map, topic, keys) for keys in _pages(topic.propositions.all(), "key")
        )
        if declared.upheld is not None:
            removed = _subjects(field_map).filter(declared.upheld)
            changed += sum(read_verdicts(field_map, topic, keys) for keys in _pages(removed, "pk"))
        _note_past_is_read(topic)
    if declared.acts:
        _announce_again(topic)
    return changed


def _pages(rows: QuerySet[Any], column: str) -> Iterator[list[str]]:
    rest = ordered = rows.order_by(column).values_list(column, flat=True)
    while page := list(rest[:AT_ONCE]):
        yield list(map(str, page))
        rest = ordered.filter((f"{column}__gt", page[-1]))


@writer
def _note_past_is_read(topic: Topic) -> None:
    Sync.objects.update_or_create(topic=topic.name, defaults={"has_past_verdicts": True})


def _announce_again(topic: Topic) -> None:
    """What was hidden before the binding could act, or in a process that had not declared it."""
    on_its_way = Event.objects.filter(signal="hidden_changed", topic=topic.name, key=OuterRef("key"))
    results: QuerySet[Any] = with_staleness(Result.objects.filter(topic=topic))
    unmatched = ~Q(hidden=F("proposition__host_hidden")) | Q(proposition__host_verdict=CHANGING)
    behind = results.filter(unmatched, ~Exists(on_its_way), stale=False).values_list("key", "hidden")
    for chunk in bulk.chunks([(key, not hidden, hidden) for key, hidden in behind]):
        writer(events.record_changes)("hidden_changed", topic, "proposition", chunk)


@on_primary()
def act_on_host(field_map: FieldMap, key: str) -> None:
    """Have the host hide or show one object, as its case now stands. It is safe to repeat."""
    topic = bound_topic(field_map)
    # First, so that a removal by the host's moderators is not taken for ours, and later undone.
    _read_case(field_map, topic, key)
    while order := _begin(topic, key):
        verdict = _carry_out(field_map, key, order)
        if verdict is None:
            _finish(topic, key, not order.hide, order.host_verdict)
        else:
            _finish(topic, key, order.hide, verdict)
        # What the host's moderators decided in the meantime was passed over.
        _read_case(field_map, topic, key)
        if verdict is not None:
            return


def _read_case(field_map: FieldMap, topic: Topic, key: str) -> None:
    if propositions(topic, [key], "id"):
        read_verdicts(field_map, topic, [key])


class Order(NamedTuple):
    """To hide or to show an object whose fields gave `host_verdict`. That is CHANGING if it is unknown."""

    hide: bool
    host_verdict: str


@writer
def _begin(topic: Topic, key: str) -> Order | None:
    """None if the host is up to date. A case that was deleted is shown."""
    case = Proposition.objects.using(alias()).filter(topic=topic, key=key)
    if not (held := case.select_for_update(no_key=True).first()):
        return Order(hide=False, host_verdict=CHANGING)
    answer, reopened, hidden = case.values_list("verdict__answer", "result__reopened", "result__hidden").get()
    # The verdict comes first, because a result lags behind it until a worker has run.
    hidden = answer == "yes" or bool(hidden and (not answer or reopened))
    if hidden == held.host_hidden and held.host_verdict != CHANGING:
        return None
    case.update(host_verdict=CHANGING)
    return Order(hidden, held.host_verdict)


def _carry_out(field_map: FieldMap, key: str, order: Order) -> str | None:
    """Returns the `host_verdict` that this leaves, or None if the host's moderators have decided first.

    The object is locked, so that no change of theirs is overwritten or taken for ours.
    """
    declared, subjects = field_map.binding.moderation, _subjects(field_map, [key]).select_for_update()
    with transaction.atomic(subjects.db):
        if (subject := subjects.first()) is None:
            return ""
        now = _host_verdicts(field_map, [key]).get(key, "")
        if declared.reads_verdicts and order.host_verdict not in (now, CHANGING):
            return None
        if act := declared.hide if order.hide else declared.show:
            moderation.carry_out(act, subject)
        return _host_verdicts(field_map, [key]).get(key, "")


@writer
def _finish(topic: Topic, key: str, hidden: bool, verdict: str) -> None:
    topic.propositions.filter(key=key).update(host_verdict=verdict, host_hidden=hidden)
