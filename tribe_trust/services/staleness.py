"""What a write does about the scores that it made stale: it revises a few itself, and marks the rest."""

from collections import defaultdict
from collections.abc import Collection

from tribe_trust.common import jobs
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias
from tribe_trust.jobs import PROPOSITION, REFIT
from tribe_trust.models import Fit, Opinion, Topic
from tribe_trust.services.topics import keep_topics

# A write revises at most this many propositions itself. Where it touches more, and a tenth of their topic,
# a refit is cheaper than revising each.
FEW_PROPOSITIONS = 500
FEW_TOPICS = 5
# The opinions that a write reads for that: a single vote, and a moderator's action or a batch.
VOTE_OPINIONS, ACTION_OPINIONS = 1000, 20_000
# What a write leaves over is gathered for this long, since more is likely to follow.
CROWDED_SECONDS = 0.25


def propositions_changed(
    topic: Topic, ids: Collection[int], *, refit: bool = False, most: int = ACTION_OPINIONS
) -> None:
    """`refit` says that the change bears on trust at once."""
    if not ids:
        return
    if len(ids) > FEW_PROPOSITIONS:
        sizes = bulk.lookup(Fit, {"topic": [topic.pk]}, ["propositions"])
        refit = refit or all(size < 10 * len(ids) for (size,) in sizes)
        jobs.mark(PROPOSITION, () if refit else ids)
    elif jobs.works_at_once():
        from tribe_trust.services.live import revise_now

        jobs.mark(PROPOSITION, revise_now(topic, ids, most), delay=CROWDED_SECONDS)
    else:
        jobs.mark(PROPOSITION, ids)
    if refit:
        jobs.mark(REFIT, [topic.pk])


class Said:
    """Where some sources have spoken. A change of standing or an erasure bears on all of it."""

    def __init__(self, source_ids: Collection[int]) -> None:
        said = Opinion.objects.using(alias()).filter(source__in=source_ids)
        rows = list(said.values_list("proposition__topic", "proposition").distinct()[: FEW_PROPOSITIONS + 1])
        self.few: dict[int, list[int]] = defaultdict(list)
        for topic_id, proposition_id in rows:
            self.few[topic_id].append(proposition_id)
        self.topic_ids = list(self.few)
        if len(rows) > FEW_PROPOSITIONS:
            self.topic_ids = list(said.values_list("proposition__topic", flat=True).distinct())
        if len(rows) > FEW_PROPOSITIONS or len(self.few) > FEW_TOPICS:
            self.few.clear()
        self.topic_ids = keep_topics(self.topic_ids)

    def changed(self) -> None:
        if jobs.works_at_once():
            for topic in Topic.objects.using(alias()).filter(pk__in=self.few).order_by("pk"):
                propositions_changed(topic, self.few[topic.pk], most=ACTION_OPINIONS // len(self.few))
        jobs.mark(REFIT, self.topic_ids)
