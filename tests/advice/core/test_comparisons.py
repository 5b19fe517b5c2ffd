"""Interleaving, the forecast of a call, and the rule for falling back."""

from collections import Counter
from random import Random

import numpy as np
import pytest

from benchmarks.advice_trials import Pool
from consuasor_advice.core.gains import gain
from consuasor_advice.core.interleaving import team_draft
from consuasor_advice.core.trials import has_recovered, lost_at


def test_a_draft_is_worked_as_by_hand():
    drafts = {tuple(team_draft([0, 3, 1, 4, 2], Random(seed)).items()) for seed in range(30)}
    rounds = [((3, "reranked"), (1, "site")), ((4, "reranked"), (2, "site"))]
    assert drafts == {((0, None), *rounds[0][::a], *rounds[1][::b]) for a in (1, -1) for b in (1, -1)}


@pytest.mark.parametrize("count", range(1, 9))
def test_a_draft_has_each_offer_once_and_is_fair_at_every_position(count):
    coin, teams = Random(count), Counter()
    for _ in range(2000):
        drafted = team_draft(coin.sample(range(count), count), coin)
        assert sorted(drafted) == list(range(count))
        teams.update(enumerate(drafted.values()))
    assert all(abs(teams[at, "site"] - teams[at, "reranked"]) < 150 for at in range(count))


def test_interleaving_calls_with_a_fifth_of_the_people_and_as_seldom_by_luck():
    rng = np.random.default_rng(0)
    person = rng.integers(100, size=400)
    appeal = rng.normal(size=(400, 20))
    chance = rng.beta(2, 3, 100)[person, None] / (1 + np.exp(-appeal))
    site = np.argsort(-appeal - rng.normal(0, 2, appeal.shape))
    appeal, chance = (np.take_along_axis(each, site, 1) for each in (appeal, chance))
    pool = Pool(person, chance, np.argsort(-appeal - rng.normal(0, 1, appeal.shape)), slots=4)

    def calls(design, people, real=True):
        return np.mean([pool.trial(design, people, rng, real=real).more_people == 0 for _ in range(400)])

    assert calls("interleaving", 150) > calls("holdout of 10%", 750) > 0.2
    assert 0.025 < calls("interleaving", 150, real=False) < 0.075


def sides(ours, theirs, each=1000):
    """So many successes among `each` people on either side."""
    success = np.append(np.arange(each) < ours, np.arange(each) < theirs)
    reranked = np.arange(2 * each) < each
    return gain(np.arange(2 * each), success, reranked, ~reranked)


def test_the_people_for_a_call_are_those_of_the_textbook_formula():
    each = (1.96 + 0.8416) ** 2 * (0.12 * 0.88 + 0.1 * 0.9) / 0.02**2
    assert 2000 + sides(120, 100).more_people == pytest.approx(2 * each, rel=0.02)
    assert (sides(100, 100).more_people, sides(200, 100).more_people) == (None, 0)


@pytest.mark.parametrize(
    ("orders", "lost", "recovered"),
    [
        ((0, 0), "committed", False),
        ((1, 0), "committed", False),
        ((55, 45), None, False),
        ((90, 30), None, True),
        ((20, 90), "executed", False),
    ],
)
def test_a_loss_of_clicks_stands_until_orders_show_otherwise(orders, lost, recovered):
    gains = {"committed": sides(200, 600), "executed": sides(*orders)}
    assert (lost_at(gains, "trust"), has_recovered(gains, "trust", "committed")) == (lost, recovered)


def test_winning_clicks_do_not_end_a_fallback_for_lost_orders():
    assert not has_recovered({"committed": sides(600, 200), "executed": sides(40, 60)}, "trust", "executed")
