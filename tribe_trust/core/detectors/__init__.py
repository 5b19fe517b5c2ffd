"""Detectors find opinions that are not independent of each other."""

from tribe_trust.core.detectors.wording import Wording
from tribe_trust.reasons import gettext_noop

EXCHANGED = {
    "traded_opinions": gettext_noop("Favourable votes that they gave each other: %(value)s"),
    "outside_opinions": gettext_noop("Favourable votes that they got from everyone else: %(value)s"),
}
WORDINGS = {
    "ring": Wording(
        label=gettext_noop("Ring"),
        one=gettext_noop("Ring of %(size)d account"),
        many=gettext_noop("Ring of %(size)d accounts"),
        about=gettext_noop(
            "These accounts vote alike far more often than independent people would. "
            "Together they already count for little."
        ),
        evidence={
            "disputed_propositions": gettext_noop(
                "Propositions where they voted against the rest: %(value)s"
            ),
            "shared_propositions": gettext_noop("Propositions that they picked together: %(value)s"),
            "turnout": gettext_noop("How many of them voted on each of those: %(value)s"),
            "identical_opinions": gettext_noop("Opinions that each gave exactly like the others: %(value)s"),
            "agreement": gettext_noop("How often they agreed with each other there: %(value)s"),
            "verdicts_lost": gettext_noop("Verdicts that proved them wrong: %(value)s"),
            "verdicts_won": gettext_noop("Verdicts that proved them right: %(value)s"),
        },
        shares=("agreement", "turnout"),
        revealing=("verdicts_lost", "verdicts_won"),
    ),
    "burst": Wording(
        label=gettext_noop("Burst"),
        one=gettext_noop("Burst of %(size)d account"),
        many=gettext_noop("Burst of %(size)d accounts"),
        about=gettext_noop(
            "Far more unproven accounts than usual came here and voted alike. "
            "Together they already count for little."
        ),
        evidence={
            "propositions": gettext_noop("Propositions that they rushed: %(value)s"),
            "opinions": gettext_noop("Their opinions there: %(value)s"),
            "established_opinions": gettext_noop("Opinions of established sources there: %(value)s"),
        },
        revealing=("opinions", "established_opinions"),
    ),
    "swing": Wording(
        label=gettext_noop("Sudden swing"),
        one=gettext_noop("Sudden swing"),
        many=gettext_noop("Sudden swing"),
        about=gettext_noop(
            "Many people suddenly said what few had said before. The thing may really have changed, so "
            "nobody is accused. The swing counts for more the longer it lasts."
        ),
        evidence={
            "opinions": gettext_noop("Opinions in the swing: %(value)s"),
            "counted": gettext_noop("How much of their weight they have so far: %(value)s"),
        },
        shares=("counted",),
        accuses=False,
    ),
    "campaign": Wording(
        label=gettext_noop("Campaign"),
        one=gettext_noop("Campaign by %(size)d account"),
        many=gettext_noop("Campaign by %(size)d accounts"),
        about=gettext_noop(
            "This account votes against one author far more often than other people's votes would explain. "
            "Those votes already count for little."
        ),
        evidence={
            "authors": gettext_noop("Authors whom it singled out: %(value)s"),
            "opinions_against": gettext_noop("Its votes against them: %(value)s"),
        },
        revealing=("opinions_against",),
    ),
    "trading": Wording(
        label=gettext_noop("Vote trading"),
        one=gettext_noop("Vote trading by %(size)d account"),
        many=gettext_noop("Vote trading by %(size)d accounts"),
        about=gettext_noop(
            "These accounts vote for each other's work far more often than anyone else does. "
            "Those votes already count for little."
        ),
        evidence=EXCHANGED,
        among_members=True,
    ),
    "farm": Wording(
        label=gettext_noop("Farm"),
        one=gettext_noop("Farm of %(size)d account"),
        many=gettext_noop("Farm of %(size)d accounts"),
        about=gettext_noop(
            "These accounts praise each other, and hardly anyone else does. "
            "Their votes already count for little."
        ),
        evidence=EXCHANGED,
        among_members=True,
    ),
}
