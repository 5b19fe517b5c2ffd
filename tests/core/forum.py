"""A seeded forum: members write posts over a year, and vote on what they read by its quality."""

import numpy as np

from tests.core.votes import table
from tribe_trust.core import fuse

DAY = 86_400
START = 1.6e9
END = START + 365 * DAY


class Forum:
    def __init__(self, members=150, posts=600, turnout=0.04, camps=False, likes=False, seed=0):
        self.rng = rng = np.random.default_rng(seed)
        self.authors = {f"p{post}": f"m{rng.integers(members)}" for post in range(posts)}
        self.times = np.sort(rng.uniform(START, END, posts))
        self.support = rng.beta(4, 2, (posts, 2)) if camps else rng.beta(4, 2, (posts, 1)).repeat(2, 1)
        if camps:
            self.support[::3, 1] = 1 - self.support[::3, 0]
        self.camp = (np.arange(members) < members // 3) * 1
        keen, draws = rng.lognormal(0, 0.6, (members, 1)), rng.lognormal(0, 0.6, posts)
        self.rows = []
        for member, post in np.argwhere(rng.random((members, posts)) < turnout * keen * draws):
            up = rng.random() < self.support[post, self.camp[member]]
            if (up or not likes) and self.authors[f"p{post}"] != f"m{member}":
                time = self.times[post] + rng.exponential(DAY)
                self.rows.append((f"m{member}", f"p{post}", "yes" if up else "no", time))

    def fused(self, extra=(), written=None, **options):
        authors = self.authors | (written or {})
        return fuse(
            table([*self.rows, *extra]),
            kind="vote",
            authors={"proposition": list(authors), "source": list(authors.values())},
            **options,
        )


class Network(Forum):
    """Members follow about ten others, often mutually, and like only the posts of those."""

    def __init__(self, members=200, posts=2000, seed=0):
        self.rng = rng = np.random.default_rng(seed)
        author = rng.integers(members, size=posts)
        self.authors = {f"p{post}": f"m{who}" for post, who in enumerate(author)}
        follows = rng.random((members, members)) < 5 / members * rng.lognormal(0, 0.7, members)
        follows |= follows.T & (rng.random(follows.shape) < 0.6)
        np.fill_diagonal(follows, False)
        liked = follows[:, author] & (rng.random((members, posts)) < rng.beta(1.2, 2, (members, 1)))
        times = np.sort(rng.uniform(START, END, posts))
        self.rows = [
            (f"m{member}", f"p{post}", "yes", times[post] + rng.exponential(DAY))
            for member, post in np.argwhere(liked)
        ]


def column(part, key, name):
    return dict(zip(part[key], part[name], strict=True))


def named(result, kind=None):
    return {source for group in result.groups if kind in (None, group["kind"]) for source in group["sources"]}
