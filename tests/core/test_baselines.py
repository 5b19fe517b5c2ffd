import numpy as np
from pytest import approx  # noqa: PT013
from scipy.stats import beta

from tests.core.votes import encoded
from tribe_trust.core.evaluation import baselines


def estimate(estimator, opinions, verdicts=None, scale=None):
    facts = encoded(opinions, verdicts, scale)
    return estimator(facts.kind, facts.facts(), facts.facts())


def evidence(pairs):
    positive, negative = np.transpose(pairs)
    return {
        "source": range(len(pairs)),
        "proposition": ["p"] * len(pairs),
        "positive": positive,
        "negative": negative,
    }


def test_consensus_adds_evidence_and_majority_counts_heads():
    said = evidence([(30, 0), (0, 2), (1, 2)])
    assert estimate(baselines.consensus, said)[0, 0] == approx(32 / 37)
    assert estimate(baselines.majority, said)[0] == approx([1 / 3, 2 / 3])


def test_discounting_halves_a_strangers_belief():
    # (0.8, 0, 0.2) becomes (0.4, 0, 0.6).
    assert estimate(baselines.discounting, evidence([(8, 0)]))[0, 0] == approx(0.7)


def test_brs_matches_a_loop_over_quantiles():
    rng, filtered = np.random.default_rng(0), 0
    for _ in range(30):
        kept = pairs = rng.integers(0, 12, (9, 2)).tolist()
        while True:
            score = (sum(r for r, _ in kept) + 1) / (sum(r + s for r, s in kept) + 2)
            fair = [
                (r, s)
                for r, s in kept
                if beta.ppf(0.01, r + 1, s + 1) <= score <= beta.ppf(0.99, r + 1, s + 1)
            ]
            if len(fair) == len(kept):
                break
            kept = fair
        filtered += len(kept) < len(pairs)
        assert estimate(baselines.brs, evidence(pairs))[0, 0] == approx(score)
    assert filtered > 10


def test_travos_moves_mean_and_deviation_towards_the_uniform():
    said = evidence([(8, 0)]) | {"source": ["a", "a"], "proposition": ["new", "old"]}
    said |= {"positive": [8, 1], "negative": [0, 0]}
    trust, own, flat = 2 / 3, beta(9, 1), beta(1, 1)
    mean, spread = (trust * f(own) + (1 - trust) * f(flat) for f in (type(own).mean, type(own).std))
    total = mean * (1 - mean) / spread**2 - 1
    assert min(mean, 1 - mean) * total > 1
    assert estimate(baselines.travos, said, {"proposition": ["old"], "answer": ["yes"]})[0, 0] == approx(mean)


def test_the_bayesian_mean_finds_the_right_shrinkage():
    rng = np.random.default_rng(0)
    quality, proposition = rng.normal(50, 4, 2000), np.arange(8000) // 4
    ratings = quality[proposition] + rng.normal(0, 8, 8000)
    said = {"source": range(8000), "proposition": [f"{n:04}" for n in proposition], "answer": ratings}
    plain, shrunk = (
        100 * estimate(f, said, scale=(0, 100))[:, 0] for f in (baselines.mean, baselines.bayesian_mean)
    )
    assert plain == approx(ratings.reshape(-1, 4).mean(1))
    # The ideal prior weight is 8² / 4² = 4 ratings.
    assert np.polyfit(plain, shrunk, 1)[0] == approx(0.5, abs=0.05)
