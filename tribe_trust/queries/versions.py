"""A source's or a proposition's version: the id of the last log entry about it, or 0."""

from django.db.models import BigIntegerField, OuterRef, Subquery
from django.db.models.functions import Coalesce

from tribe_trust.models import AuditEntry


def version_of(subject: str, path: str = "pk") -> Coalesce:
    """`subject` is "source" or "proposition", and `path` leads to it from the rows that are annotated."""
    entries = AuditEntry.objects.filter(**{subject: OuterRef(path)}).order_by("-id")
    return Coalesce(Subquery(entries.values("id")[:1]), 0, output_field=BigIntegerField())
