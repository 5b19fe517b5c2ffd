"""Values with which the docs page's examples work for its reader."""

from tribe_trust.api.access import allowed
from tribe_trust.common.api.base import ApiView
from tribe_trust.models import Topic

TOPICS_TRIED = 10


def examples(view: ApiView) -> dict[str, object]:
    """A proposition that the caller may see, and if possible vote on."""
    found: dict[str, object] = {}
    for topic in Topic.objects.order_by("bound_to", "pk")[:TOPICS_TRIED]:
        visible = allowed(topic.propositions.order_by("key"), "key", view.user, topic, "view")
        answers = topic.rules.extremes
        if answers and (proposition := allowed(visible, "key", view.user, topic, "vote").first()):
            return {"topic": topic.name, "proposition": proposition.key, "answer": answers[-1]}
        if not found and (proposition := visible.first()):
            found = {"topic": topic.name, "proposition": proposition.key}
    return found
