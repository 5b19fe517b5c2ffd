"""The posts in each order: by the plain count that a site would write for itself, and by the bindings."""

from typing import Any

from django.db.models import OuterRef, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce

from config.forum.models import Post, Vote, reports, votes

ORDERS = {
    "points": ("Points", "Up minus down, where manipulation loses its weight and disagreeing costs nothing."),
    "hot": ("Hot", "Points that halve with each twelve hours of a post's age."),
    "common_ground": ("Common ground", "The support in whichever of the two camps gives least."),
}


def posts() -> QuerySet[Any]:
    """With the plain `net`, the votes' `trust_points` and the rest, and the reports' `flags_hidden`."""
    net = Vote.objects.filter(post=OuterRef("pk")).values("post").annotate(net=Sum("value")).values("net")
    counted = Post.objects.annotate(net=Coalesce(Subquery(net), 0))
    return votes.annotate(reports.annotate(counted, prefix="flags"))


def plain() -> QuerySet[Any]:
    """Only a moderator takes a post out of this order."""
    return posts().exclude(flags_hidden=True, flags_status="settled").order_by("-net", "-pk")


def ours(order: str) -> QuerySet[Any]:
    return posts().filter(flags_hidden=False).order_by(f"-trust_{order}")


def hidden_automatically() -> QuerySet[Any]:
    return posts().filter(flags_hidden=True).exclude(flags_status="settled").order_by("-created")


def places(ordered: QuerySet[Any]) -> dict[int, int]:
    return {pk: place for place, pk in enumerate(ordered.values_list("pk", flat=True), 1)}
