"""What each constant for votes, flags and ratings buys.

python -m benchmarks.preference_ablation DATA --seeds 3

Each is halved and doubled, a share as odds, and tried on the two measures that it bears on.
"""

from functools import partial

import numpy as np

from benchmarks import abuse, preferences
from benchmarks.communities import Data, named
from benchmarks.constants import changed, scaled, shown
from benchmarks.tables import print_head, print_row

data = Data(__doc__)


def honest(measure) -> float:
    debates = [site for site, _ in data.debates]
    likes = [site.only(site.answer > 0, "vote") for site in debates]
    early = [site[site.time < np.quantile(site.time, 0.3)] for site in debates]
    sites = [*debates, *likes, *(site.untimed() for site in likes), *early, data.labels[2][0], data.films]
    return np.mean([measure(site.fused()) for site in sites])


def attacks(*kinds) -> float:
    return np.mean([data.mean(abuse.kept, attack, data) for attack in kinds])


def flags(column: int) -> float:
    return np.mean([data.mean(preferences.flags, *each)[column, 0] for each in data.reports])


MEASURES = {
    "honest people named": lambda: honest(lambda result: len(named(result)) / len(result.sources["source"])),
    "honest weight lost": lambda: honest(lambda result: 1 - result.opinions["weight"].mean()),
    "rings' effect": lambda: attacks(
        *(partial(abuse.ring, stars=x, turnout=0.7, cover=40) for x in (False, True))
    ),
    "brigades' effect": lambda: attacks(
        partial(abuse.brigade, days=5, cover=10), partial(abuse.brigade, days=365, cover=3, said=1)
    ),
    "effect of abuse between people": lambda: attacks(
        abuse.trading, partial(abuse.campaign, count=8), abuse.farm
    ),
    "fraudsters misordered": lambda: np.mean(
        [figures[0] for figures in preferences.fraudsters(data).values()]
    ),
    "authors' coverage": lambda: data.mean(preferences.coverage, data.traders)[1],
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
    """constants.SLACK degrees.PLATEAU arrivals.crowds.VOICES arrivals.crowds.USUAL_SIDE% credit.LIMITS
    activity.MATURE_DAYS""": (
        "honest weight lost",
        "brigades' effect",
    ),
    "graph.DENSE% graph.LIFT graph.FOCUS% lockstep.TASTE lockstep.FRINGE": (
        "honest people named",
        "rings' effect",
    ),
    "trading.FRIENDLY% campaigns.SUPPORT% farms.CLOSED%": (
        "fraudsters misordered",
        "effect of abuse between people",
    ),
    "reputation.AUTHOR_PRIOR rating.model.BLAME": ("fraudsters misordered", "authors' coverage"),
    "vote.model.CAMP_PRIOR viewpoints.DISTINCT": ("common ground", "error on votes"),
    "estimates.LENIENCY_PRIOR changes.RECENT": ("error on films", "error on traders' latest"),
    "models.flag.RECORD_PRIOR models.flag.HOPELESS%": ("flags misordered", "Brier score"),
}


def tried(name: str, factor: float, measures: tuple[str, str]) -> list[float]:
    with changed(name, scaled(name, factor)):
        return [MEASURES[each]() for each in measures]


if __name__ == "__main__":
    print_head("Constant", "Value", *["Measure", "Halved", "Doubled"] * 2)
    for names, measures in TRIALS.items():
        labels = [f"{each} {MEASURES[each]():.3f}" for each in measures]
        for name in names.split():
            one, two = zip(labels, *(tried(name, factor, measures) for factor in (0.5, 2)), strict=True)
            print_row(*shown(name), *one, *two)
