"""Advice figures as words and charts."""

from collections.abc import Collection, Mapping
from typing import Any

from django.utils.translation import gettext as _

from consuasor_advice.models import Ontology
from consuasor_advice.queries.advisers import AdviserRecord, Funnel
from consuasor_advice.queries.ontologies import labels
from consuasor_advice.sets import NOTHING, terms_of
from tribe_trust.common import charts
from tribe_trust.common.admin.base import badge
from tribe_trust.common.charts import Bar, count, percent

SHOWN_OUTCOMES = 8


def terms(key: object, labels: Mapping[str, str]) -> str:
    """A plan, a goal or a stage, by the labels of its terms."""
    if not key:
        return "–"
    if str(key) == NOTHING:
        return _("nothing")
    return " + ".join(labels.get(term, term) for term in terms_of(str(key)))


def trend(record: AdviserRecord) -> str:
    if record.trend == "steady":
        return badge(_("Steady"), "quiet")
    return badge(_("Better"), "good") if record.trend == "better" else badge(_("Worse"), "bad")


def stage_names() -> dict[str, str]:
    return {"committed": _("Committed"), "executed": _("Executed"), "achieved": _("Achieved")}


def funnel_chart(funnel: Funnel) -> str:
    steps = [
        (_("Advised"), funnel.advised),
        *((name, getattr(funnel, stage)) for stage, name in stage_names().items()),
    ]
    total = max(funnel.advised, 1)
    rows = [Bar(label, size / total, f"{count(size)} ({percent(size / total)})") for label, size in steps]
    return charts.bars(_("From advice to achievement"), rows)


def factors_chart(scored: Any, unreported: Collection[str] = ()) -> str:
    labels = {
        "compliance": _("Taken on (compliance)"),
        "honour": _("Followed through (honour)"),
        "causality": _("Goal reached (causality)"),
    }
    bars = []
    for factor, label in labels.items():
        share = None if factor in unreported else getattr(scored, factor)
        bars.append(Bar(label, share or 0, _("too few reports") if share is None else percent(share)))
    return charts.bars(_("The three factors"), bars)


def outcomes_chart(outcomes: Mapping[str, float], goals: Ontology | None) -> str:
    """Empty if there are none."""
    likeliest = sorted(outcomes.items(), key=lambda each: -each[1])
    named = labels(goals, dict(likeliest[:SHOWN_OUTCOMES]))
    rows = [
        Bar(terms(outcome, named), share, percent(share), "quiet" if outcome == NOTHING else "")
        for outcome, share in likeliest[:SHOWN_OUTCOMES]
    ]
    if rest := sum(share for _outcome, share in likeliest[SHOWN_OUTCOMES:]):
        rows.append(Bar(_("all others"), rest, percent(rest), "quiet"))
    return charts.bars(_("Outcomes"), rows) if rows else ""
