"""How often each detector names a group on real data with no attack: python -m benchmarks.false_alarms DATA

Each set is a topic as it is, without times, early in its life, and with some of its sources or propositions.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.communities import Data, Site, named
from benchmarks.tables import print_head, print_row

DETECTORS = ("burst", "ring", "trading", "campaign", "farm")


def cuts(site: Site, rng: np.random.Generator) -> Iterator[Site]:
    yield site
    if not np.isnan(site.time).any():
        yield site.untimed()
        yield from (site[site.time <= np.quantile(site.time, share)] for share in (0.05, 0.3))
    for keys in (site.source, site.item):
        yield from (site[(rng.random(site.size) < share)[keys]] for share in (0.2, 0.5))


def topics(data: Data) -> dict[str, list[Site]]:
    debates, labels = ([site for site, _ in each] for each in (data.debates, data.labels))
    votes, stars = [*debates, replace(data.forum, authors=None)], [data.films, data.coats]
    return {
        "Votes: debates, MovieLens": votes,
        "Likes: the same": [site.only(site.answer > 0, "vote") for site in votes],
        "Votes and likes with made-up authors": [data.forum, data.forum.only(data.forum.answer > 0, "vote")],
        "Ratings: MovieLens, Coat": stars,
        "Flags: crowd labels": [site for site, _ in data.reports],
        "Votes: crowd labels": labels,
        "Ratings: debates as 0 and 1": [replace(site, kind="rating", scale=(0, 1)) for site in debates],
        "Ratings: Bitcoin OTC, which has real fraud": [data.traders],
    }


if __name__ == "__main__":
    data, rng = Data(__doc__), np.random.default_rng(0)
    print_head("Data", "Topics", *(f"`{name}`" for name in DETECTORS), "Sources named")
    for name, sites in topics(data).items():
        found = Counter()
        for number, whole in enumerate(sites):
            truth = data.reports[number][1] if whole.kind == "flag" else {}
            for site in cuts(whole, rng):
                result = site.fused({case: bad for case, bad in truth.items() if rng.random() < 0.2})
                found.update({group["kind"] for group in result.groups})
                found.update(topics=1, named=len(named(result)), sources=len(result.sources["source"]))
        print_row(
            name, found["topics"], *(found[x] for x in DETECTORS), f"{found['named'] / found['sources']:.2%}"
        )
