"""Silence, invented outcomes and luck must not pass for knowledge."""

import numpy as np
import pytest

from consuasor_advice.core import leaderboard, score
from consuasor_advice.core.gains import gain
from tests.advice.core.histories import DAY, START, done, offers, table

ASKED = offers(("coach", "new", "fit", "run"))


def advice(count, rng, days, adviser="coach"):
    return {
        "adviser": np.broadcast_to(adviser, count),
        "advisee": rng.integers(count, size=count),
        "goal": ["fit"] * count,
        "plan": ["run"] * count,
        "committed": [""] * count,
        "executed": [""] * count,
        "time": START - days * DAY * rng.random(count),
    }


@pytest.mark.parametrize(
    ("days", "delay", "failures_reported"),
    [(0.01, 0, 0), (30, 0.1, 0), (30, 0.1, 0.3), (80, 15, 0), (80, 15, 0.3), (80, 15, 1)],
)
def test_trust_is_the_true_rate_however_slowly_and_partly_news_comes(days, delay, failures_reported):
    rng = np.random.default_rng(0)
    past = advice(4000, rng, days)
    worked, heard = rng.random(4000) < 0.22, rng.exponential(delay * DAY, 4000) <= START - past["time"]
    heard &= worked | (rng.random(4000) < failures_reported)
    past["outcome"] = np.where(heard, np.where(worked, "fit", "-"), "")
    assert score(past, ASKED)["trust"] == pytest.approx([0.22], abs=0.025)
    assert leaderboard(past)["trust"] == pytest.approx([0.22], abs=0.025)


def test_successes_alone_without_times_give_the_true_rate():
    rows = [("coach", f"u{n}", "fit", "run", "", "", "fit" if n % 5 == 0 else "") for n in range(500)]
    assert score(table(rows), ASKED)["trust"] == pytest.approx([0.2], abs=0.02)


@pytest.mark.parametrize("plan", [lambda n: "run", lambda n: f"run|decoy{n}"])
def test_one_persons_invented_outcomes_hardly_move_anyone_elses_score(plan):
    honest = [
        done(each, "-" if n % 8 else "fit", advisee=f"u{n}") for n in range(40) for each in ("run", "a", "b")
    ]
    spoiled = table(honest + [done(plan(n), "fit", advisee="liar") for n in range(300)])
    assert score(spoiled, ASKED)["trust"] - score(table(honest), ASKED)["trust"] < 0.05
    assert leaderboard(spoiled)["trust"] - leaderboard(table(honest))["trust"] < 0.08


def test_few_steady_advisers_get_any_warning_in_a_year_though_successes_come_late():
    rng, warned = np.random.default_rng(0), set()
    past = advice(40_000, rng, 500, rng.integers(100, size=40_000))
    accepted, worked = rng.random((2, 40_000)) < [[0.6], [0.7]]
    for now in START - np.arange(0, 365, 20) * DAY:
        past["committed"] = np.where(accepted, "run", "-")
        past["outcome"] = np.where(
            accepted & (past["time"] < now - 20 * DAY), np.where(worked, "fit", "-"), ""
        )
        board = leaderboard({name: np.asarray(cells)[past["time"] < now] for name, cells in past.items()})
        warned |= set(np.array(board["adviser"])[board["trend"] != "steady"])
    assert len(warned) <= 5


@pytest.mark.parametrize("sudden", [False, True])
@pytest.mark.parametrize(("first", "last", "trend"), [(0.67, 0.06, "worse"), (0.06, 0.67, "better")])
def test_a_change_is_named_and_trust_follows_it(first, last, trend, sudden):
    rng = np.random.default_rng(0)
    past = advice(500, rng, 365)
    age = (START - past["time"]) / (365 * DAY)
    past["outcome"] = np.where(
        rng.random(500) < last + (first - last) * (age > 0.25 if sudden else age), "fit", "-"
    )
    board = leaderboard(past)
    assert (board["trend"][0], board["trust"][0]) == (trend, pytest.approx(last, abs=0.13))


def test_intervals_hold_no_gain_and_a_harmless_ranking_is_seldom_called_losing():
    rng, missed, stopped = np.random.default_rng(0), 0, 0
    for _ in range(150):
        person = np.repeat(np.arange(1000), rng.geometric(0.2, 1000))
        success, held = (
            rng.random(len(person)) < rng.beta(1, 6, 1000)[person],
            (rng.random(1000) < 0.1)[person],
        )
        ends = np.geomspace(100, len(person), 15).astype(int)
        looks = list(filter(None, (gain(person[:n], success[:n], ~held[:n], held[:n]) for n in ends)))
        missed += not looks[-1].low < 0 < looks[-1].high
        stopped += any(each.losing for each in looks)
    assert 2 <= missed <= 14
    assert stopped <= 7
