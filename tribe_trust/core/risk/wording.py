"""The signs of risk in plain words, for moderators. Members never see them."""

from typing import NamedTuple

from tribe_trust.reasons import gettext_noop as _


class Words(NamedTuple):
    """A sign's name, and what to say of an account where it is high or low. Any may hold `%(detail)s`."""

    label: str
    high: str
    low: str


SIGNS = {
    "activity": Words(_("Number of opinions"), _("Gives many opinions"), _("Gives few opinions")),
    "popularity": Words(
        _("Popularity of targets"), _("Picks popular propositions"), _("Picks obscure propositions")
    ),
    "extremes": Words(_("Extreme ratings"), _("Gives extreme ratings"), _("Gives middling ratings")),
    "favour": Words(_("Mean rating"), _("Gives high ratings"), _("Gives low ratings")),
    "spread": Words(_("Spread of ratings"), _("Gives varied ratings"), _("Gives much the same rating")),
    "distance": Words(
        _("Distance from other raters"), _("Rates far from the others"), _("Rates very close to the others")
    ),
    "agreement": Words(
        _("Agreement with others"), _("Echoes the others"), _("Seldom agrees with the others")
    ),
    "misses": Words(
        _("Record on verdicts"), _("Is often overruled by verdicts"), _("Is often borne out by verdicts")
    ),
    "span": Words(_("Time active"), _("Has been active for long"), _("Was active only briefly")),
    "pace": Words(_("Opinions a day"), _("Gives many opinions in a day"), _("Gives few opinions in a day")),
    "arrival": Words(_("First opinion"), _("Arrived late"), _("Arrived early")),
    "trait": Words(
        _("Trait “%(detail)s”"), _("“%(detail)s” is high, or yes"), _("“%(detail)s” is low, or no")
    ),
    "category": Words(_("Trait “%(detail)s”"), _("Has “%(detail)s”"), _("Does not have “%(detail)s”")),
    "unknown": Words(
        _("Whether “%(detail)s” is known"), _("“%(detail)s” is unknown"), _("“%(detail)s” is known")
    ),
    "group": Words(
        _("Suspect groups"), _("Is in a suspect group, or resembles one"), _("Is in no suspect group")
    ),
    "crowd": Words(_("Crowds"), _("Came with an unusual crowd of new accounts"), _("Came with no crowd")),
    "linked": Words(
        _("Shared identifiers"), _("Shares a rare identifier with other accounts"), _("Shares no identifier")
    ),
    "elsewhere": Words(
        _("Risk on other topics"), _("Is risky on another topic"), _("Is safe on other topics")
    ),
    "picks_of_fakes": Words(
        _("Picks shared with fakes"),
        _("Shares unlikely picks with known fakes"),
        _("Shares few picks with known fakes"),
    ),
    "picks_of_genuine": Words(
        _("Picks shared with genuine accounts"),
        _("Shares unlikely picks with accounts that were found genuine"),
        _("Shares few picks with accounts that were found genuine"),
    ),
    "linked_to_fakes": Words(
        _("Identifiers shared with fakes"),
        _("Shares an identifier with a known fake"),
        _("Shares no identifier with a known fake"),
    ),
}
# Put round a sign of the family "neighbours".
AMONG_NEIGHBOURS = _("Typical of those who picked the same things: %(words)s")
