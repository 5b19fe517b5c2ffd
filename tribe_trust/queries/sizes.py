"""How many opinions a job would read. Counting stops at `most`, so it is quick on any topic."""

from collections.abc import Sequence

from tribe_trust.common.db.transactions import alias
from tribe_trust.models import Opinion, Proposition


def of_propositions(ids: Sequence[int], most: int) -> int:
    return Opinion.objects.using(alias()).filter(proposition__in=ids)[:most].count()


def of_topics(ids: Sequence[int], most: int) -> int:
    """A proposition with no opinion still has a result to work out."""
    propositions = Proposition.objects.using(alias()).filter(topic__in=ids).order_by()
    return propositions.values("opinions")[:most].count()
