"""The numbers that several parts of the default method share. The others stand beside their one use."""

DAY = 86_400
YEAR = 365 * DAY

# The chance of naming a group where there is none, for each detector on one topic.
FALSE_ALARM = 0.01
# How many times the expected count honest people may reach. They are not independent, so chance is no limit.
SLACK = 3.0
# Fewer shared propositions than this are no pattern, and fewer accounts no ring.
FEWEST_TARGETS = 4
FEWEST_MEMBERS = 5

# These count opinions that agreed with what was concluded.
VERDICT_WORTH = 6.0
OWN_PRIOR = 3.0  # how soon a source's own record outweighs that of its cohort
COHORT_PRIOR = 20.0  # likewise for a cohort's record, and for the word of a moderator who vouches
# No source is believed to be right more often than this.
BEST_ACCURACY = 0.97

# The most votes that one source adds to one author's reputation.
TIE_VOTES = 3.0
