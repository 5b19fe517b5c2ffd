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
PUBLISHED_PLANS = 20_000
