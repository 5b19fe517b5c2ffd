"""The top 20 of 100,000 host objects by trusted score, against a correlated subquery, `Count` or `Sum`."""

import argparse
import statistics
import time
from collections.abc import Callable
from typing import Any

from django.db import connection
from django.db.models import Count, F, OuterRef, Subquery, Sum, TextField, Value
from django.db.models.functions import Cast, Concat, Substr

from benchmarks import timing
from benchmarks.harness import analyse
from benchmarks.market.filling import fill, market


def by_subquery(binding: Any, objects: Any) -> Any:
    """What a site would write by hand: one column, and one probe of the key's index for each object."""
    from tribe_trust import queries

    key: Any = Cast(OuterRef("pk"), TextField())
    if binding.topic == "uuid" and connection.vendor == "sqlite":
        groups = [
            Substr(key, start, length) for start, length in ((1, 8), (9, 4), (13, 4), (17, 4), (21, 12))
        ]
        key = Concat(
            *[part for group in groups for part in (Value("-"), group)][1:], output_field=TextField()
        )
    low = Subquery(queries.results(binding.topic).filter(key=key).values("low")[:1])
    return objects.annotate(trust_low=low).order_by(F("trust_low").desc(nulls_last=True))


def seconds(work: Callable[[], object]) -> float:
    """SQLite runs in this process, so its CPU time can be taken, which other programs do not disturb."""
    clock = time.process_time if connection.vendor == "sqlite" else time.perf_counter
    return timing.seconds(work, clock)


def compare(binding: Any, objects: Any, page: slice, repeats: int) -> tuple[float, float]:
    """Median seconds of each, taken in turns. Ours includes building the queryset."""
    theirs = by_subquery(binding, objects)
    ways: list[Callable[[], list[Any]]] = [
        lambda: binding.top(objects, page.stop - (page.start or 0), offset=page.start or 0),
        lambda: list(theirs.all()[page]),
    ]
    first, second = ([each.trust_low for each in way()] for way in ways)
    assert first == second, "The two disagree"
    times = [[seconds(way) for way in ways] for _ in range(repeats)]
    ours, subquery = map(statistics.median, zip(*times, strict=True))
    return ours, subquery


def compare_votes(database: str, objects: int, repeats: int) -> None:
    from benchmarks.market.models import Post, bind_votes

    binding = bind_votes()
    fill(binding, objects, 3 * objects)
    binding.sync()
    analyse()
    posts, orders = Post.objects.all(), ("points", "low", "common_ground", "hot")
    plain = [
        posts.annotate(total=each).order_by("-total")
        for each in (Count("votes"), Sum("votes__score", default=0))
    ]
    ways: list[Callable[[], object]] = [
        *(lambda each=each: list(each.all()[:20]) for each in plain),
        *(lambda by=by: binding.top(posts, by=by) for by in orders),
    ]
    times = [[seconds(way) for way in ways] for _ in range(repeats)]
    count, total, *ours = map(statistics.median, zip(*times, strict=True))
    for by, taken in zip(orders, ours, strict=True):
        print(
            f"{database}, top 20 by {by}: {taken * 1000:.1f} ms, Count {count * 1000:.1f} ms, "
            f"Sum {total * 1000:.1f} ms, {min(count, total) / taken:.1f} times as fast as the faster",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=["sqlite", "postgres"], default="sqlite")
    parser.add_argument("--objects", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=9)
    parser.add_argument("--votes", action="store_true", help="the orders of a vote topic")
    arguments = parser.parse_args()
    with market(arguments.database) as bindings:
        if arguments.votes:
            compare_votes(arguments.database, arguments.objects, arguments.repeats)
            return
        for keys, binding in bindings.items():
            fill(binding, arguments.objects, 3 * arguments.objects)
            binding.sync()
            analyse()
            objects = binding.subject_model.objects.all()
            for name, shown, page in (
                ("top 20", objects, slice(20)),
                ("page 10", objects, slice(180, 200)),
                ("top 20 of a tenth", objects.filter(shelf__lt=arguments.objects // 1000), slice(20)),
                ("top 20 of a shelf", objects.filter(shelf=0), slice(20)),
            ):
                ours, subquery = compare(binding, shown, page, arguments.repeats)
                print(
                    f"{arguments.database}, {keys} keys, {name}: {ours * 1000:.1f} ms, "
                    f"subquery {subquery * 1000:.1f} ms, {subquery / ours:.1f} times as fast",
                    flush=True,
                )


if __name__ == "__main__":
    main()
