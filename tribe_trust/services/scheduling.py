"""Decides when a topic's trust is due to be learned again."""

import time

from django.db.models import QuerySet, Sum, Value
from django.db.models.functions import Abs, Greatest

from tribe_trust.common import jobs
from tribe_trust.common.db.transactions import alias, writer
from tribe_trust.common.jobs.queue import marks
from tribe_trust.conf import settings
from tribe_trust.jobs import REFIT
from tribe_trust.models import Change, Fit, Topic
from tribe_trust.queries.scores import get_topic

# Refitting once this share of a topic has changed costs each vote a fixed amount, whatever the topic's size.
REFIT_SHARE = 0.05
# Records borrowed from other topics reach an idle topic within this time.
IDLE_REFIT_SECONDS = 24 * 3600


@writer
def request_refit(topic: Topic | str | None = None) -> None:
    """Have one topic, or all, refitted in the background."""
    topics = Topic.objects.using(alias()) if topic is None else [get_topic(topic)]
    jobs.mark(REFIT, [each.pk for each in topics])


def check_changed_topics() -> None:
    if changed := list(Change.objects.using(alias()).values_list("topic", flat=True).distinct()):
        _mark_due(Topic.objects.using(alias()).filter(pk__in=changed))


def schedule_refits() -> None:
    _mark_due(Topic.objects.using(alias()).all())


def _mark_due(topics: QuerySet[Topic]) -> None:
    from tribe_trust.queries.fitted import signature

    idle = topics.exclude(pk__in=marks(REFIT).values("target"))
    fits = Fit.objects.using(alias()).filter(topic__in=idle).defer("state", "summary").in_bulk()
    changes = Change.objects.using(alias()).filter(topic__in=idle).values_list("topic")
    changed = dict(changes.annotate(size=Sum(Greatest(Abs("opinions"), Value(1)))))

    def is_due(topic: Topic) -> bool:
        fit = fits.get(topic.pk)
        if fit is None or fit.signature != signature(topic):
            return True
        # A fit that is dated ahead was made under a wrong clock.
        age = abs(time.time() - fit.started)
        if topic.pk not in changed:
            return age >= IDLE_REFIT_SECONDS
        size = max(fit.opinions, fit.propositions)
        return changed[topic.pk] >= REFIT_SHARE * size or age >= settings().REFIT_SECONDS

    jobs.mark(REFIT, [topic.pk for topic in idle if is_due(topic)])
