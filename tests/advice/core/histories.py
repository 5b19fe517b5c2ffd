"""Small random domains for the tests."""

import numpy as np

COLUMNS = ("adviser", "advisee", "goal", "plan", "committed", "executed", "outcome", "time")
START = 1_600_000_000
DAY = 86_400


def table(rows, columns=COLUMNS):
    rows = list(rows)
    return {
        name: [row[at] for row in rows] for at, name in enumerate(columns) if not rows or at < len(rows[0])
    }


def offers(*rows):
    return table(rows, COLUMNS[:4])


def done(plan, outcome, *, goal="fit", adviser="coach", advisee="ann"):
    return adviser, advisee, goal, plan, plan, plan, outcome


def declined(plan, *, advisee="ann"):
    return "coach", advisee, "fit", plan, "-", "", ""


def ontology(*edges):
    """From texts such as "run<sport"; a text without a parent is a root."""
    return table([edge.partition("<")[::2] for edge in edges], ("term", "parent"))


def random_ontology(rng, prefix, size):
    """Two roots, and some terms with two parents."""
    edges = [f"{prefix}0", f"{prefix}1"]
    for term in range(2, size):
        edges += [
            f"{prefix}{term}<{prefix}{parent}" for parent in rng.integers(term, size=rng.integers(1, 3))
        ]
    return ontology(*edges)


def random_sets(rng, prefix, size, count):
    return [
        "|".join(f"{prefix}{n}" for n in rng.integers(size, size=rng.integers(1, 4))) for _ in range(count)
    ]


def random_domain(seed, length, *, plans=12, gaps=True):
    """Rows of experiences, a table of offers, and the two ontologies."""
    rng = np.random.default_rng(seed)
    vocabularies = {"actions": random_ontology(rng, "a", 14), "goals": random_ontology(rng, "g", 8)}
    plans, goals = random_sets(rng, "a", 14, plans), random_sets(rng, "g", 8, 4)

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    def offer():
        return pick("r1", "r2", "r3"), pick("ann", "bob", "cy"), pick(*goals), pick(*plans)

    def stage(usual, others):
        return pick(usual, usual, usual, pick(*others), "-", *[""] * gaps) or ""

    rows = []
    for _ in range(length):
        advice = offer()
        committed = stage(advice[3], plans)
        later = stage(committed, plans), stage(advice[2], goals)
        rows.append((*advice, committed, *later, START + float(rng.uniform(0, 900 * DAY))))
    new = ("r9", "dee", "g7|g2", "a13|a5")
    return rows, offers(*(offer() for _ in range(6)), new), vocabularies
