"""Why an opinion counted for less. The codes are stable; the sentences are for moderators."""

REASONS = {
    "banned": "The source is banned, so its opinions count for nothing.",
    "conflict": "It conflicts with opinions that are better supported.",
    "unreliable": "The source has been wrong about as often as guessing would be, or more.",
    "ring": "The source votes in step with a ring, whose members share one vote.",
    "burst": "It came in a rush of unproven accounts, which share a limited weight.",
    "unproven": "The source has too short a record to earn full weight.",
    "evidence": "It claims more evidence than one source is credited with.",
    "faded": "It is old, and newer opinions count for more.",
}
