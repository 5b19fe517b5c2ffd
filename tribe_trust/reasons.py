"""Why an opinion counted for less. The codes are stable."""


def gettext_noop(text: str) -> str:
    """Marks a sentence for makemessages, without importing Django."""
    return text


# For moderators.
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
    "burst": gettext_noop("It is part of a rush of unproven accounts, far larger than is usual."),
    "unproven": gettext_noop(
        "Sources that no verdict or long record has proven share a limited weight, however many there are."
    ),
    "swing": gettext_noop("It is part of a sudden swing, which counts for more the longer it lasts."),
    "linked": gettext_noop(
        "The source shares an identifier with the author, or with others who said the same."
    ),
    "risk": gettext_noop("The source resembles accounts that moderators have found to be fake."),
    "own": gettext_noop("The source is the author."),
    "trading": gettext_noop("The source and the author belong to a circle that trades votes."),
    "campaign": gettext_noop("It is part of the source's campaign against this author."),
    "farm": gettext_noop("The source is praised only inside a closed circle."),
    "disreputable": gettext_noop("Other members rate the source itself badly."),
    "dismissed": gettext_noop("A moderator has seen and dismissed this report."),
    "uncertain": gettext_noop("The opinion is itself unsure, or rests on little evidence."),
    "faded": gettext_noop("It is much older than other opinions here."),
}

# For members, who must learn neither how others voted nor which detector found them.
MEMBER_REASONS = {
    "banned": gettext_noop("A moderator has banned your account, so your votes do not count."),
    "new": gettext_noop(
        "Your account has little record here yet. Your votes will count for more as it grows."
    ),
    "pattern": gettext_noop("Your voting resembles a pattern that is used to manipulate results."),
    "record": gettext_noop("Your record here does not give your votes full weight at present."),
    "own": gettext_noop("Votes on what is your own do not count."),
    "dismissed": gettext_noop("A moderator has looked at this report, and dismissed it."),
    "uncertain": gettext_noop("You said that you were unsure, or gave little evidence."),
    "swing": gettext_noop("Many people said the same at once. It counts for more if others go on saying it."),
    "faded": gettext_noop("Old votes count for less than new ones."),
}
APPEALABLE = ("banned", "new", "pattern", "record")
# "conflict" is left out. It is no judgment of the member, and would tell them what the others said.
TOLD_AS = {
    **{code: code for code in ("banned", "own", "dismissed", "uncertain", "faded", "swing")},
    **dict.fromkeys(("newcomer", "unproven", "burst"), "new"),
    **dict.fromkeys(
        ("ring", "suspect", "duplicate", "trading", "campaign", "farm", "linked", "risk"), "pattern"
    ),
    **dict.fromkeys(("unreliable", "disreputable", "slight"), "record"),
}
