"""A source's record on a topic, for its own page and for its appeals."""

from collections import Counter
from datetime import UTC, date, datetime
from statistics import median
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext as _

from tribe_trust.admin import links, wording
from tribe_trust.admin.displays import display
from tribe_trust.common import charts
from tribe_trust.common.admin.base import ServiceAdmin, anchor, may
from tribe_trust.common.permissions import VIEW_OPINIONS, VIEW_RISK
from tribe_trust.models import Clearance, Group, Source, SourceScore
from tribe_trust.queries.risk_reports import risk_reasons
from tribe_trust.queries.weighing import weigh_recent

CHARTED_DAYS = 365
SHOWN_GROUPS = 10


def scores() -> QuerySet[SourceScore]:
    """Busiest first."""
    return SourceScore.objects.select_related("topic", "source").defer("state").order_by("-opinions")


def records(page: ServiceAdmin, request: HttpRequest, source: Source, **only: Any) -> list[dict[str, Any]]:
    """Of the topics where they count, one is weighed: that which is asked for, or else the busiest."""
    cleared = Clearance.objects.filter(source=source, topic=OuterRef("topic"))
    with_fits = scores().select_related("topic__fit").defer("topic__fit__state")
    found: list[Any] = list(with_fits.filter(source=source, **only).annotate(cleared=Exists(cleared)))
    asked = [each for each in found if str(each.topic_id) == request.GET.get("weigh")]
    snapshots = list(source.snapshots.filter(**only).order_by("day").values_list("topic", "day", "trust"))
    counting = [each for each in found if each.cleared or not source.banned]
    weighed: Any = next((each for each in (*asked, *counting) if each in counting), None)
    return [
        {
            "score": score,
            "link": links.topic_link(page, request, score.topic),
            "counts": score in counting,
            **(_risk(request, score) if score.risk is not None and may(request, VIEW_RISK) else {}),
            "unit": display(score.topic).unit,
            "sees_hits": may(request, VIEW_OPINIONS) and display(score.topic).reviewed,
            **_trust(score, [(day, trust) for topic, day, trust in snapshots if topic == score.topic_id]),
            **(_weight(score, asked=bool(asked)) if score is weighed and score.voted else {}),
        }
        for score in found
    ]


def group_links(
    page: ServiceAdmin, request: HttpRequest, source: Source, **only: Any
) -> list[tuple[str, Any]]:
    if not page.url(request, Group, "changelist"):
        return []
    groups = source.groups.current().filter(**only).select_related("topic")[:SHOWN_GROUPS]
    return [(anchor(page.url(request, Group, "change", each.pk), each), each.topic) for each in groups]


def _risk(request: HttpRequest, score: SourceScore) -> dict[str, Any]:
    """A decision sets risk to 0 or 1, whatever the signs say."""
    reasons = [] if score.risk in (0, 1) else risk_reasons(score, revealing=may(request, VIEW_OPINIONS))
    return {"risk": charts.percent(score.risk), "risk_reasons": reasons}


def _trust(score: SourceScore, points: list[tuple[date, float]]) -> dict[str, Any]:
    shown = {"words": wording.trust(score), "tier": wording.tier(score)}
    if not wording.is_earned(score):
        return shown
    points = points[-CHARTED_DAYS:]
    # A snapshot is only taken on a day when trust moves.
    if points and points[-1][0] < (today := datetime.now(UTC).date()):
        points.append((today, score.trust))
    low, high = wording.trust_range(score)
    return shown | {
        "since": points and points[0][0],
        "low": low,
        "high": high,
        "meter": charts.meter(score.trust, low, high, wording.trust_level(score.trust)[1]),
        "chart": len(points) > 1 and charts.line(_("Trust over time"), points),
    }


def _weight(score: SourceScore, *, asked: bool) -> dict[str, Any]:
    if not (weighed := weigh_recent(score.topic, score.source_id, crowded=asked)):
        return {"nothing_weighed": asked}
    reasons = Counter(each.reason for each in weighed if each.reason)
    return {
        "weighed": len(weighed),
        "votes": wording.votes(median(each.votes for each in weighed)),
        "reasons": [(size, wording.reason(code)) for code, size in reasons.most_common()],
    }
