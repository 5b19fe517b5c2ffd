"""How far other apps should believe what a source reports."""

from collections.abc import Collection

from django.db.models import F, FloatField, Sum

from tribe_trust.common.db.transactions import alias
from tribe_trust.models import Marked, Source, SourceScore

# A source is believed in full unless it is more often wrong than right.
EVEN = 0.5


def discounted_sources(keys: Collection[str] | None = None) -> dict[str, float]:
    """The weight, below 1, of each distrusted source: of all, or of those with these keys.

    It is 0 if banned or in a ring, and otherwise falls with its trust, averaged over its opinions.
    A vouched source, or one that is not known, is never discounted.
    """
    sources = Source.objects.using(alias()).all()
    if keys is not None:
        sources = sources.filter(key__in=keys)
    doubted = sources.filter(vouched=False)
    scores = SourceScore.objects.using(alias()).filter(opinions__gt=0)
    trust = Sum(F("trust") * F("opinions"), output_field=FloatField()) / Sum("opinions")
    distrusted = scores.filter(source__in=doubted.filter(scores__trust__lt=EVEN)).values_list("source__key")
    weights = {key: mean / EVEN for key, mean in distrusted.annotate(mean=trust).filter(mean__lt=EVEN)}
    ringed = doubted.filter(groups__kind="ring", groups__ended_at=None).exclude(marked=Marked.GENUINE)
    for barred in (ringed, sources.filter(banned=True)):
        weights |= dict.fromkeys(barred.values_list("key", flat=True), 0.0)
    return weights
