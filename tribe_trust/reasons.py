"""Why an opinion counted for less. The codes are stable; the sentences are for moderators."""


def gettext_noop(text: str) -> str:
    """Marks a sentence for makemessages, without importing Django."""
    return text


REASONS = {
    "banned": gettext_noop("The source is banned, so its opinions count for nothing."),
    "conflict": gettext_noop("It conflicts with opinions that are better supported."),
    "unreliable": gettext_noop("This answer from this source has lately been no better than a guess."),
    "newcomer": gettext_noop(
        "The source has little record, and sources as new have been no better than a guess here."
    ),
    "ring": gettext_noop("The source belongs to a ring, whose members count for less than one source."),
    "suspect": gettext_noop(
        "The source resembles the members of a ring, in its votes or in being as new as they are."
    ),
    "duplicate": gettext_noop("Other sources gave exactly the same opinions, so together they count as one."),
    "burst": gettext_noop("It is part of a rush of unproven accounts that oppose the established view."),
    "unproven": gettext_noop(
        "Sources that no verdict or long record has proven share a limited weight, however many there are."
    ),
    "own": gettext_noop("The source is the author."),
    "trading": gettext_noop("The source and the author belong to a circle that trades votes."),
    "campaign": gettext_noop("It is part of the source's campaign against this author."),
    "farm": gettext_noop("The source is praised only inside a closed circle."),
    "disreputable": gettext_noop("Other members rate the source itself badly."),
    "dismissed": gettext_noop("A moderator has seen and dismissed this report."),
    "uncertain": gettext_noop("The opinion is itself unsure, or rests on little evidence."),
    "faded": gettext_noop("It is much older than other opinions here."),
}
