"""The models' constants. `python -m benchmarks.ablation` halves and doubles each one."""

# The chance of naming a group where there is none, for each detector on one topic.
FALSE_ALARM = 0.01

# Records. The unit is one opinion that agreed with what was concluded.
VERDICT_WORTH = 6.0
OWN_PRIOR = 3.0  # how soon a source's own record outweighs that of its cohort
COHORT_PRIOR = 20.0  # likewise for a cohort's, and for the word of a moderator who vouches
STRANGER_SKILL = 0.45  # how far a stranger is presumed to be from guessing towards always being right
FLAWLESS = 0.97  # the accuracy beyond which no source gains weight
OLDEST = 0.1  # the share of old evidence that never fades

# Tiers.
TIER_CREDIT = 2.0  # the credit that tier 1 takes
TIER_STEP = 4.0  # how many times as much each further tier takes
# The votes that all of a tier's sources can add up to on one proposition.
NEW_CAP = 2.0
UNPROVEN_CAP = 2.5
ESTABLISHED_CAP = 8.0
MATURE_DAYS = 30.0
YOUTH = 0.1  # the share of a topic's life in which its founders came, and in which an account matures
SEASONED_DAYS = 20.0  # the active days, over three times MATURE_DAYS, that lead to the top tier

# Bursts.
BURST_SLACK = 3.0  # how many times its usual share of new accounts an honest proposition may draw
BURST_SIZE = 6.0  # the fewest accounts in one
BURST_VOTES = 0.25  # what a burst or a ring adds up to
SURGE_SPEEDUP = 8.0  # how many times faster than the rest a surge arrives
DRIFT = 0.1  # how far the means of two honest crowds differ, as a share of the scale

# Lockstep, on topics with no right answer.
DENSE = 0.5  # the share of a ring's targets that a member votes on
LIFT = 2.0  # how many times likelier that is than by chance
APART = 8.0  # how many times likelier it is than for an outsider who is as active
APART_IN_TIME = 4.0  # and than for those who voted at the same times
FOCUS = 0.08  # the least share of a member's votes that go to the targets
FRINGE = 0.3  # the most that its fringe may be, as a share of the ring's votes on its targets
# Groups that cover this share of a topic are how the site works, if there are several.
WIDESPREAD = 0.25

# Authors.
AUTHOR_PRIOR = 4.0  # the ordinary opinions that an author starts with
TIE_VOTES = 3.0  # the most that one source adds to one author's reputation
CLOSED = 1 / 3  # the chance of reaching a founder below which a circle is closed
FAVOUR = 3.0  # how many times the expected attention an honest friend or critic may give an author

# Camps.
LOYALTY = 0.65  # how often a member follows its camp's line, and does not vote at random
LEAST_DISCORD = 0.15  # the share of propositions on which camps are presumed to differ
OVERRULED = 20.0  # how much more it tells to have sided with a crowd that a verdict overruled
FIRST_LEAN = 4.0  # the log odds of the second camp that one vote's worth of conformity starts a source at
LEAST_VOICE = 0.05  # in its camp's line, for a source that seems to follow none
# A camp's cohesion is its members' agreement on disputes, from 0 (chance) to 1 (always).
COHERENT = 0.27  # it has a line of its own
COHESIVE = 0.45  # it may be a ring
DOMINANT = 0.6  # the share of the votes on disputes that it then needs
LOCKSTEP = 0.8
COHESION_ODDS = 6.0  # the log odds of being a ring that a cohesion of 1 adds, over one of 0
SUSPECT = 3.0  # the odds of being a ring at which a camp loses its weight
SLIGHT = 0.1  # a chance of being in a ring this small counts as none, and this near to 1 as certain
OPPOSED = 0.2  # how far the agreement across camps must fall short of what skill would explain

# Choices.
ANSWER_PRIOR = 6.0  # how soon a source's record on one answer outweighs its accuracy
CLEAR = 3.0  # a proposition starts as clear with the chance that this many votes would all agree
PATIENCE = 1.5  # the votes past which further votes tell less, until verdicts say otherwise
LIKENESS = 0.9  # the most that a vote says for or against another answer, beside 1 for its own
CROWD = 7.0  # votes against an answer, past which it needs a two-thirds majority

# Votes and ratings.
VOTE_PRIOR = 2.0  # the votes each way that a proposition starts with, until the topic shows better
LEAST_ROOM = 0.5  # the new voters per other voter that any topic is presumed to have
CAMP_PRIOR = 6.0  # how soon a camp's own votes outweigh everyone's
CAMP_VARIANCE = 0.25  # of a camp about its centre, as a share of that of all voters
DISTINCT_CAMPS = 1.12  # how far the first component must stand out from noise
LENIENCY_PRIOR = 10.0  # how soon a rater's harshness or leniency is believed
RECENT = 0.125  # the half-life of a changed proposition's ratings, as a share of their span
WOBBLE = 0.025  # how far a score wanders with nothing changed, as a share of the scale
OPPOSING = 0.2  # how far from the established ratings one must be to join a burst, likewise
BLAME = 3.0  # how many times more a bad rating says of a member than a good one
RARE = 0.3  # the share of a topic's ratings below which an extreme is rare
PILE = 0.7  # the share of a proposition's raters past which a rare extreme earns them no credit

# Flags.
REPORTER_PRIOR = 7.0  # how soon a reporter's own record outweighs the topic's
FIRMNESS = 2.0  # the precision of the cautious prior on each slope
HOPELESS = 0.5  # the share of the usual record below which a reporter adds nothing
