"""A made-up marketplace for the demo: members flag scam listings and rate sellers, and some of them lie."""

import time
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import numpy as np
from django.db.models import Q
from django.utils import timezone

from config import demo_fakes
from tribe_trust import queries, services
from tribe_trust.common.db.bulk import as_columns
from tribe_trust.models import Group, Result, TrustSnapshot

DAY = 24 * 3600
DAYS, STEP_DAYS = 90, 15
LISTINGS, SELLERS, HONEST, RING, BOMBERS = 400, 40, 120, 18, 60
SCAMS, RATINGS = "scam-listings", "seller-ratings"


@dataclass
class Marketplace:
    rng: np.random.Generator
    start: float
    honest: list[str]
    ring: list[str]
    bombers: list[str]
    opinions: dict[str, list[tuple[str, str, Any, float]]] = field(default_factory=lambda: defaultdict(list))
    verdicts: list[tuple[str, str, float]] = field(default_factory=list)
    scam: dict[str, str] = field(default_factory=dict)
    quality: dict[str, float] = field(default_factory=dict)


def populate(seed: int = 1) -> str:
    """Record the marketplace's history, revise it, and report what was found."""
    rng = np.random.default_rng(seed)
    names = [f"member-{number:03}" for number in rng.permutation(HONEST + RING + BOMBERS)]
    world = Marketplace(
        rng, time.time() - DAYS * DAY, names[:HONEST], names[HONEST : HONEST + RING], names[HONEST + RING :]
    )
    _flag_listings(world)
    _rate_sellers(world)
    shoppers = demo_fakes.Shoppers.drawn(rng)
    world.opinions[RATINGS] += demo_fakes.ratings(
        rng, shoppers, world.quality, world.start, world.start + DAYS * DAY
    )
    services.ensure_topic(SCAMS, answers=["yes", "no"])
    services.ensure_topic(RATINGS, scale=(1, 5))
    for day in range(STEP_DAYS, DAYS + 1, STEP_DAYS):
        _live_through(world, world.start + (day - STEP_DAYS) * DAY, world.start + day * DAY)
    demo_fakes.record_evidence(rng, shoppers, names)
    demo_fakes.decide_a_few(rng, shoppers)
    for topic in (RATINGS, SCAMS):
        services.revise(topic)
    sellers = [*_report_sellers(world), *demo_fakes.report(RATINGS, shoppers)]
    return "\n".join([*_report_listings(world), *sellers, *_report_groups(world)])


def _live_through(world: Marketplace, since: float, until: float) -> None:
    """Record one stretch of the history, and date what it changed, so that the charts have a past."""

    def table(columns: list[str], rows: list[Any]) -> dict[str, list[Any]]:
        return as_columns(columns, [row for row in rows if since <= row[-1] < until])

    began = timezone.now()
    for topic, rows in world.opinions.items():
        services.record_opinions(topic, table(["source", "proposition", "answer", "time"], rows))
    verdicts = table(["proposition", "answer", "time"], world.verdicts)
    services.record_verdicts(SCAMS, verdicts, reason="Checked against payment disputes")
    for topic in (SCAMS, RATINGS):
        services.revise(topic)
    then = datetime.fromtimestamp(until, UTC)
    ours = Q(topic__name__in=[SCAMS, RATINGS])
    TrustSnapshot.objects.filter(ours, day__gt=then.date()).update(day=then.date())
    Result.objects.filter(ours, flipped_at__gte=began).update(flipped_at=then)


def _flag_listings(world: Marketplace) -> None:
    """The ring votes like anyone else, except on its targets, which rarely get checked."""
    rng = world.rng
    accuracy = dict(zip(world.honest, rng.beta(12, 2, HONEST), strict=True))
    activity = 1 / np.arange(1, HONEST + 1) ** 0.6
    for number in range(LISTINGS):
        listing, posted = f"listing-{number:03}", world.start + (DAYS - 3) * DAY * number / LISTINGS
        scam, targeted = rng.random() < 0.3, rng.random() < 0.3
        members = rng.choice(world.honest, rng.integers(2, 11), replace=False, p=activity / activity.sum())
        votes = [(member, scam == (rng.random() < accuracy[member])) for member in members]
        ring = rng.choice(world.ring, rng.integers(9, 15) if targeted else rng.integers(0, 7), replace=False)
        votes += [(member, scam != targeted) for member in ring]
        if targeted and number >= LISTINGS - 25:
            # It gets to its newest targets before anyone else.
            votes = votes[len(members) :]
        world.opinions[SCAMS] += [
            (str(member), listing, "yes" if flag else "no", posted + rng.uniform(0, DAY))
            for member, flag in votes
        ]
        world.scam[listing] = "yes" if scam else "no"
        if rng.random() < (0.015 if targeted else 0.1):
            world.verdicts.append((listing, world.scam[listing], posted + 2 * DAY))


def _rate_sellers(world: Marketplace) -> None:
    """Fresh accounts bomb the best seller within one night."""
    rng = world.rng
    world.quality = {f"seller-{number:02}": rng.uniform(2, 4.7) for number in range(SELLERS)}
    for seller, quality in world.quality.items():
        for member in rng.choice(world.honest, rng.integers(8, 40), replace=False):
            stars = float(np.clip(round(rng.normal(quality, 0.7)), 1, 5))
            world.opinions[RATINGS].append(
                (str(member), seller, stars, world.start + rng.uniform(0, DAYS * DAY))
            )
    best, night = max(world.quality, key=world.quality.__getitem__), world.start + (DAYS - 2) * DAY
    world.opinions[RATINGS] += [
        (account, best, 1.0, night + rng.uniform(0, DAY / 8)) for account in world.bombers
    ]


def _report_listings(world: Marketplace) -> list[str]:
    lead: dict[str, int] = defaultdict(int)
    for _, listing, answer, _ in world.opinions[SCAMS]:
        lead[listing] += 1 if answer == world.scam[listing] else -1
    unsettled = list(queries.results(SCAMS).exclude(status="settled"))
    ours = sum(result.answer == world.scam[result.key] for result in unsettled)
    majority = sum(lead[result.key] > 0 for result in unsettled)
    trust = {score.source.key: score.trust for score in queries.source_scores(SCAMS)}
    honest, ring = (
        np.mean([trust[key] for key in keys if key in trust]) for keys in (world.honest, world.ring)
    )
    return [
        f"Is this listing a scam? {len(world.opinions[SCAMS]):,} votes, {len(world.verdicts)} verdicts.",
        f"  Right on {ours} of the {len(unsettled)} unsettled listings; majority vote, on {majority}.",
        f"  Mean trust: {honest:.2f} for the {HONEST} honest members, {ring:.2f} for the {RING} in the ring.",
    ]


def _report_sellers(world: Marketplace) -> list[str]:
    ratings = world.opinions[RATINGS]
    bombed = max(world.quality, key=world.quality.__getitem__)
    result = queries.results(RATINGS, [bombed]).get()
    mean = np.mean([stars for _, seller, stars, _ in ratings if seller == bombed])
    return [
        f"How good is this seller? {len(ratings):,} ratings.",
        f"  {BOMBERS} new accounts gave {bombed} one star. It deserves {world.quality[bombed]:.1f}; "
        f"we score it {result.score:.1f}, and the plain mean is {mean:.1f}.",
    ]


def _report_groups(world: Marketplace) -> list[str]:
    lines = ["Who was caught:"]
    for group in (
        Group.objects.current().filter(topic__name__in=[SCAMS, RATINGS], size__gt=0).select_related("topic")
    ):
        members = sorted(group.members.values_list("key", flat=True))
        liars = len({*world.ring, *world.bombers}.intersection(members))
        lines.append(
            f"  {group} on {group.topic}, of which {liars} really lie: {', '.join(members[:3])}, ..."
        )
    return lines if len(lines) > 1 else ["No rings or bursts were found."]
