"""Why an opinion counted for less. The codes are stable; the sentences are for moderators."""

REASONS = {
    "banned": "The source is banned, so its opinions count for nothing.",
    "conflict": "It conflicts with opinions that are better supported.",
    "unreliable": "This answer from this source has been no better than a guess.",
    "newcomer": "The source has little record, and sources as new have been no better than a guess here.",
    "ring": "The source belongs to a ring, whose members count as one source at most.",
    "suspect": "The source resembles the members of a ring, in its votes or in being as new as they are.",
    "duplicate": "Other sources gave exactly the same opinions, so together they count as one.",
    "burst": "It is part of a rush of unproven accounts that oppose the established sources.",
    "unproven": "Sources with this short a record share a limited weight, however many there are.",
    "uncertain": "The opinion is itself unsure, or rests on little evidence.",
    "faded": "It is much older than other opinions here.",
}
