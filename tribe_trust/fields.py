"""The names of the values that an opinion or a verdict can hold, in files, REST, Python and the database."""

# On a yes/no topic, either pair may stand in for `answer`.
EVIDENCE, BELIEF = PAIRS = ("positive", "negative"), ("belief", "disbelief")
PAIRED = (*EVIDENCE, *BELIEF)
ONE_OF = "give one of: answer, positive and negative, belief and disbelief"
NUMBER_FIELDS = ("rating", *PAIRED)
VALUE_FIELDS = ("answer", *NUMBER_FIELDS)
# The columns of an author's reputation.
REPUTATION = ("score", "low", "high", "points")
# A source's columns about risk, each of which is a field of its `SourceScore`.
RISK_FIELDS = ("risk", "own_risk", "worth_checking")
