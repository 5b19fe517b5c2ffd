"""Where an author's reputation comes from. Each read is bounded, however much they have written."""

from collections import Counter
from dataclasses import dataclass

from tribe_trust.models import Opinion, Proposition, Reputation, Result, Source

READ_PROPOSITIONS = 200
READ_OPINIONS = 2000


@dataclass(frozen=True)
class Works:
    """The results of their newest propositions, heaviest first. If not `complete`, they have more."""

    results: list[Result]
    complete: bool


def works_of(reputation: Reputation) -> Works:
    written = Proposition.objects.filter(author=reputation.source_id, topic=reputation.topic_id)
    ids = list(written.order_by("-id").values_list("id", flat=True)[:READ_PROPOSITIONS])
    results = Result.objects.filter(pk__in=ids).select_related("topic").defer("fingerprint")
    return Works(sorted(results, key=lambda each: -(each.weight or 0)), len(ids) < READ_PROPOSITIONS)


def keenest_voters(works: Works, count: int) -> list[tuple[Source, int]]:
    """Those who voted on most of these propositions, and on how many."""
    said = Opinion.objects.stated().filter(proposition__in=[each.pk for each in works.results])
    keenest = Counter(said.values_list("source", flat=True)[:READ_OPINIONS]).most_common(count)
    sources = Source.objects.in_bulk([pk for pk, _ in keenest])
    return [(sources[pk], votes) for pk, votes in keenest if pk in sources]
