"""The time and memory of trust_sync's walk, and what a binding adds to a host's save."""

import argparse
import statistics
import time
from typing import Any

from django.db import connection
from django.test import override_settings
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from benchmarks.harness import analyse
from benchmarks.market.filling import fill, market
from benchmarks.timing import peak_megabytes, seconds


def walk(binding: Any, name: str) -> None:
    from tribe_trust.binding.sync.full_sync import sync

    start, cpu = time.perf_counter(), time.process_time()
    synced = sync(binding.field_map)
    wall, cpu = time.perf_counter() - start, time.process_time() - cpu
    print(f"{name}: {synced.rows:,} rows, {synced.differences:,} written, {wall:.1f} s ({cpu:.1f} s of CPU)")


def saves(binding: Any, name: str, voter: int) -> None:
    objects = binding.subject_model.objects.order_by("?")[:101]
    *rows, counted = (
        binding.model(goods=each, voter=voter, score=3, written=timezone.now()) for each in objects
    )
    for kind in ("new", "unchanged"):
        start = time.process_time()
        wall = statistics.median(seconds(row.save) for row in rows)
        cpu = (time.process_time() - start) / len(rows)
        with CaptureQueriesContext(connection) as statements:
            counted.save()
        times = f"{wall * 1000:.1f} ms ({cpu * 1000:.1f} ms of CPU)"
        print(f"{kind} row, {name}: {times}, {len(statements)} statements", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=["sqlite", "postgres"], default="sqlite")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--memory", action="store_true", help="trace the backfill's memory, which slows it")
    arguments = parser.parse_args()
    with market(arguments.database) as bindings:
        from tribe_trust import services
        from tribe_trust.binding.sync.full_sync import sync

        binding = bindings["integer"]
        fill(binding, arguments.rows // 20, arguments.rows)
        if arguments.memory:
            print(f"backfill: at most {peak_megabytes(lambda: sync(binding.field_map)):.0f} MB allocated")
            return
        walk(binding, "backfill")
        analyse()
        walk(binding, "again")
        print(f"revision: {seconds(lambda: services.revise(binding.topic)):.1f} s")
        saves(binding, "scores revised inline", -1)
        with override_settings(TRIBE_TRUST={"WORKER": "cron"}):
            saves(binding, "scores left to a worker", -2)
        binding.unbind()
        saves(binding, "not bound", -3)


if __name__ == "__main__":
    main()
