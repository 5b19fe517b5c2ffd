"""Advisers: their link to a source, and what they promise."""

import math
from collections import defaultdict
from collections.abc import Mapping
from numbers import Real
from typing import Any

from django.db.models import QuerySet

from consuasor_advice import limits
from consuasor_advice.models import Adviser, Domain, Experience, Goal, Promise
from consuasor_advice.offers import Key, Terms, party_key, set_key
from consuasor_advice.queries.known_sets import by_keys
from consuasor_advice.services.domains import ensure_domain
from consuasor_advice.services.experiences import delete_experiences
from consuasor_advice.sets import NOTHING
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, writer
from tribe_trust.common.people import person_key
from tribe_trust.common.recording import one_row
from tribe_trust.exceptions import InvalidInput
from tribe_trust.models import Source

ROUNDING = 1e-6


@writer
def link_adviser(domain: Domain | str, adviser: Key, source: Key | None) -> Adviser:
    """Say which `tribe_trust` source, a user or a key, this adviser is. None removes the link."""
    found = _locked(ensure_domain(domain), adviser)
    found.source = None if source is None else Source.objects.get_or_create(key=person_key(source))[0]
    found.save(update_fields=["source"])
    return found


@writer
def set_promise(
    domain: Domain | str, adviser: Key, goal: Terms, outcomes: Mapping[Any, float] | None
) -> None:
    """State what an adviser promises for a goal, as the probability of each outcome. None withdraws it.

    What is left to make up 1 is the probability of nothing.
    """
    domain, goal = ensure_domain(domain), set_key(goal, "goal")
    given = {} if outcomes is None else _distribution(outcomes)
    with one_row():
        named = by_keys(domain, {"goal": [goal], "outcome": list(given)})
    [goal] = named["goal"]
    # A label and its key are the same outcome.
    shares: defaultdict[str, float] = defaultdict(float)
    for outcome, share in zip(named["outcome"], given.values(), strict=True):
        shares[outcome] += share
    found, keys = _locked(domain, adviser), sorted({goal, *shares})
    ids = dict(zip(keys, bulk.ids_for(Goal, keys, {"domain": domain.pk}), strict=True))
    found.promises.filter(goal=ids[goal]).delete()
    columns: bulk.Columns = {
        "outcome": [ids[outcome] for outcome in shares],
        "probability": list(shares.values()),
    }
    bulk.insert(Promise, columns, {"adviser": found.pk, "goal": ids[goal]})


@writer
def delete_advisers(advisers: QuerySet[Adviser]) -> int:
    """With their promises and all the advice that they gave. Returns how many there were."""
    ids = list(advisers.using(alias()).values_list("id", flat=True))
    for chunk in bulk.chunks(ids):
        delete_experiences(Experience.objects.filter(adviser__in=chunk))
        Adviser.objects.filter(id__in=chunk).delete()
    return len(ids)


def _locked(domain: Domain, adviser: Key) -> Adviser:
    [pk] = bulk.ids_for(Adviser, [party_key(adviser, "adviser")], {"domain": domain.pk})
    return Adviser.objects.using(alias()).select_for_update(no_key=True).get(pk=pk)


def _distribution(outcomes: Mapping[Any, float]) -> dict[str, float]:
    if not isinstance(outcomes, Mapping) or not 0 < len(outcomes) <= limits.PROMISED_OUTCOMES:
        raise InvalidInput(
            f"outcomes must map 1 to {limits.PROMISED_OUTCOMES} goals to probabilities", "outcomes"
        )
    shares: defaultdict[str, float] = defaultdict(float)
    for outcome, share in outcomes.items():
        if isinstance(share, bool) or not isinstance(share, Real) or not 0 <= share <= 1:
            raise InvalidInput(
                f"the probability of {outcome!r:.300} must be a number from 0 to 1", "outcomes"
            )
        shares[set_key(outcome, "outcomes")] += float(share)
    left = 1 - math.fsum(shares.values())
    if left < -ROUNDING:
        raise InvalidInput("the probabilities of the outcomes add up to more than 1", "outcomes")
    if left > ROUNDING:
        shares[NOTHING] += round(left, 12)
    return {outcome: min(share, 1) for outcome, share in shares.items() if share}
