"""The references are CVXPY on the paper's own constraints, and a search in 60-digit arithmetic."""

import itertools
from decimal import Decimal, localcontext

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tribe_trust.core import Tribe
from tribe_trust.core.paper.multinomial_revision import revise_multinomial
from tribe_trust.core.paper.revision import revise_binomial, revise_votes

cp = pytest.importorskip("cvxpy")


def draw(rng, count, answers, *, plain=False, records=(0, 0, 1, 3, 10)):
    trust, stiffness = Tribe().trust_and_stiffness(rng.choice(records, count), rng.choice(records, count))
    spread = rng.dirichlet([*[0.3] * answers, 0.1], count)[:, :-1]
    return trust[:, None] * (np.eye(answers)[spread.argmax(1)] if plain else spread), stiffness


def revise(belief, stiffness, proposition=None, *, plain=False):
    proposition = np.zeros(len(belief), np.intp) if proposition is None else proposition
    if plain:
        return revise_votes(belief.max(1), belief.argmax(1), stiffness, proposition)
    return revise_multinomial(belief, stiffness, proposition)


def by_cvxpy(belief, stiffness, scale):
    """One constraint for each way to pick an opinion per answer: for two answers, the paper's pairs.

    An opinion stiffer than `scale` by far is held still, as the solver cannot weigh it against the rest.
    """
    count, answers = belief.shape
    picks = np.array(list(itertools.product(range(count), repeat=answers)))
    load = sum(np.eye(count)[picks[:, k]] * belief[:, k] for k in range(answers))
    alpha = cp.Variable(count)
    cost = np.minimum(stiffness / scale, 1e4) @ cp.inv_pos(alpha)
    problem = cp.Problem(cp.Minimize(cost), [alpha <= 1, load @ alpha <= 1])
    problem.solve(cp.CLARABEL, tol_gap_abs=1e-10, tol_gap_rel=1e-10, tol_feas=1e-10)
    return alpha.value


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@pytest.mark.parametrize(("answers", "most"), [(2, 20), (3, 7), (4, 5)])
@pytest.mark.parametrize("plain", [False, True])
def test_matches_a_convex_solver(answers, most, plain):
    rng, revised = np.random.default_rng(answers), 0
    for _ in range(25):
        belief, stiffness = draw(rng, rng.integers(2, most + 1), answers, plain=plain)
        alpha = revise(belief, stiffness, plain=plain)
        assert_allclose(alpha, by_cvxpy(belief, stiffness, stiffness.max()), atol=3e-4)
        revised += (alpha < 1).any()
    assert revised >= 10


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@pytest.mark.parametrize("answers", [2, 3])
def test_a_veteran_beside_newcomers_matches_a_convex_solver(answers):
    rng = np.random.default_rng(1)
    for _ in range(20):
        belief, stiffness = draw(rng, 6, answers, records=[0])
        trust, stiffness[0] = Tribe().trust_and_stiffness(800_000, 200_000)
        belief[0] *= trust / 0.9
        alpha = revise(belief, stiffness)
        assert alpha[0] == 1
        assert_allclose(alpha, by_cvxpy(belief, stiffness, 200), atol=3e-4)


def by_search(belief, stiffness):
    with localcontext(prec=60):
        rows = [[Decimal(float(x)) for x in row] for row in np.c_[belief, stiffness]]
        low, high = Decimal(0), 1 - Decimal("1e-30")
        for _ in range(130):
            one, two = (2 * low + high) / 3, (low + 2 * high) / 3
            costs = [sum(nu * max(1, b / x, d / (1 - x)) for b, d, nu in rows) for x in (one, two)]
            low, high = (low, two) if costs[0] < costs[1] else (one, high)
        return [float(1 / max(1, b / high, d / (1 - high))) for b, d, _ in rows]


@pytest.mark.parametrize("plain", [False, True])
def test_a_million_pieces_of_evidence_beside_none(plain):
    rng = np.random.default_rng(2)
    belief, stiffness = draw(rng, 600, 2, plain=plain, records=[0, 0, 0, 5, 10**6])
    assert stiffness.max() / stiffness.min() > 1e18
    alpha = revise(belief, stiffness, np.arange(600) // 6, plain=plain)
    expected = [by_search(belief[at : at + 6], stiffness[at : at + 6]) for at in range(0, 600, 6)]
    assert_allclose(alpha, np.ravel(expected), rtol=1e-7)


@pytest.mark.parametrize("answers", [2, 5])
@pytest.mark.parametrize("plain", [False, True])
def test_propositions_do_not_touch_whatever_their_size_and_order(answers, plain):
    rng = np.random.default_rng(3)
    belief, stiffness = draw(rng, 1500, answers, plain=plain, records=[0, 2, 30, 10**6])
    proposition = 2 * (60 * rng.random(1500) ** 5).astype(np.intp)
    together = revise(belief, stiffness, proposition, plain=plain)
    for each in np.unique(proposition):
        rows = proposition == each
        assert_allclose(together[rows], revise(belief[rows], stiffness[rows], plain=plain), atol=1e-6)
        assert (belief[rows] * together[rows, None]).max(0).sum() < 1 + 1e-8


def test_the_three_solvers_agree_on_votes():
    rng = np.random.default_rng(4)
    belief, stiffness = draw(rng, 40_000, 2, plain=True)
    proposition = np.sort(rng.integers(0, 3000, len(belief)))
    alpha = revise(belief, stiffness, proposition, plain=True)
    assert_allclose(revise_binomial(*belief.T, stiffness, proposition), alpha, atol=1e-12)
    assert_allclose(revise(np.c_[belief, 0 * stiffness], stiffness, proposition), alpha, atol=1e-5)


@pytest.mark.parametrize("answers", [2, 3])
@pytest.mark.parametrize("plain", [False, True])
def test_without_conflict_nothing_changes(answers, plain):
    belief = np.zeros((3, answers))
    belief[0, 0], belief[1, 1] = 0.7, 0.3
    assert revise(belief, np.ones(3), plain=plain).tolist() == [1, 1, 1]
    assert len(revise(belief[:0], np.ones(0), plain=plain)) == 0
