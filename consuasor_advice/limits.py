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
PUBLISHED_SETS = 2_000
# The adaptive method learns shared effects from the latest so many experiences,
SHARED_EXPERIENCES = 250_000
# or from fewer if their plans have more terms and branches than this in all, which bounds its memory.
SHARED_TRAITS = 1_250_000
# It learns its parameters from the latest so many,
PARAMETER_EXPERIENCES = 25_000
# and takes no more than so many from one person. That also bounds what is stored about them.
PERSONAL_EXPERIENCES = 2_500
DAYS = 36_500
TOKEN_LENGTH = 20_000
OVERRIDES = 2_000_000
# Distances and explanations use the commonest outcomes, as their cost grows with the square.
COMMON_OUTCOMES = 500
PROMISED_OUTCOMES = 100
ADVISERS_COMPARED = 100
# With more plans or goals than this, a backtest runs the published method only if asked for it alone.
PUBLISHED_SETS_REPLAYED = 300
BACKTEST_ROWS = 10_000_000
SIMULATED_RUNS = 1_000
SIMULATED_STEPS = 10_000
# Totals and squares of values must stay finite.
VALUE = 1e15
# The numbers that are logged about an offer, with the least and the most that each may be.
LOGGED: dict[str, tuple[float, float]] = {
    "prior": (-1e300, 1e300),
    "place": (1, 1e9),
    "rank": (1, 1e9),
    "position": (1, 1e9),
    "chance": (1e-12, 1),
    "value": (-VALUE, VALUE),
    "earned": (-VALUE, VALUE),
    "merit": (-VALUE, VALUE),
    "forgone": (-VALUE, VALUE),
}
