"""What is kept so that imports can be undone."""

from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet

from tribe_trust.common.clock import as_datetime
from tribe_trust.common.db.transactions import alias
from tribe_trust.common.imports.layers import KEEPS_VALUES, kept_values
from tribe_trust.common.imports.records import in_force
from tribe_trust.fields import VALUE_FIELDS
from tribe_trust.models import (
    AccountTrait,
    ForgottenTrait,
    Identifier,
    Import,
    Opinion,
    OpinionTrait,
    Proposition,
    Source,
)
from tribe_trust.models.evidence import TRAIT_FIELDS
from tribe_trust.models.facts import stated_value
from tribe_trust.queries.evidence import trait_value

PLACE = {"topic": "proposition__topic__name", "proposition": "proposition__key"}


def former_authors(*, flags: bool = True) -> Iterator[tuple[dict[str, str], int]]:
    """Each proposition whose author an undo would change, with the id of the source that it might get."""
    imports = in_force(Import, what="authors")
    topics = list((imports if flags else imports.exclude(topic__kind="flag")).values_list("topic", flat=True))
    rows = Proposition.objects.using(alias()).filter(topic__in=topics)
    for place, (author,) in _kept(rows, {"topic": "topic__name", "proposition": "key"}, ["author"]):
        yield place, author


def kept_about(key: str, *, for_themselves: bool) -> Iterator[dict[str, Any]]:
    """The values about one person that are no longer the stored ones.

    A member sees no more of these than of the stored ones: no evidence, and nothing that betrays a report.
    """
    for source in Source.objects.filter(key=key).values_list("pk", flat=True):
        for place, (time, *cells) in _kept(
            Opinion.objects.filter(source=source), PLACE, ["timestamp", *VALUE_FIELDS]
        ):
            yield {"what": "opinion", **place, **stated_value(cells), "time": as_datetime(time)}
        written = former_authors(flags=not for_themselves)
        yield from ({"what": "authored", **place} for place, author in written if author == source)
        if not for_themselves:
            yield from _kept_evidence(source)


def _kept_evidence(source: int) -> Iterator[dict[str, Any]]:
    named = {"name": "name"}
    for rows, names, fields in (
        (AccountTrait.objects.all(), named, TRAIT_FIELDS),
        (OpinionTrait.objects.all(), PLACE | named, TRAIT_FIELDS),
        (ForgottenTrait.objects.all(), PLACE | named, ()),
    ):
        for place, cells in _kept(rows.filter(source=source), names, fields):
            yield {"what": "trait", **place, "value": trait_value(*cells)}
    for place, (seen,) in _kept(Identifier.objects.filter(source=source), {"type": "digest"}, ["seen"]):
        yield {"what": "identifier", "type": place["type"].rpartition(":")[0], "seen": as_datetime(seen)}


def _kept(rows: QuerySet[Any], names: dict[str, str], fields: Any) -> Iterator[tuple[dict[str, Any], Any]]:
    """`names` has the fields that tell the rows apart, and `fields` those of the stored value."""
    for text, *cells in (
        rows.filter(KEEPS_VALUES).order_by("pk").values_list("imports", *names.values(), *fields)
    ):
        for value in kept_values(text, tuple(cells[len(names) :]) or None):
            yield dict(zip(names, cells, strict=False)), value
