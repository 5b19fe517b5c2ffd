"""Refits a topic. One task holds the whole of it."""

import logging
from collections.abc import Callable

from tribe_trust.common.db.transactions import alias, write
from tribe_trust.models import Fit, Topic
from tribe_trust.queries.fitted import Fitted, model_of
from tribe_trust.queries.loading import Outdated, load_whole
from tribe_trust.services.publishing import Start, publish

logger = logging.getLogger(__name__)


def refit_topics(topic_ids: list[int]) -> None:
    for topic in Topic.objects.using(alias()).filter(pk__in=topic_ids):
        refit(topic)


def refit(topic: Topic, progress: Callable[[int], object] = lambda opinions: None) -> Fit:
    """Only the final write is a transaction, so votes go on meanwhile."""
    start = Start.now(topic)
    try:
        loaded = load_whole(topic, progress)
    except Outdated:
        current = Topic.objects.using(alias()).get(pk=topic.pk)
        if current.answers == topic.answers:
            raise
        return refit(current, progress)
    learned = model_of(topic).fit(loaded.facts)
    if not learned.converged:
        logger.info("The fit of %r stopped at its cap on rounds, before it converged", topic.name)
    fitted = Fitted(topic=topic, loaded=loaded, state=learned.state)
    results, _ = fitted.conclude()
    with write():
        return publish(fitted, learned, results, start)
