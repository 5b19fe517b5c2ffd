"""Formatting for the admin's pages."""

from django import template

from tribe_trust.common import charts
from tribe_trust.models import Topic

register = template.Library()
register.filter("percent", charts.percent)
register.filter("count", charts.count)
register.simple_tag(charts.meter)


@register.filter
def kind_template(topic: Topic) -> str:
    """The passages that differ from one kind of topic to another."""
    return f"admin/tribe_trust/kinds/{topic.kind}.html"
