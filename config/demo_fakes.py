"""Paid reviewers for the demo's marketplace. They never arrive together or vote in step, so no detector
names them. Risk finds them, from a few decisions and from what the site knows of its accounts.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tribe_trust import queries, services
from tribe_trust.common.db.bulk import as_columns

PAID, BUYERS, CLIENTS, STUDENTS = 36, 110, 14, 40
# The paid reviewers who work from shared devices, and how many use each.
SHARING, TO_A_DEVICE = 24, 3
MARKED_FAKE, MARKED_GENUINE = 10, 14


@dataclass(frozen=True)
class Shoppers:
    """Both sorts rate only a few sellers."""

    paid: list[str]
    buyers: list[str]

    @classmethod
    def drawn(cls, rng: np.random.Generator) -> "Shoppers":
        names = [f"shopper-{number:03}" for number in rng.permutation(PAID + BUYERS)]
        return cls(names[:PAID], names[PAID:])


def ratings(
    rng: np.random.Generator, shoppers: Shoppers, quality: dict[str, float], start: float, end: float
) -> list[tuple[str, str, float, float]]:
    """The worst sellers pay for five stars. Each paid reviewer also gives a fair rating or two as cover."""
    sellers, rows = sorted(quality, key=quality.__getitem__), []
    for shopper in sorted(shoppers.paid + shoppers.buyers):
        paid = shopper in shoppers.paid
        clients = rng.choice(sellers[:CLIENTS], rng.integers(2, 4) * paid, replace=False).tolist()
        others = [each for each in sellers if each not in clients]
        for seller in clients + rng.choice(others, rng.integers(1, 3 if paid else 6), replace=False).tolist():
            stars = 5 if seller in clients else np.clip(round(rng.normal(quality[seller], 0.7)), 1, 5)
            rows.append((shopper, seller, float(stars), rng.uniform(start, end)))
    return rows


def record_evidence(rng: np.random.Generator, shoppers: Shoppers, members: Sequence[str]) -> None:
    """No trait gives a fake away. Real people share things too: a campus's address, or a tablet at home."""
    everyone = [*shoppers.paid, *shoppers.buyers, *members]
    paid = np.arange(len(everyone)) < PAID
    services.record_traits(
        {
            "source": everyone,
            "orders": rng.poisson(np.where(paid, 1.5, 4) * rng.gamma(3, 1 / 3, len(paid))).tolist(),
            "verified email": (rng.random(len(paid)) < np.where(paid, 0.35, 0.85)).tolist(),
            "newsletter": (rng.random(len(paid)) < 0.3).tolist(),
        }
    )
    rows = [(key, f"device:{key}") for key in everyone]
    rows += [
        (key, f"device:farm-{place // TO_A_DEVICE}") for place, key in enumerate(shoppers.paid[:SHARING])
    ]
    rows += [(key, "address:campus") for key in shoppers.buyers[:STUDENTS]]
    rows += [(key, f"device:home-{place // 2}") for place, key in enumerate(shoppers.buyers[-6:])]
    services.record_identifiers(as_columns(("source", "identifier"), rows))


def decide_a_few(rng: np.random.Generator, shoppers: Shoppers) -> None:
    fakes = rng.choice(shoppers.paid, MARKED_FAKE, replace=False).tolist()
    genuine = rng.choice(shoppers.buyers, MARKED_GENUINE, replace=False).tolist()
    for key in rng.permutation(fakes + genuine).tolist():
        if key in fakes:
            services.mark_fake(key, reason="Was paid for reviews")
        else:
            services.mark_genuine(key, reason="Showed their receipts")


def report(topic: str, shoppers: Shoppers) -> list[str]:
    unmarked = queries.risks(topic, shoppers.paid + shoppers.buyers).filter(source__marked="")
    left = PAID - MARKED_FAKE
    found = sum(each.source.key in shoppers.paid for each in unmarked[:left])
    return [
        f"  {PAID} of the {PAID + BUYERS} occasional shoppers are paid for five stars. "
        f"Moderators have marked {MARKED_FAKE} fake and {MARKED_GENUINE} genuine.",
        f"  Of the {left} riskiest shoppers that are left, {found} are paid.",
    ]
