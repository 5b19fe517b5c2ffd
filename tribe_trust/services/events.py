"""Stores each signal with the change that it tells of, and delivers it at least once.

The events about one object form a stream. Whoever changes an object holds its lock, so a stream's ids are in
the order of its commits. A stream is a target of the queue, which gives it to one worker at a time, retries
it and reports its failures. An event is deleted once every receiver has returned, and only then is the next
of its stream sent.

To add a signal, name it in `signals.STORED`, and call `record` inside the write that makes the change.
"""

import hashlib
import json
import logging
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from django.db.models import Min

from tribe_trust import signals
from tribe_trust.common import jobs
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, write
from tribe_trust.jobs import SIGNAL
from tribe_trust.models import Event, Group, Notice, Tier, Topic

logger = logging.getLogger(__name__)

# After this long with slow receivers, a worker turns to its other jobs before it goes on.
TURN_SECONDS = 2.0

Arguments = dict[str, Any]


class Subjects(NamedTuple):
    """By their ids. Those that have been deleted are missing."""

    groups: dict[int, Group]
    notices: dict[int, Notice]


def record(
    signal: str, topic: Topic | None, subject: str, events: Iterable[tuple[str, Mapping[str, Any]]]
) -> None:
    """Each event is an object's key, sent as the argument named `subject`, and further arguments for JSON."""
    if not (signals.is_heard(signal) and (listed := list(events))):
        return
    columns, name = bulk.as_columns(("key", "arguments"), listed), topic.name if topic else ""
    columns["stream"] = [_stream(name, subject, key) for key in columns["key"]]
    shared = {"signal": signal, "topic": name, "subject": subject, "created": time.time()}
    bulk.insert(Event, columns, shared)
    jobs.mark(SIGNAL, columns["stream"])


def record_changes(signal: str, topic: Topic, subject: str, changes: Iterable[tuple[str, Any, Any]]) -> None:
    """Each change is an object's key, its old value and its new one."""
    record(signal, topic, subject, ((key, {"old": old, "new": new}) for key, old, new in changes))


def discard(subject: str, keys: Sequence[str], topic: str | None = None) -> None:
    """Drop what is undelivered about objects that the host no longer has."""
    events = Event.objects.using(alias()).filter(subject=subject, key__in=keys)
    (events if topic is None else events.filter(topic=topic)).delete()


def _stream(*names: str) -> int:
    return int.from_bytes(hashlib.sha256(json.dumps(names).encode()).digest()[:7])


def deliver(streams: list[int]) -> dict[int, str]:
    """The job. Returns the error of each stream that a receiver has held up."""
    deadline, errors = time.monotonic() + TURN_SECONDS, dict[int, str]()
    while heads := _heads([each for each in streams if each not in errors]):
        if time.monotonic() > deadline:
            with write():
                jobs.mark(SIGNAL, [event.stream for event in heads])
            break
        delivered, subjects = [], _subjects(heads)
        for event in heads:
            if error := _send(event, subjects):
                errors[event.stream] = f"{event}: {error}"
            else:
                delivered.append(event.pk)
            if time.monotonic() > deadline:
                break
        with write():
            Event.objects.using(alias()).filter(pk__in=delivered).delete()
    return errors


def _heads(streams: list[int]) -> list[Event]:
    """The oldest event of each."""
    events = Event.objects.using(alias())
    first = events.filter(stream__in=streams).values("stream").annotate(first=Min("id")).values("first")
    return list(events.filter(pk__in=first).order_by("id"))


def _subjects(events: list[Event]) -> Subjects:
    """The groups and the notices that these events tell of, in one query for each."""
    group_ids = [int(event.key) for event in events if event.signal == "group_found"]
    notice_ids = [event.arguments["notice"] for event in events if event.signal == "notice_created"]
    notices = Notice.objects.using(alias()).select_related("source", "topic", "proposition")
    return Subjects(Group.objects.using(alias()).in_bulk(group_ids), notices.in_bulk(notice_ids))


def _send(event: Event, subjects: Subjects) -> str | None:
    """What went wrong, if anything did. Django logs the traceback of a receiver's exception."""
    try:
        arguments = _arguments(event, subjects)
        replies = [] if arguments is None else signals.STORED[event.signal].send_robust(Topic, **arguments)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # `send_robust` lets SystemExit and a cancelled task through.
        logger.exception("%s could not be delivered", event)
        return repr(error)
    for receiver, reply in replies:
        if isinstance(reply, Exception):
            return f"{getattr(receiver, '__qualname__', 'a receiver')} raised {reply!r}"
    return None


def _arguments(event: Event, subjects: Subjects) -> Arguments | None:
    """What receivers get, or None where there is nothing left to tell."""
    stored = {"topic": event.topic, event.subject: event.key, **event.arguments}
    match event.signal:
        case "tier_changed":
            return stored | {"old": Tier(stored["old"]), "new": Tier(stored["new"])}
        case "group_found":
            group = subjects.groups.get(int(event.key))
            return stored | {"group": group} if group else None
        case "notice_created":
            notice = subjects.notices.get(stored["notice"])
            return {"source": stored["source"], "notice": notice} if notice else None
    return stored
