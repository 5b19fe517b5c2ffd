import numpy as np
import pytest
from scipy.optimize import linprog

from consuasor_advice import limits
from consuasor_advice.core import compare_advisers, distance, drift, leaderboard, promise_trust, transport
from tests.advice.core import literal
from tests.advice.core.histories import DAY, declined, done, random_ontology, table
from tribe_trust.exceptions import InvalidInput, TrustError

GOALS = random_ontology(np.random.default_rng(0), "g", 12)


def spread(seed):
    return {f"g{n}": weight for n, weight in enumerate(np.random.default_rng(seed).dirichlet(np.ones(12)))}


def record(adviser, wins, losses, *time):
    return [(*done("run", outcome, adviser=adviser), *time) for outcome in ["fit"] * wins + ["-"] * losses]


def test_equals_a_linear_programme():
    first, second, terms = spread(1), spread(2), literal.Terms(GOALS)
    cost = [1 - terms.similar(a, b) for a in first for b in second]
    margins = np.vstack([np.kron(np.eye(12), np.ones(12)), np.kron(np.ones(12), np.eye(12))])
    best = linprog(cost, A_eq=margins, b_eq=[*first.values(), *second.values()]).fun
    assert distance(first, second, GOALS) == pytest.approx(best)


def test_an_honest_promise_beats_a_bold_one():
    outcomes = {"a|b": 7, "-": 3}
    assert promise_trust({"b|a": 0.7, "-": 0.3}, outcomes) == pytest.approx(1)
    assert promise_trust({"a|b": 1}, outcomes) == pytest.approx(0.7)


@pytest.mark.parametrize(
    "bad",
    [
        {},
        {"a": 0},
        {"a": -1, "b": 2},
        {"a": float("nan")},
        {"a": float("inf")},
        {"a": "1"},
        {"": 1},
        {1: 1},
        [1],
    ],
)
def test_what_pot_would_misread_is_refused(bad):
    with pytest.raises(InvalidInput, match="promise"):
        promise_trust(bad, {"a": 1})


def test_a_cost_that_is_no_number_is_refused():
    with pytest.raises(InvalidInput):
        transport.emd(np.ones(1), np.ones(1), np.full((1, 1), np.nan))


def test_the_iteration_cap_is_an_error(monkeypatch):
    monkeypatch.setattr(transport, "ITERATIONS", 1)
    with pytest.raises(TrustError, match="not found"):
        distance(spread(1), spread(2), GOALS)


def test_too_many_outcomes_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "OUTCOMES_COMPARED", 5)
    with pytest.raises(InvalidInput, match="more than 5"):
        distance(spread(1), spread(2))


def test_comparison_of_advisers():
    past = table(record("a", 9, 1) + record("b", 1, 4) + [("c", "ann", "fit", "run", "run", "", "")])
    found = compare_advisers(past)
    assert (found["advisers"], found["counts"]) == (["a", "b"], [10, 5])
    assert np.array(found["distances"]) == pytest.approx(np.array([[0, 0.7], [0.7, 0]]))
    with pytest.raises(InvalidInput, match="'c' has no known outcome"):
        compare_advisers(past, advisers=["a", "c"])


def test_drift_compares_each_window_with_the_advisers_last():
    past = record("a", 4, 0, 1.0) + record("a", 1, 3, 95.0 * DAY) + record("b", 1, 1, 40.0 * DAY)
    assert drift(table(past)) == {
        "adviser": ["a", "a", "b"],
        "start": [0, 90 * DAY, 30 * DAY],
        "count": [4, 4, 2],
        "distance": [None, pytest.approx(0.75), None],
    }
    with pytest.raises(InvalidInput, match="needs a time"):
        drift(table(record("a", 1, 1)))


def test_a_long_good_record_leads_a_short_perfect_one_and_ignored_advice_trails():
    ignored = [declined("run")] * 40 + record("coach", 5, 0)
    board = leaderboard(table(record("lucky", 2, 0) + record("steady", 40, 10) + ignored))
    assert board["adviser"] == ["steady", "lucky", "coach"]


def test_no_experiences_give_empty_tables():
    assert leaderboard({})["adviser"] == drift({})["adviser"] == compare_advisers({})["advisers"] == []
