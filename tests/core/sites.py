"""One seeded, honest site of each kind, with times and authors, to which a test adds its own rows."""

from dataclasses import dataclass

import numpy as np

from tests.core.votes import rulings, table
from tribe_trust.core import fuse

HOUR, DAY = 3600, 86_400
TODAY = 1.7e9
MEMBERS, ITEMS = 70, 160
KINDS = ("choice", "vote", "rating", "flag")


@dataclass
class Site:
    """`answers` are the most and the least favourable. `main` is the column that an attacker would move."""

    rng: np.random.Generator
    options: dict
    answers: tuple
    main: str
    rows: list
    verdicts: list
    authors: dict

    def arguments(self, extra=(), verdicts=()):
        return self.options | {
            "opinions": table([*self.rows, *extra]),
            "verdicts": rulings([*self.verdicts, *verdicts]),
            "authors": {"proposition": list(self.authors), "source": list(self.authors.values())},
        }

    def fused(self, extra=(), verdicts=(), **more):
        return fuse(**self.arguments(extra, verdicts), **more)

    def results(self, extra=(), **more):
        found = self.fused(extra, **more).propositions
        return dict(zip(found["proposition"], found[self.main], strict=True))

    def open_items(self, count):
        spoken = sorted({row[1] for row in self.rows} - {row[0] for row in self.verdicts})
        return self.rng.choice(spoken, count, replace=False).tolist()


def site_of(kind, seed=0):
    """An item appears each day, and is good or bad. Members speak of it over the next two days."""
    rng, rows, verdicts, authors = np.random.default_rng(seed), [], [], {}
    for number in range(ITEMS):
        item, appeared, good = f"i{number}", TODAY - (ITEMS + 2 - number) * DAY, rng.random() < 0.7
        author, *members = rng.choice(MEMBERS, rng.integers(8, 20), replace=False)
        authors[item] = f"m{author}"
        for member in members:
            favour = rng.random() < (0.85 if good else 0.2)
            said = (
                1 + rng.binomial(4, 0.8 if good else 0.35) if kind == "rating" else ("no", "yes")[favour * 1]
            )
            if kind != "flag" or (favour and rng.random() < 0.3):
                rows.append((f"m{member}", item, said, appeared + rng.uniform(0, 2 * DAY)))
        if kind in ("choice", "flag") and rng.random() < (0.6 if kind == "flag" else 0.1):
            verdicts.append((item, ("no", "yes")[good], appeared + 2 * DAY))
    options = {"scale": (1, 5)} if kind == "rating" else {"kind": kind}
    answers = {"rating": (5, 1), "flag": ("yes", "yes")}.get(kind, ("yes", "no"))
    return Site(rng, options, answers, "points" if kind == "vote" else "score", rows, verdicts, authors)


def rush(count, item, answer, name="new", start=TODAY, span=HOUR):
    return [(f"{name}{number}", item, answer, start + span * number / count) for number in range(count)]
