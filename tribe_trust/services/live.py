"""Revises single propositions from stored trust."""

from collections import defaultdict

from django.db.models import F
from django.utils import timezone

from tribe_trust.common import jobs
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, is_locked
from tribe_trust.jobs import PROPOSITION
from tribe_trust.models import Fit, Proposition, Topic
from tribe_trust.queries import loading
from tribe_trust.queries.fitted import Fitted
from tribe_trust.services.publishing import PUBLISHING
from tribe_trust.services.results import write_results
from tribe_trust.services.staleness import refit_if_due

TRIES = 5


def revise_propositions(ids: list[int]) -> None:
    by_topic = defaultdict(list)
    for topic_id, proposition_id in bulk.lookup(Proposition, {"id": ids}, ["topic", "id"]):
        by_topic[topic_id].append(proposition_id)
    for topic_id in sorted(by_topic):
        if is_locked(PUBLISHING, topic_id):
            jobs.mark(PROPOSITION, by_topic[topic_id], delay=1)
        elif not any(_revise(topic_id, by_topic[topic_id]) for _ in range(TRIES)):
            raise loading.Outdated(f"Topic {topic_id} kept changing")
    refit_if_due(Fit.objects.filter(pk__in=by_topic))


def _revise(topic_id: int, ids: list[int]) -> bool:
    """False if the topic or its fit changed meanwhile."""
    topic, as_of = Topic.objects.using(alias()).get(pk=topic_id), timezone.now()
    try:
        loaded = loading.load(topic, ids)
    except loading.Outdated:
        return False
    fitted = Fitted.stored(topic, loaded)
    columns, _ = fitted.conclude()
    fit = Fit.objects.using(alias()).filter(topic=topic, version=fitted.version)
    # This also locks the fit, so that no refit is published until these results are.
    if not fit.update(revisions=F("revisions") + len(ids)):
        return False
    write_results(topic, columns, as_of, fit.values_list("revisions", flat=True).get())
    return True
