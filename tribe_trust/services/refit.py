"""Refits a topic in this process."""

from collections.abc import Callable

import numpy as np

from tribe_trust.common.db.transactions import alias, write
from tribe_trust.core.method import fit
from tribe_trust.models import Fit, Topic
from tribe_trust.queries import shards
from tribe_trust.queries.fitted import Fitted, frame_of, method_of, read_roster
from tribe_trust.services.publishing import Start, publish

SHARD_OPINIONS = 2_000_000


def refit(topic: Topic, progress: Callable[[int], object] = lambda opinions: None) -> Fit:
    """Only the final write is a transaction, so votes go on meanwhile."""
    start = Start.now(topic)
    parts = []
    try:
        for part in shards.load_all(topic, SHARD_OPINIONS):
            parts.append(part)
            progress(len(part.shard.opinions))
    except shards.Outdated:
        current = Topic.objects.using(alias()).get(pk=topic.pk)
        if current.answers == topic.answers:
            raise
        return refit(current, progress)
    source_ids = np.unique(np.concatenate([part.source_ids for part in parts]))
    for index, part in enumerate(parts):
        parts[index] = part.among(source_ids)
    frame = frame_of(topic, read_roster(topic, source_ids))
    fitted = Fitted(
        topic=topic, frame=frame, state=fit(method_of(topic), frame, [part.shard for part in parts])
    )
    results = [fitted.conclude(part)[0] for part in parts]
    del parts
    with write():
        return publish(fitted, source_ids, results, start)
