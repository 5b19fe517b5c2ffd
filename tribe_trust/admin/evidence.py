"""A group's evidence as sentences."""

from typing import Any

from django.utils.translation import gettext_lazy as _

from tribe_trust.common.charts import count, percent
from tribe_trust.models import Group

FINDINGS = {
    "ring": _(
        "These accounts vote alike far more often than independent people would. "
        "Together they already count as one source at most."
    ),
    "burst": _(
        "These unproven accounts arrived in a rush and voted alike. Their joint weight is already limited."
    ),
    "campaign": _(
        "This account votes against one author far more often than its other votes would explain. "
        "Those votes already count for nothing."
    ),
    "trading": _(
        "These accounts vote for each other's work far more often than anyone else does. "
        "Those votes already count for little."
    ),
    "farm": _(
        "These accounts praise each other, and hardly anyone else does. Their votes already count for little."
    ),
    "own": _(
        "These accounts voted on what is their own. Those votes count for nothing. "
        "It is often innocent, and the accounts need not know each other."
    ),
}
SENTENCES = {
    "disputed_propositions": _("Propositions where they voted against the rest: %(value)s"),
    "shared_propositions": _("Propositions that they picked together: %(value)s"),
    "turnout": _("How many of them voted on each of those: %(value)s"),
    "identical_opinions": _("Opinions that each gave exactly like the others: %(value)s"),
    "agreement": _("How often they agreed with each other there: %(value)s"),
    "verdicts_lost": _("Verdicts that proved them wrong: %(value)s"),
    "verdicts_won": _("Verdicts that proved them right: %(value)s"),
    "propositions": _("Propositions that they rushed: %(value)s"),
    "opinions": _("Their opinions there: %(value)s"),
    "established_opinions": _("Opinions of established sources there: %(value)s"),
    "authors": _("Authors whom it singled out: %(value)s"),
    "opinions_against": _("Its votes against them: %(value)s"),
    "traded_opinions": _("Favourable votes that they gave each other: %(value)s"),
    "outside_opinions": _("Favourable votes that they got from everyone else: %(value)s"),
    "own_opinions": _("Votes on their own propositions: %(value)s"),
}
SHARES = ("agreement", "turnout")
# With these, a reader of the results could find where the members voted, and which way.
REVEALING = ("verdicts_lost", "verdicts_won", "opinions", "established_opinions", "opinions_against")
STRENGTHS = (
    (9, _("Overwhelming"), _("Chance would produce this less than once in a billion times.")),
    (6, _("Very strong"), _("Chance would produce this less than once in a million times.")),
    (3, _("Strong"), _("Chance would produce this less than once in a thousand times.")),
    (2, _("Moderate"), _("Chance would produce this less than once in a hundred times.")),
    (0, _("Weak"), _("Chance could produce this, so look closely before you act.")),
)


def strength(group: Group) -> tuple[Any, Any]:
    """In a word, and in a sentence."""
    if group.kind == Group.Kind.OWN:
        return _("Certain"), _("This is on record, and not inferred.")
    return next((word, sentence) for least, word, sentence in STRENGTHS if max(group.strength, 0) >= least)


def sentences(group: Group, *, revealing: bool) -> list[str]:
    shown = {
        name: (percent if name in SHARES else count)(value)
        for name, value in group.evidence.items()
        if revealing or name not in REVEALING
    }
    known = [sentence % {"value": shown.pop(name)} for name, sentence in SENTENCES.items() if name in shown]
    return known + [f"{name}: {group.evidence[name]:g}" for name in shown]
