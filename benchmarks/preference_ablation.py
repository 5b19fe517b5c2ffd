"""What each constant for votes, flags and ratings buys.

python -m benchmarks.preference_ablation DATA --seeds 3

Each is halved and doubled, a share as odds, and tried on the two measures that it bears on.
"""

from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np

from benchmarks import abuse, preferences
from benchmarks.communities import Data, named
from benchmarks.crowds import print_head, print_row
from tribe_trust.core.adaptive import constants

SHARES = ("DENSE", "FOCUS", "WIDESPREAD", "CLOSED", "PILE", "RARE", "HOPELESS", "YOUTH")
data = Data(__doc__)


def honest(measure) -> float:
    debates = [site for site, _ in data.debates]
    likes = [site.only(site.answer > 0, "vote") for site in debates]
    early = [site[site.time < np.quantile(site.time, 0.3)] for site in debates]
    sites = [*debates, *likes, *(site.untimed() for site in likes), *early, data.labels[2][0], data.films]
    return np.mean([measure(site.fused()) for site in sites])


def attacks(*kinds) -> float:
    return np.mean([data.mean(attack, data) for attack in kinds])


def bombing(data: Data, rng: np.random.Generator) -> float:
    """New accounts with twelve ratings each triple those of 40 traders."""
    site = replace(data.traders, authors=None).untimed()
    targets = abuse.among(site, 15, 60, 40, rng)
    hit = rng.permutation(site.item[np.isin(site.item, targets)].repeat(2))
    return abuse.kept(site, [(site.size + n // 12, who, -10, np.nan) for n, who in enumerate(hit)], targets)


def flags(column: int) -> float:
    return np.mean([data.mean(preferences.flags, *each)[column, 0] for each in data.reports])


MEASURES = {
    "honest people named": lambda: honest(lambda result: len(named(result)) / len(result.sources["source"])),
    "honest weight lost": lambda: honest(lambda result: 1 - result.opinions["weight"].mean()),
    "rings' effect": lambda: attacks(
        *(partial(abuse.ring, stars=x, turnout=0.7, cover=40) for x in (False, True))
    ),
    "brigades' effect": lambda: attacks(
        partial(abuse.brigade, days=5, cover=10), partial(abuse.brigade, days=365)
    ),
    "bombing's effect": lambda: attacks(bombing),
    "effect of abuse between people": lambda: attacks(
        abuse.trading, partial(abuse.campaign, count=8), abuse.farm
    ),
    "fraudsters misordered": lambda: np.mean(
        [figures[0] for figures in preferences.fraudsters(data).values()]
    ),
    "authors' coverage": lambda: data.mean(preferences.coverage, data.traders)[1],
    "traders below the top tier": lambda: np.mean(data.traders.fused().sources["tier"] < 3),
    "common ground": lambda: np.mean(
        [data.mean(partial(preferences.common_ground, peers=False), *each)[0] for each in data.debates]
    ),
    "error on votes": lambda: data.mean(preferences.prediction, data.forum, preferences.RANDOM)[0],
    "error on films": lambda: data.mean(preferences.prediction, data.films, preferences.RANDOM)[0],
    "error on traders' latest": lambda: preferences.prediction(data.traders, preferences.LATEST, None)[0],
    "flags misordered": partial(flags, 0),
    "Brier score": partial(flags, 1),
}
TRIALS = {
    "DENSE LIFT APART APART_IN_TIME FOCUS FRINGE WIDESPREAD": ("honest people named", "rings' effect"),
    "SURGE_SPEEDUP DRIFT LEAST_ROOM MATURE_DAYS": ("honest weight lost", "brigades' effect"),
    "SEASONED_DAYS YOUTH": ("traders below the top tier", "effect of abuse between people"),
    "FAVOUR CLOSED": ("fraudsters misordered", "effect of abuse between people"),
    "AUTHOR_PRIOR TIE_VOTES BLAME": ("fraudsters misordered", "authors' coverage"),
    "VOTE_PRIOR CAMP_PRIOR CAMP_VARIANCE DISTINCT_CAMPS": ("common ground", "error on votes"),
    "LENIENCY_PRIOR RECENT WOBBLE": ("error on films", "error on traders' latest"),
    "OPPOSING PILE RARE": ("bombing's effect", "error on traders' latest"),
    "REPORTER_PRIOR HOPELESS FIRMNESS": ("flags misordered", "Brier score"),
}


def changed(name: str, factor: float, measures: tuple[str, str]) -> list[float]:
    value = getattr(constants, name)
    with patch.object(constants, name, value * factor / (1 + value * (factor - 1) * (name in SHARES))):
        return [MEASURES[each]() for each in measures]


if __name__ == "__main__":
    print_head("Constant", "Value", *["Measure", "Halved", "Doubled"] * 2)
    for names, measures in TRIALS.items():
        labels = [f"{each} {MEASURES[each]():.3f}" for each in measures]
        for name in names.split():
            one, two = zip(labels, *(changed(name, factor, measures) for factor in (0.5, 2)), strict=True)
            print_row(f"`{name}`", f"{getattr(constants, name):.3g}", *one, *two)
