"""Results and trust in plain words."""

import math
from typing import Any

from django.utils.html import format_html
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from tribe_trust.admin.displays import display
from tribe_trust.admin.figures import answer, concluded, number
from tribe_trust.common.admin.base import badge
from tribe_trust.common.charts import percent
from tribe_trust.models import AuditEntry, Reputation, Result, SourceScore, Status, Tier, Topic
from tribe_trust.models.facts import Statement
from tribe_trust.queries.people import progress_of
from tribe_trust.reasons import REASONS

# With more uncertainty than this, trust is mostly the guess made for any newcomer.
UNPROVEN = 0.5
FAIR = 0.7
Z_90 = 1.645
TRUST_LEVELS = (
    (0.8, gettext_lazy("Trusted"), "good"),
    (FAIR, gettext_lazy("Fairly trusted"), ""),
    (0.5, gettext_lazy("Doubtful"), "warn"),
    (0.0, gettext_lazy("Distrusted"), "bad"),
)
TIER_MEANINGS = {
    Tier.NEW: gettext_lazy("They have yet to build a record in good faith here."),
    Tier.UNPROVEN: gettext_lazy("Their record here is still short."),
    Tier.ESTABLISHED: gettext_lazy("Their record here is long enough to count on its own."),
    Tier.PROVEN: gettext_lazy("They have a long or well-tested record here, or were vouched for."),
}
STATUS_TONES = {
    Status.SETTLED: "good",
    Status.DECIDED: "",
    Status.CONTESTED: "warn",
    Status.INSUFFICIENT: "quiet",
}


def said(value: dict[str, Any] | Statement) -> str:
    """A statement, or an audit entry's copy of one."""
    cells = value.value if isinstance(value, Statement) else value
    if "positive" in cells:
        return _("%(positive)s for, %(negative)s against") % {
            name: number(cells[name]) for name in ("positive", "negative")
        }
    if "belief" in cells:
        return _("%(belief)s yes, %(disbelief)s no") % {
            name: percent(cells[name]) for name in ("belief", "disbelief")
        }
    return answer(cells.get("answer", cells.get("rating")))


def verdict(topic: Topic, value: dict[str, Any] | Statement) -> str:
    text, names = said(value), display(topic).verdict_names
    return str(names.get(text, text))


def reputation(row: Reputation) -> str:
    if not row.weight:
        return _("Not rated yet")
    score, low, high = (concluded(row.topic, each) for each in (row.score, row.low, row.high))
    return f"{score} ({low} – {high})"


def headline(topic: Topic, result: Result | None) -> str:
    if result and not result.opinions and result.status != Status.SETTLED:
        return _("Not rated yet")
    # It has no score just after its topic changed kind.
    if result is None or getattr(result, topic.rules.main) is None:
        return _("Not worked out yet")
    return display(topic).headline(result)


def status(result: Result) -> str:
    value = Status(result.status)
    shown = badge(_("Reopened"), "warn") if result.reopened else badge(value.label, STATUS_TONES[value])
    return format_html("{} {}", shown, badge(_("Hidden"), "bad")) if result.hidden else shown


def trust_level(trust: float) -> tuple[Any, str]:
    """Its name and its tone."""
    return next((text, tone) for least, text, tone in TRUST_LEVELS if trust >= least)


def is_earned(score: SourceScore) -> bool:
    """A newcomer's trust is mostly a guess, and a high one may have been rushed."""
    rushed = score.details.get("tier") == Tier.NEW and score.trust >= FAIR
    return score.voted and score.uncertainty <= UNPROVEN and not rushed


def trust(score: SourceScore) -> str:
    """A badge, with the figure if it has been earned."""
    if score.was_banned:
        return badge(_("Does not count"), "quiet")
    if not score.voted:
        return badge(_("Has only written"), "quiet")
    if not is_earned(score):
        return badge(_("Too new to judge"), "quiet")
    return format_html("{} {}", badge(*trust_level(score.trust)), percent(score.trust))


def tier(score: SourceScore) -> dict[str, Any] | None:
    """Its name, its meaning and what the next one takes. TRIBE has no tiers."""
    if "tier" not in score.details:
        return None
    held = Tier.PROVEN if score.source.vouched else Tier(score.tier)
    progress = progress_of(score.topic, held, score.details)
    return {"name": held.label, "meaning": TIER_MEANINGS[held], "progress": progress}


def trust_range(score: SourceScore) -> tuple[float, float]:
    """Wilson's 90% interval, for the observations that the method's uncertainty stands for."""
    from tribe_trust.queries.fitted import method_of

    spread = Z_90**2 * score.uncertainty / method_of(score.topic).prior_weight
    middle = score.trust + spread / 2
    reach = math.sqrt(max(spread * score.trust * (1 - score.trust), 0) + spread**2 / 4)
    return max((middle - reach) / (1 + spread), 0), min((middle + reach) / (1 + spread), 1)


def reason(code: str) -> str:
    if code == "slight":
        return _("The source's record is too short or too mixed to earn a full vote.")
    return _(str(REASONS.get(code, code))) if code else ""


def votes(weight: float) -> str:
    return f"<{number(0.01)}" if 0 < weight < 0.005 else number(weight)


def action(entry: AuditEntry) -> str:
    if entry.proposition and entry.after:
        return _("Settled as “%(answer)s”") % {"answer": verdict(entry.proposition.topic, entry.after)}
    return entry.get_action_display()
