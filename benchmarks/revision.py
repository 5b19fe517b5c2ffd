"""The exact trust revision beside CVXPY and a sort: `python -m benchmarks.revision`. Times are CPU time."""

from collections.abc import Callable
from functools import partial

import cvxpy as cp
import numpy as np

from benchmarks.harness import skewed_votes
from benchmarks.timing import cpu_seconds, peak_megabytes
from tribe_trust.core import Tribe, fuse
from tribe_trust.core.paper.multinomial_revision import revise_multinomial
from tribe_trust.core.paper.revision import revise_binomial, revise_votes

PROPOSITIONS, EACH, SOLVED = 10_000, 20, 100
MILLION = 1_000_000


def opinions(count: int, answers: int = 2) -> tuple[np.ndarray, np.ndarray]:
    """Discounted beliefs and stiffness. Nearly every proposition of twenty such opinions is in conflict."""
    rng = np.random.default_rng(0)
    trust, stiffness = Tribe().trust_and_stiffness(rng.integers(0, 50, count), rng.integers(0, 5, count))
    return rng.dirichlet([*[0.5] * answers, 0.3], count)[:, :-1] * trust[:, None], stiffness


def by_cvxpy(belief: np.ndarray, stiffness: np.ndarray) -> np.ndarray:
    """The paper's problem, with all of its pairwise constraints in one vectorised expression."""
    one, two = np.nonzero(belief[:, :1] + belief[:, 1] > 1)
    alpha = cp.Variable(len(belief))
    pairs = cp.multiply(belief[one, 0], alpha[one]) + cp.multiply(belief[two, 1], alpha[two]) <= 1
    cost = stiffness / stiffness.mean() @ cp.inv_pos(alpha)
    cp.Problem(cp.Minimize(cost), [alpha <= 1, *([pairs] if len(one) else [])]).solve()
    return alpha.value


def binomial(belief: np.ndarray, stiffness: np.ndarray, proposition: np.ndarray) -> Callable[[], np.ndarray]:
    return partial(revise_binomial, belief[:, 0].copy(), belief[:, 1].copy(), stiffness, proposition)


def many_propositions() -> None:
    belief, stiffness = opinions(PROPOSITIONS * EACH)
    proposition = np.arange(len(belief)) // EACH
    revise = binomial(belief, stiffness, proposition)
    sample = [slice(start, start + EACH) for start in range(0, SOLVED * EACH, EACH)]
    ours = cpu_seconds(revise) / PROPOSITIONS
    theirs = cpu_seconds(lambda: [by_cvxpy(belief[rows], stiffness[rows]) for rows in sample], 2) / SOLVED
    print(f"{PROPOSITIONS:,} propositions of {EACH} opinions, per proposition:")
    print(
        f"  two answers: {ours * 1e6:.2f} µs; CVXPY {theirs * 1e6:,.0f} µs, {theirs / ours:,.0f} times that"
    )
    belief, stiffness = opinions(PROPOSITIONS * EACH, 5)
    votes = partial(revise_votes, belief.sum(1), belief.argmax(1), stiffness, proposition)
    print(f"  votes on five answers: {cpu_seconds(votes) / PROPOSITIONS * 1e6:.2f} µs")
    spread = partial(revise_multinomial, belief, stiffness, proposition)
    print(f"  beliefs spread over five answers: {cpu_seconds(spread, 1) / PROPOSITIONS * 1e6:.0f} µs")


def one_proposition(count: int) -> None:
    belief, stiffness = opinions(count)
    revise = binomial(belief, stiffness, np.zeros(count, np.intp))
    breakpoints = np.concatenate([belief[:, 0], 1 - belief[:, 1]])
    ours, sort = cpu_seconds(revise), cpu_seconds(lambda: np.argsort(breakpoints))
    peak = 1e6 * peak_megabytes(revise)
    print(
        f"One proposition of {count:,} opinions: {ours * 1e3:.0f} ms, {ours / sort:.1f} times numpy.argsort "
        f"of its breakpoints; {peak / count:.0f} bytes an opinion"
    )


def whole_method() -> None:
    for answers in (("yes", "no"), tuple("abcde")):
        votes, verdicts = skewed_votes(MILLION, answers, seed=0)
        seconds = cpu_seconds(partial(fuse, votes, verdicts, "tribe"), 3)
        print(
            f"fuse(method='tribe') on {len(votes['source']):,} votes, {len(answers)} answers: {seconds:.2f} s"
        )


if __name__ == "__main__":
    many_propositions()
    one_proposition(MILLION // 10)
    one_proposition(MILLION)
    whole_method()
