"""A group's evidence as sentences."""

from django.utils.translation import gettext_lazy as _

from tribe_trust.common.charts import count, percent
from tribe_trust.models import Group

SENTENCES = {
    "disputed_propositions": _("Propositions where they voted against the rest: %(value)s"),
    "identical_opinions": _("Opinions that each gave exactly like the others: %(value)s"),
    "agreement": _("How often they agreed with each other there: %(value)s"),
    "verdicts_lost": _("Verdicts that proved them wrong: %(value)s"),
    "verdicts_won": _("Verdicts that proved them right: %(value)s"),
    "propositions": _("Propositions that they rushed: %(value)s"),
    "opinions": _("Their opinions there: %(value)s"),
    "established_opinions": _("Opinions of established sources there: %(value)s"),
}


def sentences(group: Group) -> list[str]:
    shown = {
        name: (percent if name == "agreement" else count)(value) for name, value in group.evidence.items()
    }
    known = [sentence % {"value": shown.pop(name)} for name, sentence in SENTENCES.items() if name in shown]
    return known + [f"{name}: {group.evidence[name]:g}" for name in shown]
