"""Formatting for the admin's pages."""

from django import template

from tribe_trust.common import charts

register = template.Library()
register.filter("percent", charts.percent)
register.filter("count", charts.count)
register.simple_tag(charts.meter)
