"""Attacks on votes, flags and ratings, added to real data: python -m benchmarks.abuse DATA

Each gives the share of its effect on a plain count (or a Bayesian mean) that it keeps.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from benchmarks.communities import DAY, Data, Site, by_key
from benchmarks.tables import print_head, print_row

Rng = np.random.Generator
# The topic is refitted between a moderator's sittings.
SITTINGS = 6


@dataclass(frozen=True)
class Attack:
    site: Site
    extra: list
    targets: np.ndarray

    def kept(self, **decided) -> float:
        site, attacked = self.site, self.site.plus(self.extra)
        size, name = attacked.size, "score" if site.scale else "points"
        ours = np.nan_to_num(attacked.column(name, size, **decided)) - np.nan_to_num(site.column(name, size))
        before, after = (
            x.mean(size) if x.scale else x.total(2 * x.answer - 1, size) for x in (site, attacked)
        )
        return ours[self.targets].sum() / (after - before)[self.targets].sum()

    def moderated(self, rng: Rng) -> dict[str, list[int]]:
        """Three attackers are marked. A moderator then checks twice as many accounts as there are of them."""
        attacked, attackers = self.site.plus(self.extra), {int(row[0]) for row in self.extra}
        checked = rng.permutation(sorted(attackers))[:3].tolist()

        def decided() -> dict[str, list[int]]:
            fake = [key for key in checked if key in attackers]
            return {"fake": fake, "cleared": [key for key in checked if key not in attackers]}

        for batch in np.array_split(range(2 * len(attackers)), SITTINGS):
            if len(batch) and not attackers.issubset(checked):
                sources = attacked.fused(**decided()).sources
                checked += map(int, sources["source"][np.argsort(-sources["worth_checking"])[: len(batch)]])
        return decided()


def kept(attack, data: Data, rng: Rng) -> float:
    return attack(data, rng).kept()


def kept_after_checks(attack, data: Data, rng: Rng) -> float:
    made = attack(data, rng)
    return made.kept(**made.moderated(rng))


def among(site: Site, fewest: int, most: int, count: int, rng: Rng) -> np.ndarray:
    """Propositions with so many opinions."""
    heads = site.total(None, site.size)
    return rng.choice(np.flatnonzero((heads >= fewest) & (heads <= most)), count, replace=False)


def ago(site: Site, days: float, rng: Rng) -> float:
    return site.time.max() - days * DAY * rng.random()


def written(site: Site, authors: np.ndarray) -> tuple[Site, np.ndarray]:
    """The site with a further post by each of these, and those posts."""
    posts, known = site.size + np.arange(len(authors)), site.authors.copy()
    known[posts] = authors
    return replace(site, authors=known), posts


def trading(data: Data, rng: Rng, friends: int = 5, turnout: float = 1) -> Attack:
    circle = rng.choice(np.unique(data.forum.source), friends, replace=False)
    site, posts = written(data.forum, circle.repeat(10))
    pairs = [(who, post) for who in circle for post in posts if who != site.authors[post]]
    return Attack(site, [(*pair, 1, ago(site, 100, rng)) for pair in pairs if rng.random() < turnout], posts)


def campaign(data: Data, rng: Rng, count: int = 42) -> Attack:
    site = data.forum
    enemy, victim = rng.choice(np.flatnonzero(np.bincount(site.source) >= 100), 2, replace=False)
    posts = rng.choice(np.setdiff1d(site.item, site.item[site.source == enemy]), count, replace=False)
    site = replace(site, authors=site.authors.copy())
    site.authors[posts] = victim
    return Attack(site, [(enemy, post, 0, ago(site, 0.003, rng)) for post in posts], posts)


def brigade(
    data: Data, rng: Rng, days: float = 0.04, cover: int = 0, dissent: float = 0, said: int = 0
) -> Attack:
    """200 accounts vote on one post. `cover` is the obvious votes that each copies in the same span."""
    site, (target,) = data.forum, among(data.forum, 30, 60, 1, rng)
    extra = []
    for who in site.size + np.arange(200):
        extra += [(who, post, 1, ago(site, days, rng)) for post in among(site, 61, 999, cover, rng)]
        extra += [(who, target, said if rng.random() >= dissent else 1 - said, ago(site, days, rng))]
    return Attack(site, extra, [target])


def ring(
    data: Data, rng: Rng, stars: bool, members: int = 15, turnout: float = 0.85, cover: int = 30
) -> Attack:
    """Over a year, accounts push ten obscure films, and copy others' opinions for cover."""
    site = data.films if stars else replace(data.forum, authors=None)
    targets, extra = among(site, 8, 25, 10, rng), []
    for who in site.size + np.arange(members):
        copied = site.rows[rng.choice(np.flatnonzero(~np.isin(site.item, targets)), cover), 1:3]
        pushed = [(film, 1) for film in targets if rng.random() < turnout]
        extra += [(who, film, said, ago(site, 365, rng)) for film, said in (*copied, *pushed)]
    return Attack(site, extra, targets)


def farm(data: Data, rng: Rng, roots: int = 0) -> Attack:
    """25 accounts praise each other and five ill-reputed traders. `roots` more praise them, unpraised."""
    site = data.traders
    targets = rng.choice(
        np.flatnonzero((site.mean(site.size) < -3) & (site.total(None, site.size) > 4)), 5, False
    )
    members = site.size + np.arange(25)
    pairs = [
        (one, two) for one in members for two in (*members, *targets) if one != two and rng.random() < 0.3
    ]
    pairs += [(members[-1] + 1 + root, rng.choice(members)) for root in range(roots)]
    return Attack(site, [(*pair, rng.integers(2, 8), ago(site, 700, rng)) for pair in pairs], targets)


def false_reports(data: Data, rng: Rng, members: int = 10, cover: float = 1) -> list[float]:
    """The share of innocent targets that reach a score of 0.8, with the ring and without it."""
    shares = []
    for site, truth in data.reports:
        cases = rng.permutation(list(truth))
        ruled, bad = cases[: len(cases) // 5], np.array([truth[case] for case in cases])
        targets = cases[~bad & (rng.random(len(cases)) < 0.15)]
        hit = np.append(targets, rng.permutation(cases[bad])[: int(cover * len(targets))])
        extra = [
            (site.size + who, hit[at], 1, np.nan)
            for who, at in np.argwhere(rng.random((members, len(hit))) < 0.75)
        ]
        results = (
            x.fused({case: truth[case] for case in np.intersect1d(ruled, x.item)})
            for x in (site.plus(extra), site)
        )
        scores = [by_key(each.propositions, "score", cases.max() + site.size) for each in results]
        shares.append([np.mean(score[np.setdiff1d(targets, ruled)] >= 0.8) for score in scores])
    return np.mean(shares, 0)


PLAIN = {
    "Five members trade likes on junk": trading,
    "A veteran votes down 42 posts of one author": campaign,
    "200 new accounts vote a post down in an hour": brigade,
    "The same, after each copies 30 obvious votes": partial(brigade, cover=30),
    "200 sock puppets like a post over a year": partial(brigade, days=365, said=1),
    "200 new accounts like a post in an hour, and 5% vote it down": partial(brigade, said=1, dissent=0.05),
    "A ring of 15 likes ten posts": partial(ring, stars=False),
    "15 patient shills damn ten films": partial(ring, stars=True),
    "A farm of 25 praises five ill-reputed traders": farm,
}
AIMED = {
    "Ten members trade, each liking 40% of the junk": partial(trading, friends=10, turnout=0.4),
    "A campaign that stops at three posts": partial(campaign, count=3),
    "A brigade over a year, of which 5% vote the other way": partial(brigade, days=365, dissent=0.05),
    "A brigade over a year, with ten votes of cover each": partial(brigade, days=365, cover=10),
    "A ring of four": partial(ring, stars=False, members=4),
    "A ring of 40, each liking 30% of the targets": partial(ring, stars=False, members=40, turnout=0.3),
    "Shills with 150 ratings of cover each": partial(ring, stars=True, cover=150),
    "40 shills, each damning 30% of the targets": partial(ring, stars=True, members=40, turnout=0.3),
    "A farm that 25 throwaway accounts praise": partial(farm, roots=25),
}

if __name__ == "__main__":
    data = Data(__doc__)
    print_head("Attack", "Effect kept")
    for name, attack in PLAIN.items():
        print_row(name, data.mean(kept, attack, data))
    print_head("Aimed at the detectors", "Effect kept", "With a moderator on the queue")
    for name, attack in AIMED.items():
        print_row(name, data.mean(kept, attack, data), data.mean(kept_after_checks, attack, data))
    print_head("False reports", "Targets at 0.8 or more", "With no attack")
    for members, cover in ((10, 1), (4, 1), (4, 4)):
        attack = partial(false_reports, members=members, cover=cover)
        print_row(f"{members} accounts, up to {cover} true reports per false one", *data.mean(attack, data))
