"""What the three searches for rings have in common: each reports a `ring`."""

from tribe_trust.core.detectors.wording import Wording
from tribe_trust.reasons import gettext_noop

KIND = "ring"
WORDING = Wording(
    label=gettext_noop("Ring"),
    one=gettext_noop("Ring of %(size)d account"),
    many=gettext_noop("Ring of %(size)d accounts"),
    about=gettext_noop(
        "These accounts vote alike far more often than independent people would. "
        "Together they already count for little."
    ),
    evidence={
        "disputed_propositions": gettext_noop("Propositions where they voted against the rest: %(value)s"),
        "shared_propositions": gettext_noop("Propositions that they picked together: %(value)s"),
        "turnout": gettext_noop("How many of them voted on each of those: %(value)s"),
        "identical_opinions": gettext_noop("Opinions that each gave exactly like the others: %(value)s"),
        "agreement": gettext_noop("How often they agreed with each other there: %(value)s"),
        "verdicts_lost": gettext_noop("Verdicts that proved them wrong: %(value)s"),
        "verdicts_won": gettext_noop("Verdicts that proved them right: %(value)s"),
    },
    shares=("agreement", "turnout"),
    revealing=("verdicts_lost", "verdicts_won"),
)
