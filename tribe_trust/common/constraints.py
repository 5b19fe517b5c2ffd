"""Conditions for the models' CHECK constraints."""

from django.db.models import Q


def between(field: str, low: float, high: float) -> Q:
    """Both bounds, because PostgreSQL finds NaN greater than any number."""
    return Q(**{f"{field}__isnull": False, f"{field}__gte": low, f"{field}__lte": high})
