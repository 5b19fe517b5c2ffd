"""A made-up health coaching service: coaches suggest habits, and members take them up or do not."""

import random
import time

from config import demo_shop
from consuasor_advice import queries, services
from consuasor_advice.core.changes import WINDOW_SECONDS
from consuasor_advice.queries.recorded import PARTS
from consuasor_advice.sets import NOTHING
from tribe_trust.common.db import bulk

DOMAIN = "coaching"
DAY = 86_400
WINDOWS = 11
MEMBERS = 60
EXPERIENCES = 4000

ACTIONS = {
    "exercise": ["cardio", "strength", "gentle movement"],
    "cardio": ["running", "cycling", "swimming"],
    "strength": ["weights", "climbing"],
    "gentle movement": ["walking", "yoga"],
    "diet": ["home cooking", "less sugar", "juice cleanse", "no late coffee"],
    "rest": ["sleep habits", "relaxation"],
    "sleep habits": ["fixed bedtime", "no screens in bed", "no late coffee"],
    "relaxation": ["meditation", "yoga"],
}
GOALS = {
    "body": ["fitness", "lose weight"],
    "fitness": ["more stamina", "more strength"],
    "mind": ["calm"],
    "calm": ["sleep better", "less stress"],
}
# The chance that doing this reaches the goal.
EFFECTS = {
    "more stamina": {"running": 0.85, "cycling": 0.8, "swimming": 0.8, "walking": 0.45},
    "more strength": {"weights": 0.9, "climbing": 0.75, "yoga": 0.35},
    "lose weight": {"home cooking": 0.7, "less sugar": 0.7, "running": 0.55, "juice cleanse": 0.1},
    "sleep better": {"fixed bedtime": 0.85, "no late coffee": 0.7, "no screens in bed": 0.6},
    "less stress": {"meditation": 0.8, "yoga": 0.75, "walking": 0.6},
}
FADS = ["juice cleanse", "climbing", "no screens in bed", "weights"]
DRIFTER, DRIFT_DAYS = "partner app", 120
# How often each adviser suggests something that works, and minds what the member dislikes.
ADVISERS = {
    "personal coach": (0.95, 0.9),
    "clinic guide": (0.9, 0.0),
    "peer forum": (0.55, 0.2),
    "influencer": (0.15, 0.0),
    DRIFTER: (0.9, 0.5),
}
DISLIKES = ["cardio", "strength", "diet", "relaxation", "sleep habits"]


def populate() -> str:
    rng, now = random.Random(0), time.time()
    dislikes = {f"member-{number:02}": rng.choice(DISLIKES) for number in range(1, MEMBERS + 1)}
    services.save_ontology("habits", _ontology(ACTIONS))
    services.save_ontology("health goals", _ontology(GOALS))
    services.set_overrides("habits", {"term": ["walking"], "other": ["running"], "value": [0.6]})
    services.save_domain(DOMAIN, actions="habits", goals="health goals", expiry_days=45)
    days = (now % WINDOW_SECONDS + WINDOWS * WINDOW_SECONDS) / DAY - 0.01
    rows = [_experience(rng, dislikes, now, days * (1 - row / EXPERIENCES)) for row in range(EXPERIENCES)]
    services.record_experiences(DOMAIN, bulk.as_columns((*PARTS, "time"), rows))
    services.set_promise(DOMAIN, "influencer", "lose weight", {"lose weight": 0.95})
    services.set_promise(DOMAIN, "clinic guide", "lose weight", {"lose weight": 0.4})
    services.catch_up()
    avoids_cardio = next(member for member, disliked in dislikes.items() if disliked == "cardio")
    return f"{_report(avoids_cardio)}\n{demo_shop.populate()}"


def _ontology(below: dict[str, list[str]]) -> dict[str, list[str]]:
    links = [(term, parent) for parent, terms in below.items() for term in terms]
    roots = sorted(below.keys() - {term for term, _ in links})
    return bulk.as_columns(("term", "parent"), [*links, *((root, "") for root in roots)])


def _experience(rng: random.Random, dislikes: dict[str, str], now: float, age: float) -> tuple[object, ...]:
    adviser, member, goal = (rng.choice(list(each)) for each in (ADVISERS, dislikes, EFFECTS))
    skill, care = (0.1, 0) if adviser == DRIFTER and age < DRIFT_DAYS else ADVISERS[adviser]
    avoided = ACTIONS[dislikes[member]]
    useful = [action for action, chance in EFFECTS[goal].items() if chance > 0.4]
    if rng.random() < care:
        useful = [action for action in useful if action not in avoided] or useful
    plan = rng.choice(useful if rng.random() < skill else FADS)
    committed = plan if rng.random() < (0.15 if plan in avoided else 0.9) else NOTHING
    executed = committed if rng.random() < 0.85 else NOTHING
    outcome = goal if rng.random() < EFFECTS[goal].get(executed, 0.03) else NOTHING
    # Recent advice is still under way, and a few members never report back.
    known = min(rng.choices([3, 1], [19, 1])[0], 1 if age < 5 else 2 if age < 20 else 3)
    stages = [committed, executed, outcome][:known] + [""] * (3 - known)
    return adviser, member, goal, plan, *stages, now - age * DAY


def _report(member: str) -> str:
    whole = queries.funnel(DOMAIN)
    lines = [
        f"Advice: of {whole.advised:,} suggestions, {whole.committed:,} were accepted, "
        f"{whole.executed:,} carried out and {whole.achieved:,} reached their goal."
    ]
    lines += [
        f"  {each.adviser:<15} trust {each.trust:.2f} ({each.low:.2f} to {each.high:.2f})"
        for each in queries.leaderboard(DOMAIN)
    ]
    [drifter] = queries.leaderboard(DOMAIN, [DRIFTER])
    lines.append(
        f"The {DRIFTER} has got {drifter.trend}: {drifter.before:.0%} of its advice worked at first, "
        f"and {drifter.trust:.0%} lately."
    )
    offers = [{"plan": plan, "prior": 0} for plan in EFFECTS["more stamina"]]
    ranked = queries.rank(DOMAIN, offers, adviser="clinic guide", advisee=member, goal="more stamina")
    order = ", ".join(f"{each.plan} {each.trust:.2f}" for each in ranked)
    return "\n".join([*lines, f"For more stamina, {member}, who avoids cardio, gets: {order}."])
