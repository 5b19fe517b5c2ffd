"""Votes, flags, ratings and authors on real data, beside their peers: python -m benchmarks.preferences DATA

Each measure returns our figure, then that of the simplest method, then that of the strongest peer.
"""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit
from scipy.stats import mannwhitneyu, spearmanr

from benchmarks.communities import Data, Site, by_key, columns
from benchmarks.tables import print_head, print_row
from tribe_trust.core.model import Z

PLAIN = 1e-9
RANDOM, LATEST, NEWEST = "a random fifth", "the latest fifth", "each one's newest"


def misordered(good: np.ndarray, score: np.ndarray) -> float:
    return 1 - mannwhitneyu(score[good], score[~good]).statistic / good.sum() / (~good).sum()


def community_notes(site: Site, size: int) -> np.ndarray:
    """The notes' intercepts in vote = μ + i_user + i_note + f_user * f_note, with penalties .15 and .03.

    As in the original, it leaves out raters with under ten ratings, and notes with under five.
    """
    for keys, fewest in (("item", 5), ("source", 10), ("item", 5)):
        site = site[np.bincount(getattr(site, keys))[getattr(site, keys)] >= fewest]
    index = np.stack([np.unique(keys, return_inverse=True)[1] for keys in (site.source, site.item)])
    counts = index.max(1) + 1
    index[1] += counts[0]
    penalty = np.append(np.outer([0.15, 0.03], np.repeat(1 / counts, counts)), 0.15) * index.shape[1]

    def loss(x: np.ndarray) -> tuple[float, np.ndarray]:
        intercept, factor = x[:-1].reshape(2, -1)[:, index]
        miss = x[-1] + intercept.sum(0) + factor.prod(0) - site.answer
        slopes = [np.bincount(index.ravel(), (miss * by).ravel()) for by in (0 * factor + 1, factor[::-1])]
        return miss @ miss + penalty @ x**2, 2 * (np.append(slopes, miss.sum()) + penalty * x)

    best = minimize(loss, np.random.default_rng(0).normal(0, 0.1, len(penalty)), jac=True, method="L-BFGS-B")
    found = np.zeros(size)
    found[site.item] = best.x[index[1]]
    return found


def common_ground(site: Site, camp: np.ndarray, rng: np.random.Generator, peers: bool = True) -> list[float]:
    """Half of the people are seen. The target is the other half's support in Polis's less supportive camp."""
    size, unseen = site.size, (rng.random(len(camp)) < 0.5)[site.source]
    seen, sides = site[~unseen], [site[unseen & (camp[site.source] == side)] for side in (0, 1)]
    known = np.all([part.total(None, size) >= 5 for part in (seen, *sides)], 0)
    support = np.min([side.mean(size, PLAIN) for side in sides], 0)
    guesses = [seen.column("common_ground", size), seen.mean(size)]
    guesses += [community_notes(seen, size)] if peers else []
    return [1 - spearmanr(guess[known], support[known]).statistic for guess in guesses]


def prediction(site: Site, hidden: str, rng: np.random.Generator) -> list[float]:
    """The RMS error on the `hidden` opinions. The Bayesian mean gets its best prior, with hindsight."""
    if hidden == NEWEST:
        newest = np.zeros(site.size)
        np.maximum.at(newest, site.item, site.time)
        known = site.time < newest[site.item]
    else:
        turn = site.time if hidden == LATEST else rng.random(len(site.rows))
        known = turn <= np.quantile(turn, 0.8)
    seen, unseen = site[known], site[~known]
    unseen = unseen[np.isin(unseen.item, seen.item)]
    guesses = [seen.column("score", site.size), *(seen.mean(site.size, x) for x in (PLAIN, 1, 2, 4, 8, 16))]
    ours, plain, *shrunk = (np.sqrt(np.mean((each[unseen.item] - unseen.answer) ** 2)) for each in guesses)
    return [ours, plain, min(shrunk)]


def flags(site: Site, truth: dict[int, bool], rng: np.random.Generator) -> np.ndarray:
    """Misordered pairs, and the Brier score. A fifth of the cases are settled, and calibrate the peers."""
    cases = rng.permutation(np.intersect1d(site.item, list(truth)))
    settled, waiting = np.split(cases, [len(cases) // 5])
    bad = np.zeros(site.size, bool)
    bad[cases] = [truth[case] for case in cases]
    judged = np.isin(site.item, settled)
    upheld, tried = (np.bincount(site.source, x)[site.source] - x for x in (judged & bad[site.item], judged))
    record = (upheld + 2 * bad[site.item[judged]].mean()) / (tried + 2)

    def calibrated(amount: np.ndarray) -> np.ndarray:
        terms, sign = np.stack([0 * amount + 1, np.log1p(amount)], 1), 2 * bad[settled] - 1
        fit = minimize(lambda x: np.logaddexp(0, -sign * (terms[settled] @ x)).sum() + x @ x / 100, [0, 0])
        return expit(terms @ fit.x)

    ours = by_key(site.fused({case: truth[case] for case in settled}).propositions, "score", site.size)
    scores = [x[waiting] for x in (ours, *(calibrated(site.total(x, site.size)) for x in (None, record)))]
    return np.array([[misordered(bad[waiting], x), np.mean((x - bad[waiting]) ** 2)] for x in scores]).T


def eigentrust(site: Site, size: int) -> np.ndarray:
    """Kamvar et al. 2003. Trust restarts at the first twenty members, with a chance of 0.15."""
    first = np.unique(site.source[np.argsort(site.time)], return_index=True)
    trust = start = np.bincount(first[0][first[1].argsort()[:20]], minlength=size) / 20
    praise = site.answer.clip(0)
    share = praise / np.bincount(site.source, praise).clip(PLAIN)[site.source]
    flow = csr_array((share, (site.item, site.source)), (size, size))
    for _ in range(50):
        trust = (passed := 0.85 * (flow @ trust)) + (1 - passed.sum()) * start
    return trust


def fairness_and_goodness(site: Site, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The core of REV2 (Kumar et al. 2018), without its priors and behaviour scores."""
    rating, source = site.answer / site.scale[1], site.source
    reliability, given = np.ones(len(rating)), np.bincount(source, minlength=size).clip(1)
    for _ in range(30):
        goodness = site.total(reliability * rating, size) / site.total(None, size).clip(1)
        fairness = np.bincount(source, reliability, size) / given
        reliability = (fairness[source] + 1 - np.abs(rating - goodness[site.item]) / 2) / 2
    return fairness, goodness


def fraudsters(data: Data) -> dict[str, list[float]]:
    site, marks = data.traders, columns(data.folder / "ratings" / "bitcoin-otc-fraud.csv")
    result, size, who, honest = site.fused(), site.size, marks["source"].astype(int), marks["fraud"] == 0
    (fairness, goodness), eigen = fairness_and_goodness(site, size), eigentrust(site, size)
    mean = site.mean(size)
    return {
        role: [misordered(honest[among], score[who[among]]) for score in scores]
        for role, among, scores in (
            (
                "raters",
                np.isin(who, site.source),
                (by_key(result.sources, "trust", size), mean, eigen, fairness),
            ),
            (
                "sellers",
                np.isin(who, site.item),
                (by_key(result.authors, "score", size), mean, eigen, goodness),
            ),
        )
    }


def coverage(site: Site, rng: np.random.Generator) -> list[float]:
    """Intervals from half of the ratings, widened by the error of the other half's mean, that hold it."""
    half, size, found = rng.random(len(site.rows)) < 0.5, 2 * site.size, []
    result, rest = site[half].fused(), site[~half]
    for table, keys in ((result.propositions, rest.item), (result.authors, site.authors[rest.item])):
        score, low, high = (by_key(table, name, size) for name in ("score", "low", "high"))
        count = np.bincount(keys, minlength=size)
        mean, square = (np.bincount(keys, rest.answer**n, size) / count.clip(1) for n in (1, 2))
        error = Z * np.sqrt((square - mean**2).clip(0) / (count - 1).clip(1))
        reach = np.hypot(np.where(mean > score, high - score, score - low), error)
        found.append(np.mean((np.abs(mean - score) <= reach)[(count >= 10) & ~np.isnan(score)]))
    return found


if __name__ == "__main__":
    data = Data(__doc__)
    print_head("Task", "Ours", "Simplest", "Strongest peer")
    print_row("Common ground", *np.mean([data.mean(common_ground, *each) for each in data.debates], 0))
    print_row(
        "Votes, debates", *np.mean([data.mean(prediction, site, RANDOM) for site, _ in data.debates], 0)
    )
    print_row("Votes, MovieLens", *data.mean(prediction, data.forum, RANDOM))
    pairs, brier = np.mean([data.mean(flags, *each) for each in data.reports], 0)
    print_row("Flags, misordered pairs", *pairs)
    print_row("Flags, Brier score", *brier)
    rated = {"MovieLens": data.films, "Bitcoin OTC": data.traders, "Coat": data.coats}
    for name, site in rated.items():
        print_row(f"Ratings, {name}", *data.mean(prediction, site, RANDOM))
        if not np.isnan(site.time).any():
            for hidden in (LATEST, NEWEST):
                print_row(f"Ratings, {name}, {hidden}", *prediction(site, hidden, None))

    print_head("Fraudsters above honest", "Ours", "Bayesian mean", "EigenTrust", "REV2")
    for role, figures in fraudsters(data).items():
        print_row(role, *figures)

    print_head("Coverage", "Propositions", "Authors")
    for name, site in (*rated.items(), ("Bitcoin OTC, no times", data.traders.untimed())):
        # Films and coats are dealt out to made-up sellers, five each on average.
        dealt = site.size + np.random.default_rng(0).integers(len(set(site.item)) // 5, size=site.size)
        sold = replace(site, authors=dealt) if site.authors is None else site
        print_row(name, *data.mean(coverage, sold))
