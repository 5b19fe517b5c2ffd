"""The top 20 of 100,000 host objects by trusted score, against a correlated subquery."""

import argparse
import statistics
import time
from collections.abc import Callable
from typing import Any

from django.db import connection
from django.db.models import F, OuterRef, Subquery, TextField, Value
from django.db.models.functions import Cast, Concat, Substr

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
    start = clock()
    work()
    return clock() - start


def compare(binding: Any, objects: Any, page: slice, repeats: int) -> tuple[float, float]:
    """Median seconds of each, taken in turns. Ours includes building the queryset."""
    theirs = by_subquery(binding, objects)
    ways: list[Callable[[], list[Any]]] = [
        lambda: list(binding.annotate(objects).order_by("-trust_low")[page]),
        lambda: list(theirs.all()[page]),
    ]
    first, second = ([each.trust_low for each in way()] for way in ways)
    assert first == second, "The two disagree"
    times = [[seconds(way) for way in ways] for _ in range(repeats)]
    ours, subquery = map(statistics.median, zip(*times, strict=True))
    return ours, subquery


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=["sqlite", "postgres"], default="sqlite")
    parser.add_argument("--objects", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=9)
    arguments = parser.parse_args()
    with market(arguments.database) as bindings:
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
