"""Risk on real fake reviewers, beside its peers: python -m benchmarks.fraud DATA

It needs `pip install scikit-learn`. A figure is the share of pairs of a fake and a genuine account, among
those not decided, that are put in the wrong order. Decisions fall on random accounts.
"""

import numpy as np
from scipy.sparse import csr_array
from sklearn.ensemble import RandomForestClassifier

from benchmarks.communities import Data, Site, by_key, columns
from benchmarks.preferences import misordered
from benchmarks.tables import print_head, print_row

DECISIONS = (0, 20, 50, 200)


def measures(site: Site, size: int) -> np.ndarray:
    """Of each account: what a site would think to compute for a classifier."""
    count, voters = np.bincount(site.source, minlength=size), site.total(None, site.size)[site.item]
    gap = site.answer - site.mean(site.size)[site.item]

    def mean(amounts: np.ndarray) -> np.ndarray:
        return np.bincount(site.source, amounts, size) / count.clip(1)

    spread = mean(site.answer**2) - mean(site.answer) ** 2
    own = [site.answer, site.answer == site.scale[0], site.answer == site.scale[1], gap, np.abs(gap)]
    return np.column_stack([count, spread, *map(mean, [*own, np.log(voters), np.nan_to_num(site.time)])])


def propagated(site: Site, labels: np.ndarray) -> np.ndarray:
    """Label spreading (Zhou et al. 2004) over the graph of accounts and products."""
    graph = csr_array((np.ones(len(site.rows)), (site.source, site.item)), (len(labels), site.size))
    accounts, products = (np.sqrt(graph.sum(axis).clip(1)) for axis in (1, 0))
    scores = labels
    for _ in range(30):
        scores = 0.8 * (graph @ (graph.T @ (scores / accounts) / products**2)) / accounts + 0.2 * labels
    return scores / accounts


def compared(site: Site, fake: np.ndarray, traits: dict, count: int, rng: np.random.Generator) -> list[float]:
    size = len(fake)
    seen = np.isin(np.arange(size), rng.choice(size, count, replace=False))
    result = site.fused(
        fake=np.flatnonzero(seen & fake),
        cleared=np.flatnonzero(seen & ~fake),
        traits={"source": np.arange(size), **traits} if traits else None,
    )
    forest = spread = np.zeros(size)
    if 0 < fake[seen].sum() < count:
        features = np.column_stack([measures(site, size), *traits.values()])
        trained = RandomForestClassifier(200, min_samples_leaf=2, random_state=0).fit(
            features[seen], fake[seen]
        )
        forest, spread = (
            trained.predict_proba(features)[:, 1],
            propagated(site, seen * (fake - fake[seen].mean())),
        )
    return [
        misordered(fake[~seen], score[~seen])
        for score in (by_key(result.sources, "risk", size), forest, spread)
    ]


if __name__ == "__main__":
    data = Data(__doc__)
    print_head("Set", "Decisions", "Ours", "Random forest", "Label propagation", "Ours over the better")
    for title, name, with_traits in (
        ("Amazon", "amazon", False),
        ("Yelp, with the site's counts", "yelp-hotels", True),
        ("Yelp, ratings alone", "yelp-hotels", False),
    ):
        site = Site.read(data.folder / "fraud" / f"{name}.csv", "rating", (1, 5))
        accounts = columns(data.folder / "fraud" / f"{name}-accounts.csv")
        fake, _ = accounts.pop("fake") == 1, accounts.pop("source")
        for count in DECISIONS:
            ours, *peers = data.mean(compared, site, fake, accounts if with_traits else {}, count)
            print_row(title, count, ours, *peers, f"{ours / min(peers):.2f}")
