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
    "ring": gettext_noop("The source belongs to a ring, whose members count as one source at most."),
    "suspect": gettext_noop(
        "The source resembles the members of a ring, in its votes or in being as new as they are."
    ),
    "duplicate": gettext_noop("Other sources gave exactly the same opinions, so together they count as one."),
    "burst": gettext_noop("It is part of a rush of unproven accounts that oppose the established view."),
    "unproven": gettext_noop(
        "Sources with this short a record share a limited weight, however many there are."
    ),
    "uncertain": gettext_noop("The opinion is itself unsure, or rests on little evidence."),
    "faded": gettext_noop("It is much older than other opinions here."),
}
