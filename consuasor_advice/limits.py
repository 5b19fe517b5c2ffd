"""The largest inputs that are accepted. Each is set well above real use."""

TERMS = 500_000
PARENT_LINKS = 2_000_000
# Steps from a term up to its furthest ancestor.
DEPTH = 200
# Pairs of a term and one of its ancestors. Memory grows with this, not with terms × terms.
ANCESTOR_LINKS = 10_000_000
TERMS_PER_SET = 50
OFFERS = 1_000
# Distinct outcomes on one side of an earth mover's distance, whose cost matrix is dense.
OUTCOMES_COMPARED = 5_000
# The published method follows every plan to every plan, so its work grows with their square.
PUBLISHED_SETS = 20_000
PUBLISHED_EFFECTS = 50_000_000
# The latest experiences from which the adaptive method chooses its parameters.
FIT_SAMPLE = 20_000
DAYS = 36_500
TOKEN_LENGTH = 20_000
OVERRIDES = 2_000_000
# A share holds one PostgreSQL lock for each block of its experiences.
SHARE_EXPERIENCES = 100_000
PROMISED_OUTCOMES = 100
ADVISERS_COMPARED = 100
# With more plans or goals than this, a backtest runs the published method only if asked for it alone.
PUBLISHED_SETS_REPLAYED = 300
BACKTEST_ROWS = 10_000_000
SIMULATED_RUNS = 1_000
SIMULATED_STEPS = 10_000
