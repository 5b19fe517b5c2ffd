"""Has the worker sync each bound topic now and then, to repair what no signal announced."""

from collections.abc import Sequence

from django.utils import timezone

from tribe_trust.binding.declarations.field_map import FieldMap
from tribe_trust.binding.declarations.paths import InvalidBinding
from tribe_trust.binding.declarations.registry import in_force
from tribe_trust.binding.sync import faults
from tribe_trust.binding.sync.decisions import read_leading
from tribe_trust.binding.sync.full_sync import sync
from tribe_trust.common import jobs
from tribe_trust.common.db.transactions import alias
from tribe_trust.common.jobs.queue import marks
from tribe_trust.conf import settings
from tribe_trust.jobs import SYNC
from tribe_trust.models import Sync, Topic
from tribe_trust.queries import sizes

# A topic rests this many times as long as its last sync took, and at least this many seconds.
REST = 100
SHORTEST_REST_SECONDS = 20


def schedule_syncs() -> None:
    followed = _followed()
    if not followed:
        return
    states, now = Sync.objects.using(alias()).in_bulk(), timezone.now()
    waiting = set(marks(SYNC).values_list("target", flat=True))

    def is_due(state: Sync | None) -> bool:
        if state is None or state.finished_at is None:
            return True
        rest = max(
            0 if state.fault else REST * state.seconds, min(SHORTEST_REST_SECONDS, settings().REFIT_SECONDS)
        )
        return abs((now - state.finished_at).total_seconds()) >= rest

    due = [
        pk for pk, field_map in followed.items() if pk not in waiting and is_due(states.get(field_map.topic))
    ]
    jobs.mark(SYNC, due)
    for pk, field_map in followed.items():
        with faults.contained(field_map.topic):
            read_leading(field_map, Topic(pk=pk, name=field_map.topic))


def sync_topics(topic_ids: list[int]) -> None:
    for pk, field_map in _followed().items():
        if pk in topic_ids:
            sync(field_map)


def rows_to_sync(topic_ids: Sequence[int], most: int) -> int:
    tables = [field_map.counted() for pk, field_map in _followed().items() if pk in topic_ids]
    return max(sum(rows[:most].count() for rows in tables), sizes.of_topics(topic_ids, most))


def bound_topics() -> list[str]:
    return sorted(binding.topic for binding in in_force())


def _followed() -> dict[int, FieldMap]:
    """By topic id. A topic that does not follow its table yet is left to the first save, or `trust_sync`."""
    bindings, followed = {binding.topic: binding for binding in in_force()}, {}
    for topic in Topic.objects.using(alias()).filter(name__in=bindings):
        try:
            field_map = bindings[topic.name].field_map
        except InvalidBinding:
            continue
        if topic.bound_to == field_map.model._meta.label:
            followed[topic.pk] = field_map
    return followed
