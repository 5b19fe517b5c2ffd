"""What one source's opinions weigh, worked out from the stored trust."""

from collections.abc import Sequence
from typing import NamedTuple

from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias
from tribe_trust.models import Opinion, Topic

RECENT_OPINIONS = 20
# How many opinions of others are read for that, unless the first proposition alone has more.
READ_OPINIONS = 2000
PROPOSITIONS_AT_ONCE = 100
# With fewer votes than this, an opinion needs explaining even if nothing cut it.
SLIGHT = 0.5


class Weighed(NamedTuple):
    """`votes` is 1 for an ordinary good source's opinion. `reason` is empty, "slight" or one of `REASONS`."""

    votes: float
    reason: str


def weigh(topic: Topic, source_id: int, proposition_ids: Sequence[int]) -> dict[int, Weighed]:
    """By proposition, where the source has an opinion."""
    from tribe_trust.queries.fitted import Fitted

    found = {}
    for chunk in bulk.chunks(proposition_ids, PROPOSITIONS_AT_ONCE):
        fitted = Fitted.stored(topic, chunk)
        loaded, table = fitted.loaded, fitted.conclude(explain=True)[1].opinions
        opinions = loaded.facts.opinions
        for row in (loaded.source_ids[opinions.source] == source_id).nonzero()[0]:
            # TRIBE counts no votes: it discounts each opinion by its revised trust.
            votes, reason = float(table.get("votes", table["trust"])[row]), table["reason"][row]
            slight = "slight" if votes < SLIGHT else ""
            found[int(loaded.proposition_ids[opinions.proposition[row]])] = Weighed(votes, reason or slight)
    return found


class Recent(NamedTuple):
    """The propositions of a source's latest opinions. Those that are `crowded` would take long to weigh."""

    quick: list[int]
    crowded: list[int]
    has_older: bool


def recent(topic: Topic, source_id: int) -> Recent:
    said = Opinion.objects.using(alias()).stated().filter(source=source_id, proposition__topic=topic)
    latest = said.order_by("-timestamp").values_list("proposition", "proposition__result__opinions")
    rows = list(latest[: RECENT_OPINIONS + 1])
    found, budget = Recent([], [], len(rows) > RECENT_OPINIONS), READ_OPINIONS
    for proposition_id, opinions in rows[:RECENT_OPINIONS]:
        if (opinions or 0) <= budget:
            budget -= opinions or 0
            found.quick.append(proposition_id)
        else:
            found.crowded.append(proposition_id)
    return found


def weigh_recent(topic: Topic, source_id: int, *, crowded: bool = True) -> list[Weighed]:
    """Its latest opinions on the topic. Without `crowded`, none if each is among too many others."""
    found = recent(topic, source_id)
    chosen = found.quick or (found.crowded[:1] if crowded else [])
    return list(weigh(topic, source_id, chosen).values())
