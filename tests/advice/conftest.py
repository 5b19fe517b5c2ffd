import random
import time

import pytest

DAY = 86_400
ACTIONS = {
    "term": ["sport", "cardio", "run", "swim", "lift", "food", "salad", "soup"],
    "parent": ["", "sport", "cardio", "cardio", "sport", "", "food", "food"],
}
GOALS = {
    "term": ["health", "body", "fit", "slim", "calm"],
    "parent": ["", "health", "body", "body", "health"],
}
PLANS = ["run", "swim", "lift", "salad", "run|salad", "soup"]


class World:
    """A domain with both ontologies, and seeded experiences for it."""

    name, actions, goals = "coach", ACTIONS, GOALS
    offers = {
        "adviser": ["a0", "a1", "a2", "new", "a0", "a1"],
        "advisee": ["p0", "p1", "p2", "p3", "new", "p0"],
        "goal": ["fit", "slim", "calm", "fit", "fit", "slim"],
        "plan": PLANS,
    }

    def __init__(self):
        from consuasor_advice import services

        services.save_ontology("actions", ACTIONS)
        services.save_ontology("goals", GOALS)
        self.domain = services.save_domain(self.name, actions="actions", goals="goals", expiry_days=400)

    def table(self, count, seed=0):
        rng, now, rows = random.Random(seed), int(time.time()), []
        for row in range(count):
            plan, goal = rng.choice(PLANS), rng.choice(["fit", "slim", "calm"])
            rows.append(
                {
                    "adviser": f"a{rng.randrange(3)}",
                    "advisee": f"p{rng.randrange(6)}",
                    "goal": goal,
                    "plan": plan,
                    "committed": rng.choice([plan, plan, plan, "-", "", "swim"]),
                    "executed": rng.choice([plan, plan, "-", ""]),
                    "outcome": rng.choice([goal, goal, "fit", "-", ""]),
                    "time": now - rng.uniform(0, 300 * DAY),
                    "id": f"{seed}-{row}",
                }
            )
        return {name: [row[name] for row in rows] for name in rows[0]}

    def stored_trust(self, **options):
        from consuasor_advice import queries

        ranked = queries.rank(self.name, self.offers, **options)
        return [offer.trust for offer in sorted(ranked, key=lambda offer: offer.index)]

    def trust_from_scratch(self):
        """What the library gives on the recorded facts, without anything stored."""
        from consuasor_advice import core, queries

        past = queries.history(self.name)
        scores = core.score(
            past.experiences,
            self.offers | {"place": range(1, len(PLANS) + 1)},
            actions=past.actions,
            goals=past.goals,
            half_life_days=past.half_life_days,
            now=time.time(),
            strict=False,
        )
        return pytest.approx(list(scores["trust"]), abs=1e-5)


@pytest.fixture
def world(db):
    return World()
