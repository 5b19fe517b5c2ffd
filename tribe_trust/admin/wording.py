"""Results and trust in plain words."""

import math
from typing import Any

from django.utils.formats import number_format
from django.utils.html import format_html
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from tribe_trust.common.admin.base import badge
from tribe_trust.common.charts import percent
from tribe_trust.models import AuditEntry, Result, SourceScore, Status, Topic
from tribe_trust.models.facts import Statement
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
TIERS = (
    (gettext_lazy("New"), gettext_lazy("Accounts this new share a small weight between them.")),
    (gettext_lazy("Unproven"), gettext_lazy("Accounts with this short a record share a limited weight.")),
    (gettext_lazy("Established"), gettext_lazy("They have a record in good faith here.")),
    (gettext_lazy("Proven"), gettext_lazy("Verdicts, a long record or a moderator speak for them.")),
)
STATUS_TONES = {
    Status.SETTLED: "good",
    Status.DECIDED: "",
    Status.CONTESTED: "warn",
    Status.INSUFFICIENT: "quiet",
}
STATUS_MEANINGS = {
    Status.SETTLED: gettext_lazy("A verdict fixes the answer, whatever the votes say."),
    Status.DECIDED: gettext_lazy("The opinions that count point one way."),
    Status.CONTESTED: gettext_lazy("Sources disagree. A verdict would show who is right."),
    Status.INSUFFICIENT: gettext_lazy("Too few trusted sources have spoken yet."),
}


def number(value: float) -> str:
    rounded = round(value, 2)
    return number_format(int(rounded) if rounded == int(rounded) else rounded)


def answer(value: object) -> str:
    """An answer, a rating or a score."""
    if value in (None, ""):
        return _("no answer")
    return number(value) if isinstance(value, float) else str(value)


def concluded(topic: Topic, value: object) -> str:
    """A value of the topic's main column."""
    if value in (None, ""):
        return _("none")
    return percent(value) if isinstance(value, float) and not topic.scale else answer(value)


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


def headline(topic: Topic, result: Result | None) -> str:
    if result is None:
        return _("Not worked out yet")
    if not result.opinions and result.status != Status.SETTLED:
        return _("Not rated yet")
    text, values = topic.rules.headline(result)
    return _(text) % {name: answer(value) for name, value in values.items()}


def status(value: str) -> str:
    return badge(Status(value).label, STATUS_TONES[Status(value)])


def trust_level(trust: float) -> tuple[Any, str]:
    """Its name and its tone."""
    return next((text, tone) for least, text, tone in TRUST_LEVELS if trust >= least)


def is_earned(score: SourceScore) -> bool:
    """A newcomer's trust is mostly a guess, and a high one may have been rushed."""
    rushed = score.details.get("tier") == 0 and score.trust >= FAIR
    return score.uncertainty <= UNPROVEN and not rushed


def trust(score: SourceScore) -> str:
    """A badge, with the figure if it has been earned."""
    if score.was_banned:
        return badge(_("Does not count"), "quiet")
    if not is_earned(score):
        return badge(_("Too new to judge"), "quiet")
    return format_html("{} {}", badge(*trust_level(score.trust)), percent(score.trust))


def tier(score: SourceScore) -> tuple[Any, Any] | None:
    """Its name and its meaning. TRIBE has no tiers."""
    return TIERS[int(score.details["tier"])] if "tier" in score.details else None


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
    if entry.action == AuditEntry.Action.SETTLE:
        return _("Settled as “%(answer)s”") % {"answer": said(entry.after)}
    return entry.get_action_display()
