"""Refits a topic. One task holds the whole of it, and no lock that a write needs."""

import logging
from collections.abc import Callable
from contextlib import suppress

from tribe_trust.common.db.transactions import alias
from tribe_trust.exceptions import NotFound
from tribe_trust.models import Fit, Topic
from tribe_trust.queries.fitted import Fitted, model_of, signature
from tribe_trust.queries.loading import Outdated, load_whole
from tribe_trust.queries.scores import get_topic
from tribe_trust.services import effects
from tribe_trust.services.publishing import Publication

logger = logging.getLogger(__name__)


def refit_topics(topic_ids: list[int]) -> None:
    for topic in Topic.objects.using(alias()).filter(pk__in=topic_ids):
        with suppress(NotFound):
            refit(topic)


def refit(
    topic: Topic, progress: Callable[[int], object] = lambda opinions: None, *, exact: bool = False
) -> Fit:
    """It starts again if the topic's settings change meanwhile. `exact` stores even the slightest change."""
    while True:
        try:
            return _refit(topic, progress, exact)
        except Outdated:
            before, topic = topic, get_topic(topic, using=alias())
            if (topic.rules, signature(topic)) == (before.rules, signature(before)):
                raise


def _refit(topic: Topic, progress: Callable[[int], object], exact: bool) -> Fit:
    publication = Publication(topic, exact=exact)
    moderated = effects.unmeasured(topic)
    effects.note_pending(topic)
    loaded = load_whole(topic, progress)
    learned = model_of(topic).fit(loaded.facts)
    if not learned.converged:
        logger.info("The fit of %r stopped at its cap on rounds, before it converged", topic.name)
    results, _ = Fitted(topic=topic, loaded=loaded, state=learned.state).conclude()
    # The facts may include an action that came after the start.
    effects.note_pending(topic)
    effects.note_elsewhere(topic, moderated, results)
    fit = publication.publish(loaded, learned, results)
    effects.close(topic, moderated)
    logger.info("Refitted %r: %d opinions in %.2f s", topic.name, fit.opinions, fit.seconds)
    return fit
