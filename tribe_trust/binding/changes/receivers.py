"""Listens to the host's saves and deletes. Nothing is written, and nothing raised, inside them."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

from django.db import connections, transaction
from django.db.models import Model
from django.db.models.signals import ModelSignal, post_delete, post_save, pre_delete, pre_save
from django.dispatch import Signal

from tribe_trust.binding.changes.pending import locate, touch
from tribe_trust.binding.changes.watches import Watch, primary_key, senders, watches
from tribe_trust.binding.declarations import paths
from tribe_trust.binding.declarations.field_map import FieldMap
from tribe_trust.binding.declarations.registry import Declared
from tribe_trust.binding.sync import faults
from tribe_trust.binding.sync.decisions import act_on_host
from tribe_trust.binding.sync.host_rows import Pair, existing
from tribe_trust.binding.sync.stored_opinions import bound_topic
from tribe_trust.common.people import NAMED_MODELS
from tribe_trust.models import Topic
from tribe_trust.queries.scores import DECLARED_TOPICS
from tribe_trust.signals import hidden_changed

Receiver = Callable[..., None]

CONNECTED: dict[int, list[tuple[Signal, Receiver, type[Model]]]] = {}


def follow(binding: Declared) -> None:
    if id(binding) in CONNECTED:
        return
    CONNECTED[id(binding)] = [
        (signal, _contained(binding.topic, receiver), sender)
        for model, signal, receiver in _receivers(binding.field_map)
        for sender in senders(model)
    ]
    if binding.moderation.acts:
        CONNECTED[id(binding)].append((hidden_changed, partial(_hidden_changed, binding.field_map), Topic))
    for signal, receiver, sender in CONNECTED[id(binding)]:
        signal.connect(receiver, sender)
    DECLARED_TOPICS[binding.topic] = partial(bound_topic, binding.field_map)
    NAMED_MODELS.update(filter(None, [binding.field_map.source.model, binding.field_map.author_model]))


def unfollow(binding: Declared) -> None:
    if id(binding) in CONNECTED:
        DECLARED_TOPICS.pop(binding.topic, None)
    for signal, receiver, sender in CONNECTED.pop(id(binding), ()):
        signal.disconnect(receiver, sender)


def _hidden_changed(field_map: FieldMap, topic: str, proposition: str, **_: Any) -> None:
    """It runs in the worker, and a fault is raised so that the event is delivered again."""
    if topic == field_map.topic:
        act_on_host(field_map, proposition)


def _contained(topic: str, receiver: Receiver) -> Receiver:
    def receive(*, using: str, **arguments: Any) -> None:
        with faults.contained(topic, after=using):
            receiver(using=using, **arguments)

    return receive


def _receivers(field_map: FieldMap) -> Iterator[tuple[type[Model], ModelSignal, Receiver]]:
    for watch in watches(field_map):
        follower = Relatives(field_map, watch) if watch.route else Rows(field_map, watch)
        if watch.columns or not watch.route:
            yield watch.model, pre_save, follower.saving
            yield watch.model, post_save, follower.saved
        if watch.deletes or not watch.route:
            yield watch.model, pre_delete, follower.deleting
            yield watch.model, post_delete, follower.deleted
    if model := field_map.subject.model:

        def subject_deleted(instance: Model, using: str, **_: Any) -> None:
            touch(field_map, using, deleted=[str(primary_key(model, instance))])

        def subject_saved(instance: Model, using: str, **_: Any) -> None:
            touch(field_map, using, saved=[str(primary_key(model, instance))])

        yield model, post_delete, subject_deleted
        if field_map.binding.moderation.reads_verdicts:
            yield model, post_save, subject_saved
        if field_map.subject_author:
            subjects = Subjects(field_map, model, field_map.subject_author)
            yield model, pre_save, subjects.saving
            yield model, post_save, subjects.saved


def _harmless(using: str) -> AbstractContextManager[object]:
    """On PostgreSQL a failed read would abort the host's transaction, unless it has a savepoint."""
    database = connections[using]
    return (
        transaction.atomic(using)
        if database.in_atomic_block and database.vendor != "sqlite"
        else nullcontext()
    )


class Follower:
    def __init__(self, field_map: FieldMap, watch: Watch) -> None:
        self.field_map, self.watch = field_map, watch
        # Where an instance carries, from before its save or delete to after, the pairs that it had.
        self.note = f"trust:{field_map.topic}:{watch.route}"

    def located(self, pk: object) -> dict[Any, Pair]:
        with _harmless(self.field_map.database):
            return locate(self.field_map, self.watch.route, [pk])


class Rows(Follower):
    """Follows the bound model itself."""

    def saving(self, instance: Model, update_fields: frozenset[str] | None, **_: Any) -> None:
        pk = primary_key(self.watch.model, instance)
        if pk is not None and self.watch.concerns(update_fields):
            vars(instance._state)[self.note] = self.located(pk)

    def saved(
        self,
        instance: Model,
        using: str,
        created: bool,
        raw: bool,
        update_fields: frozenset[str] | None,
        **_: Any,
    ) -> None:
        before = vars(instance._state).pop(self.note, {})
        if self.watch.concerns(update_fields):
            pair = self.pair_of(instance)
            pk = primary_key(self.watch.model, instance)
            now = [pair] if pair else list(self.located(pk).values()) if created else []
            rows = [] if now else [("", pk)]
            # `loaddata` saves raw. Its rows are new to this database, but they are not newly said.
            new = now if created and not raw else []
            touch(self.field_map, using, pairs=[*before.values(), *now], objects=rows, created=new)

    def deleting(self, instance: Model, origin: object = None, **_: Any) -> None:
        # A cascade has just loaded its rows, but the object that it starts from may be out of date.
        pair = None if origin is instance else self.pair_of(instance)
        pairs = [pair] if pair else self.located(primary_key(self.watch.model, instance)).values()
        vars(instance._state)[self.note] = list(pairs)

    def deleted(self, instance: Model, using: str, **_: Any) -> None:
        touch(self.field_map, using, pairs=vars(instance._state).pop(self.note, ()))

    def pair_of(self, instance: Model) -> Pair | None:
        """Without a query, where the row's own columns hold both keys as plain values."""
        values = []
        for end in (self.field_map.subject, self.field_map.source):
            value = vars(instance).get(end.attribute or "", ...)
            if value is ... or hasattr(value, "resolve_expression"):
                return None
            values.append(end.field.to_python(value))
        return None if values[0] is None else (str(values[0]), self.field_map.source_key(values[1]))


class Relatives(Follower):
    """Follows a model that the rows are joined to, such as the review that a vote is on."""

    def saving(self, instance: Model, using: str, update_fields: frozenset[str] | None, **_: Any) -> None:
        pk = primary_key(self.watch.model, instance)
        if pk is None or not self.watch.concerns(update_fields):
            return
        columns = [name for name in self.watch.columns if name in vars(instance)]
        with _harmless(using):
            stored = list(paths.every(self.watch.model).filter(pk=pk).values_list("pk", *columns))
        if stored and list(stored[0][1:]) != [vars(instance)[name] for name in columns]:
            vars(instance._state)[self.note] = self.located(pk)

    def saved(self, instance: Model, using: str, created: bool, **_: Any) -> None:
        before = vars(instance._state).pop(self.note, None)
        if before is not None or (created and self.watch.creates):
            self.touch(using, before or {}, (self.watch.route, primary_key(self.watch.model, instance)))

    def deleting(self, instance: Model, **_: Any) -> None:
        vars(instance._state)[self.note] = self.located(primary_key(self.watch.model, instance))

    def deleted(self, instance: Model, using: str, **_: Any) -> None:
        self.touch(using, vars(instance._state).pop(self.note, {}))

    def touch(self, using: str, before: dict[Any, Pair], *objects: tuple[str, object]) -> None:
        touch(self.field_map, using, pairs=before.values(), objects=[*(("", pk) for pk in before), *objects])


class Subjects:
    """Follows the author of objects beyond a generic key. Some hosts save the object with every vote."""

    def __init__(self, field_map: FieldMap, model: type[Model], author: str) -> None:
        self.field_map, self.model, self.author = field_map, model, author
        self.note = f"trust:{field_map.topic}:author"

    def saving(self, instance: Model, using: str, **_: Any) -> None:
        if primary_key(self.model, instance) is not None:
            vars(instance._state)[self.note] = self.stored(instance, using)

    def saved(self, instance: Model, using: str, **_: Any) -> None:
        before = vars(instance._state).pop(self.note, None)
        if before and before != self.stored(instance, using):
            touch(self.field_map, using, subjects=before)

    def stored(self, instance: Model, using: str) -> dict[str, Any]:
        with _harmless(using):
            return existing(self.model, [str(primary_key(self.model, instance))], self.author)
