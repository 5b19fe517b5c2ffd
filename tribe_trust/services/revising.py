"""Rebuilds scores from the facts, here and now."""

from collections.abc import Callable

from tribe_trust.common import jobs
from tribe_trust.common.db import bulk
from tribe_trust.common.db.primary import on_primary
from tribe_trust.common.db.transactions import alias
from tribe_trust.common.jobs.queue import JOBS, discard, failing, is_working, marks, work
from tribe_trust.jobs import PROPOSITION, REFIT, SIGNAL
from tribe_trust.models import Fit, Topic
from tribe_trust.queries.scores import get_topic


@on_primary()
def revise(
    topic: Topic | str | None = None, *, progress: Callable[[int], object] = lambda opinions: None
) -> list[Fit]:
    """Store what `fuse()` gives on one topic, or on each. `progress` is told how many opinions were read."""
    topics = list(Topic.objects.using(alias())) if topic is None else [get_topic(topic, using=alias())]
    fits = [_revise(each, progress) for each in topics]
    # An earlier topic may borrow a record that a later one has only just established.
    return [_revise(fit.topic, progress) if _borrows_anew(fit) else fit for fit in fits[:-1]] + fits[-1:]


def _revise(topic: Topic, progress: Callable[[int], object]) -> Fit:
    from tribe_trust.services.refit import refit

    stale = marks(PROPOSITION).filter(target__in=topic.propositions.using(alias()))
    # A refit leaves out what is failing, so that gets another try first.
    for chunk in bulk.chunks(sorted(set(stale.filter(failures__gt=0).values_list("target", flat=True))), 100):
        work(JOBS[PROPOSITION], chunk)
    with JOBS[REFIT].hold(topic.pk, wait=not is_working.get()), jobs.postponed():
        waiting = marks(REFIT).filter(target=topic.pk), stale.exclude(target__in=failing(PROPOSITION))
        covered = [mark for each in waiting for mark in each.values_list("id", flat=True)]
        fit = refit(topic, progress, exact=True)
        discard(covered)
    # Results that were revised meanwhile have been marked again.
    if stale.exists():
        jobs.wake()
    jobs.resume(SIGNAL)
    return fit


def _borrows_anew(fit: Fit) -> bool:
    import numpy as np

    from tribe_trust.queries.loading import read_roster
    from tribe_trust.services.publishing import borrowed_digest

    ids = np.sort(
        np.fromiter(fit.topic.source_scores.using(alias()).values_list("source", flat=True), np.intp)
    )
    return borrowed_digest(read_roster(fit.topic, ids)) != fit.borrowed
