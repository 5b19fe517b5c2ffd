"""Counts as columns of another query."""

from django.db.models import IntegerField, Subquery


class CountOf(Subquery):
    template = "(SELECT COUNT(*) FROM (%(subquery)s) AS counted)"
    output_field = IntegerField()
