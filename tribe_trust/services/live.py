"""Revises single propositions from stored trust: in the write that changed them, or else as a job."""

import logging
from collections import defaultdict
from collections.abc import Collection

from django.db import DatabaseError

from tribe_trust.common import jobs
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, is_guest, write
from tribe_trust.jobs import PROPOSITION, REFIT
from tribe_trust.models import Fit, Proposition, Topic
from tribe_trust.queries.fitted import Fitted, signature
from tribe_trust.queries.loading import Outdated, TooMany
from tribe_trust.services import results
from tribe_trust.services.stored import as_rows, read_stored
from tribe_trust.storage.topics import locked_topic

logger = logging.getLogger(__name__)

# A topic this small has learned little, so its results can do without that until the refit.
YOUNG_OPINIONS = 1000


def revise_now(topic: Topic, ids: Collection[int], most: int) -> Collection[int]:
    """Inside the writer's transaction, if they have at most `most` opinions. Returns those left to do."""
    # Two of the host's transactions that waited for each other's propositions could deadlock.
    old = read_stored(topic, list(ids), "free" if is_guest() else "change")
    try:
        fitted = Fitted.stored(topic, list(old.keys), most)
        rows = as_rows(topic, fitted.conclude()[0], old)
    except (TooMany, Outdated):
        return ids
    except DatabaseError:
        raise
    except Exception:
        logger.exception("A result of %r could not be revised, and is left to the worker", topic.name)
        return ids
    if (
        not fitted.learned
        and Fit.objects.using(alias()).filter(pk=topic.pk, opinions__gt=YOUNG_OPINIONS).exists()
    ):
        # The trust that this topic had is unusable for now, and a plain count could overturn its answers.
        rows = {
            each: row for each, row in rows.items() if each not in old.results or row["status"] == "settled"
        }
    results.write_results(topic, rows, old, live=True)
    jobs.wake()
    return set(ids) - rows.keys()


def revise_propositions(ids: list[int]) -> None:
    by_topic = defaultdict(list)
    for topic_id, proposition_id in bulk.lookup(Proposition, {"id": ids}, ["topic", "id"]):
        by_topic[topic_id].append(proposition_id)
    for topic in Topic.objects.using(alias()).filter(pk__in=by_topic):
        _revise(topic, by_topic[topic.pk])


def _revise(topic: Topic, ids: list[int]) -> None:
    old = read_stored(topic, ids)
    try:
        fitted = Fitted.stored(topic, ids)
    except Outdated:
        jobs.mark(PROPOSITION, ids)
        return
    if not fitted.learned:
        jobs.mark(REFIT, [topic.pk])
        return
    rows = as_rows(topic, fitted.conclude()[0], old)
    with write():
        now = locked_topic(topic.name, "keep")
        if now and signature(now) == signature(topic):
            ids = results.write_unless_revised(topic, rows, old.revisions, live=True)
        jobs.mark(PROPOSITION, ids)
