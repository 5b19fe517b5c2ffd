"""This app's part in exporting and erasing a person."""

import secrets
from collections.abc import Iterator
from itertools import chain
from typing import Any

from django.db.models import Q, QuerySet

from consuasor_advice.jobs import refit_now
from consuasor_advice.models import Advisee, Adviser, Domain, Erasure, Experience, Import, Merge, Promise
from consuasor_advice.queries.imports import kept_given, kept_received
from consuasor_advice.queries.recorded import PARTS
from consuasor_advice.services.experiences import delete_experiences
from tribe_trust.common.clock import as_datetime
from tribe_trust.common.db.erased import note_erasure
from tribe_trust.common.db.transactions import alias
from tribe_trust.common.imports.records import forget_actor, made_by
from tribe_trust.models import Source

ERASED_PREFIX = "erased:"


def export_advice(key: str, **kwargs: Any) -> dict[str, Any]:
    """It names no one else, and does not tell an adviser what any advisee did."""
    advisers = _advisers_of(key)
    promises = Promise.objects.filter(adviser__in=advisers).order_by("id")
    promised = promises.values_list("adviser__domain__name", "goal__key", "outcome__key", "probability")
    advisees = Advisee.objects.filter(_known_as(key))
    return {
        "advice_received": _rows(PARTS[2:], advisee__in=advisees),
        "advice_given": _rows(("goal", "plan"), adviser__in=advisers),
        "advice_imports": made_by(Import, key),
        "advice_kept_for_undoing": chain(kept_received(advisees), kept_given(advisers)),
        "promises": [
            dict(zip(("domain", "goal", "outcome", "probability"), row, strict=True)) for row in promised
        ],
    }


def erase_advice(key: str, **kwargs: Any) -> None:
    """Deletes the advice that they got. What they gave is others' history, and stays without their name."""
    advisees = Advisee.objects.using(alias()).filter(_known_as(key))
    delete_experiences(Experience.objects.filter(advisee__in=advisees))
    advisees.delete()
    _void_tokens(key)
    merges = Merge.objects.using(alias()).filter(Q(advisee=key) | Q(guest=key))
    for guest in set(merges.values_list("guest", flat=True)):
        _void_tokens(guest)
    merges.delete()
    forget_actor(Import, key)
    _anonymise(_advisers_of(key).using(alias()))


def erased_key() -> str:
    """A key for an adviser who has lost their name."""
    return ERASED_PREFIX + secrets.token_hex(8)


def _advisers_of(key: str) -> QuerySet[Adviser]:
    """Those who have this key, or who are linked to the source that has it."""
    return Adviser.objects.filter(_known_as(key) | Q(source__in=Source.objects.filter(key=key).values("id")))


def _known_as(key: str) -> Q:
    # Naming the domains lets the index on (domain, key) be used.
    return Q(domain__in=Domain.objects.values("id"), key=key)


def _rows(parts: tuple[str, ...], **whose: Any) -> Iterator[dict[str, Any]]:
    found = Experience.objects.filter(**whose).order_by("id")
    return (
        {"domain": domain, **dict(zip(parts, keys, strict=True)), "time": as_datetime(time)}
        for domain, time, *keys in found.values_list(
            "domain__name", "timestamp", *(f"{part}__key" for part in parts)
        ).iterator()
    )


def _void_tokens(key: str) -> None:
    """A token from before now would bring the person back when it is used."""
    note_erasure(Erasure, key)


def _anonymise(advisers: QuerySet[Adviser]) -> None:
    for adviser in advisers:
        adviser.promises.all().delete()
        _void_tokens(adviser.key)
        adviser.key, adviser.source = erased_key(), None
        adviser.save()
        refit_now([adviser.domain_id])
