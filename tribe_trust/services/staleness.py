"""Decides what a change makes stale, and when trust is due to be learned again."""

import time
from collections.abc import Collection
from datetime import timedelta

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from tribe_trust.common import jobs
from tribe_trust.common.db.transactions import alias, writer
from tribe_trust.common.jobs.queue import marks
from tribe_trust.conf import settings
from tribe_trust.jobs import PROPOSITION, REFIT
from tribe_trust.models import Fit, Opinion, PastOpinion, Result, Topic
from tribe_trust.queries.scores import get_topic

# Refitting once this share of a topic has changed costs each vote a fixed amount, whatever the topic's size.
REFIT_SHARE = 0.05
# Records borrowed from other topics and changed settings reach an idle topic within this time.
IDLE_REFIT_SECONDS = 24 * 3600
# When one change touches more propositions than this, and a tenth of its topic, a refit is cheaper.
LIVE_PROPOSITIONS = 500
# Without workers, a proposition with more opinions than this is revised at most every CROWDED_SECONDS.
CROWDED_OPINIONS = 5000
CROWDED_SECONDS = 10


def propositions_changed(topic_id: int, ids: Collection[int], *, refit: bool = False) -> None:
    if len(ids) > LIVE_PROPOSITIONS and _topic_size(topic_id) < 10 * len(ids):
        jobs.mark(REFIT, [topic_id])
        return
    crowded: set[int] = set()
    if len(ids) == 1 and not refit and settings().WORKER == "inline":
        recently = timezone.now() - timedelta(seconds=CROWDED_SECONDS)
        found = Result.objects.using(alias()).filter(pk__in=ids, opinions__gt=CROWDED_OPINIONS)
        crowded = set(found.filter(revised_at__gt=recently).values_list("pk", flat=True))
    jobs.mark(PROPOSITION, crowded, delay=CROWDED_SECONDS)
    jobs.mark(PROPOSITION, set(ids) - crowded)
    if ids and refit:
        jobs.mark(REFIT, [topic_id])


def _topic_size(topic_id: int) -> int:
    return Fit.objects.using(alias()).values_list("propositions", flat=True).get(pk=topic_id)


def sources_changed(source_ids: Collection[int]) -> None:
    """For a change of standing or an erasure, which bears on all that these sources said."""
    touched: dict[int, set[int]] = {}
    for model in (Opinion, PastOpinion):
        said = model.objects.using(alias()).filter(source__in=source_ids)
        for topic_id, proposition_id in said.values_list("proposition__topic", "proposition").distinct():
            touched.setdefault(topic_id, set()).add(proposition_id)
    for topic_id, ids in touched.items():
        propositions_changed(topic_id, ids, refit=True)


@writer
def request_refit(topic: Topic | str | None = None) -> None:
    """Have one topic, or all, refitted in the background."""
    topics = Topic.objects.using(alias()) if topic is None else [get_topic(topic)]
    jobs.mark(REFIT, [each.pk for each in topics])


def refit_if_due(fits: QuerySet[Fit]) -> None:
    now, unseen = time.time(), F("revisions") - F("revisions_seen")
    changed = Q(opinions__lte=unseen / REFIT_SHARE) | Q(started__lte=now - settings().REFIT_SECONDS)
    due = fits.using(alias()).filter(
        Q(revisions__gt=F("revisions_seen")) & changed | Q(started__lte=now - IDLE_REFIT_SECONDS),
    )
    jobs.mark(REFIT, list(due.exclude(pk__in=marks(REFIT).values("target")).values_list("pk", flat=True)))


@writer
def schedule_refits() -> None:
    refit_if_due(Fit.objects.all())
