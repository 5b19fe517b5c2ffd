"""Numbers, answers and scores as text."""

from django.utils.formats import number_format
from django.utils.translation import gettext as _

from tribe_trust.common.charts import percent
from tribe_trust.models import Topic


def number(value: float) -> str:
    rounded = round(value, 2)
    return number_format(int(rounded) if rounded == int(rounded) else rounded)


def answer(value: object) -> str:
    """An answer, a rating or a score."""
    if value in (None, ""):
        return _("no answer")
    return number(value) if isinstance(value, float) else str(value)


def concluded(topic: Topic, value: object) -> str:
    """A value of the topic's main column."""
    if value in (None, ""):
        return _("none")
    return percent(value) if isinstance(value, float) and not topic.scale else answer(value)


def outcome(topic: Topic, main: object, points: float | None) -> str:
    """A result, before or after a change."""
    if points is None:
        return concluded(topic, main)
    return _("%(score)s, points: %(points)s") % {
        "score": concluded(topic, main),
        "points": number(round(points, 1)),
    }
