"""Times one Celery worker against two, on a backlog of stale propositions and on the refits of two topics.

python -m benchmarks.workers [--opinions 1000000]
"""

import argparse
import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.harness import analyse, filled_topic, site
from config import servers
from config.stack import CELERY


def busy_and_all_ticks() -> tuple[int, int]:
    ticks = [int(each) for each in Path("/proc/stat").read_text().split()[1:9]]
    return sum(ticks) - ticks[3] - ticks[4], sum(ticks)


def peak_megabytes(worker: subprocess.Popen) -> float:
    children = Path(f"/proc/{worker.pid}/task/{worker.pid}/children").read_text().split()
    peaks = [Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0] for pid in children]
    return max(map(int, peaks)) / 1024


def drain(workers: int, make_work: Callable[[], None]) -> tuple[float, str]:
    from tribe_trust import services
    from tribe_trust.models import Mark

    def finish() -> None:
        servers.wait_until(lambda: not Mark.objects.exists(), "the workers", 3600)

    with servers.running(
        [*CELERY, "worker", f"--concurrency={workers}"], stderr=subprocess.DEVNULL
    ) as worker:
        # Small refits make each worker process load its imports before the clock starts.
        for _ in range(5):
            for number in range(8):
                services.cast(f"warm{number}", f"w{time.time()}", "p", "yes")
            finish()
        analyse()
        make_work()
        start, before = time.perf_counter(), busy_and_all_ticks()
        finish()
        took, after = time.perf_counter() - start, busy_and_all_ticks()
        busy = (after[0] - before[0]) / (after[1] - before[1])
        return (
            took,
            f"{took:.1f} s, {busy:.0%} of {os.cpu_count()} cores, {peak_megabytes(worker):.0f} MB a process",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--opinions", type=int, default=1_000_000)
    options = parser.parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    settings = "TRIBE_TRUST |= {'REFIT_SECONDS': 86400}"
    with site(celery=True, settings=settings):
        from django.db import connection

        from tribe_trust import services
        from tribe_trust.common import jobs
        from tribe_trust.common.db.transactions import write
        from tribe_trust.jobs import PROPOSITION
        from tribe_trust.models import Proposition

        for name in "tu":
            filled_topic(name, options.opinions // 2, seed=0)
        for number in range(8):
            services.create_topic(f"warm{number}", answers=["yes", "no"])
        services.revise()
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT sum(pg_total_relation_size(oid)) FROM pg_class "
                "WHERE relkind = 'r' AND relname ~ '^tribe'"
            )
            print(f"on disk: {cursor.fetchone()[0] / options.opinions:.0f} bytes an opinion")
        stale = list(Proposition.objects.filter(topic__name="t").values_list("id", flat=True))

        def backlog() -> None:
            with write():
                # Few enough that no refit falls due.
                jobs.mark(PROPOSITION, stale[: len(stale) * 2 // 5])

        for name, make_work in (("backlog", backlog), ("refits", services.request_refit)):
            (one, first), (two, second) = drain(1, make_work), drain(2, make_work)
            print(f"{name}: one worker {first}; two {second}; {one / two:.2f} times as fast")


if __name__ == "__main__":
    main()
