"""How scores are calculated, for anyone to read. It names no detector and no threshold of suspicion."""

from typing import NamedTuple

from django.utils.translation import gettext as _


class Section(NamedTuple):
    title: str
    text: str


def sections() -> list[Section]:
    return [
        Section(
            _("Scores come from members"),
            _(
                "A score sums up the votes, ratings or reports of members. It is an estimate, and the more "
                "independent people are behind it, the surer it is."
            ),
        ),
        Section(
            _("Some votes count for less"),
            _(
                "A vote counts for less if it seems to be part of an attempt to move a score, such as a rush "
                "of new accounts. Old votes fade. Votes on what is your own, and those of banned accounts, "
                "do not count."
            ),
        ),
        Section(
            _("Your record"),
            _(
                "Where a question has a right answer, those who have often been right count for more. Your "
                "tier rises with the days on which you take part in good faith, so it cannot be rushed."
            ),
        ),
        Section(
            _("Reports and hiding"),
            _(
                "A report counts for more if moderators have upheld that member's earlier reports. This site "
                "may hide an item before a moderator has seen it, if several reliable members report it."
            ),
        ),
        Section(
            _("You are told, and can appeal"),
            _(
                "If something of yours is hidden or your account is banned, you get a notice. It says why, "
                "and whether a moderator or the system decided. A moderator decides every appeal."
            ),
        ),
    ]
