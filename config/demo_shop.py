"""A made-up shop that tries ranking by value: first in shadow mode, and then interleaved."""

import random

from consuasor_advice import queries, services
from tribe_trust.common import jobs

DOMAIN = "gear shop"
SLOTS, VISITS, DAYS = 2, 75, 2
# The chance that it is bought when it is shown, and its margin.
GEAR = {
    "socks": (0.35, 2),
    "water bottle": (0.3, 3),
    "yoga mat": (0.3, 12),
    "running shoes": (0.25, 30),
    "kettlebell": (0.1, 9),
    "rowing machine": (0.01, 90),
}


def populate() -> str:
    rng = random.Random(0)
    for mode in ("shadow", "interleave"):
        services.save_domain(DOMAIN, mode=mode, rank_by="value")
        for day in range(DAYS):
            with jobs.postponed():
                for visit in range(VISITS):
                    _visit(rng, f"shopper-{mode}-{day * VISITS + visit}")
            services.catch_up()
    value = queries.holdout(DOMAIN).value
    assert value
    return (
        f"In the {DOMAIN}, reranked picks earn {value.reranked:.2f} a person, and its own {value.site:.2f}."
    )


def _visit(rng: random.Random, shopper: str) -> None:
    """The shop's own order roughly follows what sells, whatever it earns."""
    priors = {item: chance + rng.gauss(0, 0.15) for item, (chance, _) in GEAR.items()}
    best = sorted(GEAR, key=priors.__getitem__, reverse=True)
    offers = [{"plan": item, "prior": priors[item], "value": GEAR[item][1]} for item in best]
    shown = services.rerank(DOMAIN, offers, adviser="bestsellers", advisee=shopper, goal="bought", show=SLOTS)
    for offer in shown[:SLOTS]:
        if rng.random() < GEAR[offer.plan][0]:
            services.record_stages(offer.token, committed=True)
