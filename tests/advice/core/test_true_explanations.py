"""Scores, outcomes and records say what the experiences say."""

import numpy as np
import pytest

from consuasor_advice.core import leaderboard, score
from tests.advice.core.histories import DAY, START, declined, done, offers, ontology, table

GOALS = ontology("health", "body<health", "fit<body", "slim<body", "mind<health", "calm<mind")


def outcomes(rows, advisee="ann"):
    result = score(table(rows), offers(("coach", advisee, "fit", "run")), goals=GOALS, explain=True)
    return result["trust"][0], result["outcomes"][0]


def test_an_outcome_that_never_followed_advice_for_this_goal_is_not_predicted():
    rows = [done("run", goal, goal=goal, advisee=f"u{n}") for n in range(50) for goal in ("fit", "slim")]
    trust, found = outcomes(rows + [declined("run")] * 9)
    assert found == pytest.approx({"fit": trust, "-": 1 - trust})


def test_other_outcomes_come_as_often_as_they_came_and_only_to_those_who_follow_the_advice():
    endings = ["fit"] * 5 + ["slim"] * 2 + ["calm"] * 2 + ["-"]
    rows = [done("run", endings[n % 10], advisee=f"u{n}") for n in range(400)]
    assert outcomes(rows)[1] == pytest.approx({"fit": 0.5, "slim": 0.2, "calm": 0.2, "-": 0.1}, abs=0.02)
    refuser = outcomes(rows + [declined("run")] * 40)[1]
    assert refuser["-"] > 0.5
    assert refuser["calm"] / refuser["fit"] == pytest.approx(0.4, abs=0.05)


@pytest.mark.parametrize("others", [0, 3], ids=["alone", "beside steady advisers"])
@pytest.mark.parametrize("days_ago", [45, 100])
def test_an_adviser_who_fell_on_every_plan_scores_low_on_every_plan(others, days_ago):
    rng, count = np.random.default_rng(0), 2000 * (1 + others)
    usual = np.array([0.85, 0.85, 0.85, 0.5, 0.4, 0.3])
    adviser, plan = rng.integers(1 + others, size=count), rng.integers(6, size=count)
    age = rng.uniform(0, 365, count)
    worked = rng.random(count) < np.where((adviser == 0) & (age < days_ago), 0.15, usual[plan])
    past = table(
        (*done(f"p{p}", "fit" if hit else "-", adviser=f"a{a}", advisee=f"u{n % 300}"), START - days * DAY)
        for n, (a, p, hit, days) in enumerate(zip(adviser, plan, worked, age, strict=True))
    )
    asked = offers(*((who, "new", "fit", f"p{n}") for who in ("a0", "a1") for n in range(6)))
    fallen, steady = score(past, asked)["trust"].reshape(2, 6)
    assert fallen == pytest.approx([0.15] * 6, abs=0.13)
    assert not others or steady == pytest.approx(usual, abs=0.06)


def clicks(days=0.0, expired=False):
    """Three in ten of 1,000 offers were taken on, and nothing more was reported."""
    rows = [("site", f"u{n}", "kept", "hat", "hat" if n % 10 < 3 else "", "", "") for n in range(1000)]
    return table(rows) | {"time": START + np.linspace(-days * DAY, 0, 1000), "expired": [expired] * 1000}


@pytest.mark.parametrize("expired", [False, True])
def test_with_clicks_alone_trust_is_the_click_rate_and_the_later_factors_are_unknown(expired):
    board = leaderboard(clicks(expired=expired))
    assert [board[name][0] for name in ("trust", "compliance")] == pytest.approx([0.3, 0.3], abs=0.01)
    assert np.isnan([board["honour"], board["causality"]]).all()
    scores = score(clicks(expired=expired), offers(("site", "new", "kept", "hat")))
    assert scores["trust"] == pytest.approx([0.3], abs=0.02)


@pytest.mark.parametrize("days", [0, 60])
def test_an_order_takes_about_a_third_off_trust_at_most_and_many_give_the_true_rate(days):
    def trust(ordered):
        executed = ["hat" if n in ordered else "" for n in range(1000)]
        return leaderboard(clicks(days) | {"executed": executed})["trust"][0]

    clicked = [n for n in range(1000) if n % 10 < 3]
    orders = [np.random.default_rng(seed).permutation(clicked)[:100].tolist() for seed in range(10)]
    trusts = [trust(orders[0][:count]) for count in range(12)]
    assert min(np.divide(trusts[1:], trusts[:-1])) > 0.6
    assert np.mean(list(map(trust, orders))) == pytest.approx(0.1, abs=0.015)


def test_clicks_from_before_the_site_reported_orders_are_not_failed_orders():
    past = clicks(60)
    past["executed"] = ["hat" if n % 10 == 0 and n >= 700 else "" for n in range(1000)]
    board = leaderboard(past)
    assert (board["honour"][0], board["trust"][0]) == pytest.approx((1 / 3, 0.1), rel=0.1)
