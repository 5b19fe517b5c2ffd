"""What a topic's last refit found about risk, in words. It is for moderators, never for members."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from tribe_trust.models import Fit, SourceScore, Topic
from tribe_trust.queries.scores import get_topic

if TYPE_CHECKING:
    from tribe_trust.core.model import RiskReport

# What risk is waiting for before it lowers weights in full, and what a moderator can do about that.
NEEDS = {
    "decisions": gettext_lazy(
        "Mark some accounts as fake and some as genuine. Risk is learned from what tells them apart."
    ),
    "fakes": gettext_lazy("No account here has been marked fake. Risk needs decisions of both sorts."),
    "genuine": gettext_lazy("No account here has been found genuine. Risk needs decisions of both sorts."),
    "evidence": gettext_lazy(
        "So far it predicts your decisions no better than a guess. Decide more accounts, look again at "
        "doubtful marks, or have your site give traits and identifiers."
    ),
    "proof": gettext_lazy(
        "It predicts your decisions better than a guess, but some of that could be luck. "
        "Decide more accounts, above all of the sort that you have fewer of."
    ),
}
# The families and names of the signs that say nothing of which way an account voted.
DISCREET = {"profile", "findings", "linked_to_fakes"}


@dataclass(frozen=True, kw_only=True)
class Sign:
    """One sign. Its `importance` is the standard deviation of the log odds that it adds."""

    family: str
    name: str
    detail: str
    description: str
    importance: float


@dataclass(frozen=True, kw_only=True)
class RiskSummary:
    """The figures are those of `core.model.RiskReport`, and `signs` has the most important first.

    `needs` is a key of NEEDS, and `advice` its text. Both are empty once risk acts in full.
    """

    fake: int
    genuine: int
    misordered: float | None
    skill: float | None
    influence: float
    needs: str
    advice: str
    signs: list[Sign]


def stored_report(fit: Fit | None) -> "RiskReport | None":
    from tribe_trust.core.model import RiskReport  # NumPy must not load with the site

    stored = fit and fit.summary.get("risk")
    return RiskReport(**stored) if stored else None


def risk_report(topic: Topic | str) -> RiskSummary | None:
    """How well risk predicts moderators' decisions there. None before the first refit, and under TRIBE."""
    report = stored_report(Fit.objects.filter(topic=get_topic(topic)).only("summary").first())
    if report is None:
        return None
    signs = [
        Sign(
            family=sign[0], name=sign[1], detail=sign[2], description=_words(*sign, "label"), importance=size
        )
        for sign, size in zip(report.signs, report.importance, strict=True)
    ]
    needs = _needs(report)
    return RiskSummary(
        fake=report.fake,
        genuine=report.genuine,
        misordered=report.misordered,
        skill=report.skill,
        influence=report.influence,
        needs=needs,
        advice=str(NEEDS.get(needs, "")),
        signs=sorted(signs, key=lambda each: -each.importance),
    )


def _needs(report: "RiskReport") -> str:
    if report.skill is None:
        return "genuine" if report.fake else "fakes" if report.genuine else "decisions"
    if report.influence == 1:
        return ""
    return "proof" if report.skill > 0 or report.influence else "evidence"


def risk_reasons(score: SourceScore, *, revealing: bool) -> list[str]:
    """What adds most to an account's risk. Without `revealing`, it does not betray how they voted."""
    report = stored_report(getattr(score.topic, "fit", None))
    if report is None:
        return []
    reasons = []
    for place in (number for name, number in sorted(score.details.items()) if name.startswith("sign_")):
        # A refit stores scores before its report, so for a moment they may not match.
        if 0 < abs(place) <= len(report.signs):
            family, name, detail = report.signs[abs(place) - 1]
            words = _words(family, name, detail, "high" if place > 0 else "low")
            reasons.append(
                words if revealing or {family, name} & DISCREET else _("A pattern in their opinions")
            )
    return list(dict.fromkeys(reasons))


def _words(family: str, name: str, detail: str, part: str) -> str:
    from tribe_trust.core.risk.signs import NEIGHBOURS
    from tribe_trust.core.risk.wording import AMONG_NEIGHBOURS, SIGNS

    # A stored report may outlive one of its signs.
    words = _(getattr(SIGNS[name], part)) % {"detail": detail} if name in SIGNS else name
    return _(AMONG_NEIGHBOURS) % {"words": words} if family == NEIGHBOURS else words
