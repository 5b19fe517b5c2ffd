"""Times a vote, its result and its commit included, against django-star-ratings' `rate()`.

python -m benchmarks.vote [--votes 100] [--database sqlite|postgres] [--celery] [--opinions 200000]
"""

import argparse
import time
from collections.abc import Callable

import numpy as np

from benchmarks.harness import analyse, filled_topic, site
from benchmarks.timing import seconds

FEW, OPEN, OTHER_TOPICS = 10, 100_000, 200


def quiet() -> None:
    from tribe_trust.common import jobs

    jobs.drain()
    analyse()


def side_by_side(count: int) -> None:
    from django.contrib.auth.models import Group, User
    from django.db import connection
    from django.test.utils import CaptureQueriesContext
    from star_ratings.models import Rating

    from tribe_trust import services

    users = User.objects.bulk_create(User(username=f"u{n}") for n in range(count + FEW + 1))
    items = Group.objects.bulk_create(Group(name=f"i{n}") for n in range(count + 1))
    for item in items:
        for user in users[:FEW]:
            Rating.objects.rate(item, 4, user)

    def fill(topic: str, rows: list[tuple[str, str]]) -> None:
        source, proposition = zip(*rows, strict=True)
        services.ensure_topic(topic, scale=(1, 5))
        table = {"source": source, "proposition": proposition, "answer": [4] * len(rows)}
        services.record_opinions(topic, table)

    def usual(who: str) -> list[tuple[str, str]]:
        return [(f"{who}{n}", f"p{item}") for item in range(4 * count) for n in range(FEW)]

    fill("usual", usual("s"))
    fill("open", usual("s"))
    services.add_propositions("open", [f"open{n}" for n in range(OPEN)])
    fill("busy", usual("busy"))
    for number in range(OTHER_TOPICS):
        fill(f"other{number}", [(f"busy{n}", "p") for n in range(FEW)])
    fill("crowded", [(f"s{n}", f"p{size}") for size in (100, 100_000) for n in range(size)])
    quiet()

    def vote(topic: str, proposition: str = "") -> Callable[[int], object]:
        return lambda n: services.cast(topic, f"{topic}{proposition}-{n}", proposition or f"p{n}", 3)

    # Each voter is new to us, which is our slowest case. Turns alternate, so noise hits all alike.
    cases = {
        "rate(), 10 ratings": lambda n: Rating.objects.rate(items[n], 3, users[FEW + n]),
        "cast(), 10 opinions": vote("usual"),
        f"with {OPEN:,} open propositions": vote("open"),
        f"by voters of {OTHER_TOPICS} topics": vote("busy"),
        "with 100 opinions and more": vote("crowded", "p100"),
        "with 100,000 opinions": vote("crowded", "p100000"),
    }
    turns = [[seconds(lambda case=case, n=n: case(n)) for case in cases.values()] for n in range(count)]
    medians = np.median(turns, 0)
    for (name, case), median in zip(cases.items(), medians, strict=True):
        with CaptureQueriesContext(connection) as statements:
            case(count)
        print(
            f"{name}: {median * 1000:.2f} ms, {median / medians[0]:.2f} of rate(), {len(statements)} queries"
        )


def during_refits(opinions: int) -> None:
    from tribe_trust import queries, services
    from tribe_trust.models import Fit, Mark

    def until_current() -> None:
        while Mark.objects.exists():
            time.sleep(0.05)

    quiet()
    said, _ = filled_topic("large", opinions, seed=0)
    services.request_refit("large")
    print(f"{opinions:,} opinions are current {seconds(until_current):.1f} s after their upload")
    services.ban(*said["source"][:50])
    print(f"and {seconds(until_current):.1f} s after a ban")
    fit, keys = Fit.objects.filter(topic=queries.get_topic("large")), iter(enumerate(said["proposition"]))

    def vote() -> float:
        number, key = next(keys)
        time.sleep(0.02)
        return 1000 * seconds(lambda: services.cast("large", f"v{number}", key, "yes"))

    times = {"no refit": [vote() for _ in range(200)], "refits": []}
    while len(times["refits"]) < 200:
        version = fit.get().version
        services.request_refit("large")
        while fit.filter(version=version).exists():
            times["refits"].append(vote())
    for name, each in times.items():
        median, high = np.percentile(each, [50, 99])
        print(f"votes with {name}: median {median:.1f} ms, p99 {high:.1f} ms, {high / median:.1f} times")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--votes", type=int, default=100)
    parser.add_argument("--opinions", type=int, default=200_000)
    parser.add_argument("--database", choices=["sqlite", "postgres"], default="postgres")
    parser.add_argument("--celery", action="store_true")
    options = parser.parse_args()
    with site(options.database, celery=options.celery, settings="INSTALLED_APPS += ['star_ratings']"):
        if options.votes:
            side_by_side(options.votes)
        if options.opinions and not options.celery:
            during_refits(options.opinions)


if __name__ == "__main__":
    main()
