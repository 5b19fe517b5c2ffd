import argparse
import cProfile
import pstats
import time
from collections import defaultdict
from importlib import import_module
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from django.db import connection

from benchmarks import harness, interfaces
from benchmarks.interfaces.cases import Case
from benchmarks.timing import seconds

INTERFACES = ("library", "service", "rest", "pages", "admin", "task", "command")
# These are called by a web server, which leaves more to the worker than a script does.
SERVED = ("service", "rest", "pages", "admin")
SETTINGS = """
INSTALLED_APPS += ['benchmarks.market']
TRIBE_TRUST = {'RATES': dict.fromkeys(['write', 'costly', 'backend', 'export'])}
LOGGING['root']['level'] = 'ERROR'
"""
# A case is run this many times, or fewer once its runs have taken this long.
RUNS, ENOUGH_SECONDS = 3, 0.3
# Time may grow by this factor more than the input did before the case is pointed out.
ALLOWED_GROWTH = 1.5
PROFILED_FUNCTIONS = 45


class Run(NamedTuple):
    seconds: float
    queries: int


def run_once(case: Case, options: argparse.Namespace) -> Run:
    work, queries = case(), 0

    def counting(execute, *arguments):
        nonlocal queries
        queries += 1
        return execute(*arguments)

    clock = time.process_time if options.cpu else time.perf_counter
    with connection.execute_wrapper(counting):
        taken = seconds(work, clock)
    return Run(taken, queries)


def best_run(case: Case, size: int, options: argparse.Namespace) -> Run:
    # The very first run may have to import what it needs.
    runs = [run_once(case, options) for _ in range(2 if size == options.sizes[0] else 1)]
    while len(runs) < RUNS and sum(run.seconds for run in runs) < ENOUGH_SECONDS:
        runs.append(run_once(case, options))
    return min(runs)


def print_profile(name: str, case: Case) -> None:
    work, profile = case(), cProfile.Profile(time.thread_time)
    profile.runcall(work)
    print(f"\n{name}")
    pstats.Stats(profile).strip_dirs().sort_stats("cumulative").print_stats(PROFILED_FUNCTIONS)


def measure(size: int, folder: Path, options: argparse.Namespace) -> dict[str, Run]:
    from benchmarks.interfaces.site import Site
    from tribe_trust.common.jobs.embedded import embedded

    site, runs = Site(size, folder), {}
    for interface in options.interface:
        # The worker's thread stays asleep, so that a refit does not slow the next case. Its jobs are tasks.
        with patch.multiple(embedded, wake=lambda: None, serving=interface in SERVED):
            for feature, case in import_module(f"{interfaces.__name__}.{interface}").cases(site).items():
                name = f"{interface}: {feature}"
                if not options.only or any(word in name for word in options.only):
                    runs[name] = best_run(case, size, options)
                    if options.profile and size == options.sizes[-1]:
                        print_profile(name, case)
    return runs


def print_table(runs: dict[str, list[Run]], sizes: list[int]) -> None:
    """Growth, and a change in the number of queries, are between the last two sizes."""
    print(f"\n{'milliseconds':58}" + "".join(f"{size:10,}" for size in sizes) + "  growth  queries")
    for name, row in runs.items():
        before, last = row[-2:][0], row[-1]
        growth = last.seconds / before.seconds
        queries = f"{before.queries} to {last.queries}" if last.queries != before.queries else last.queries
        line = f"{name:58}" + "".join(f"{1000 * run.seconds:10.1f}" for run in row)
        line += f"{growth:8.1f}  {queries}"
        if growth > ALLOWED_GROWTH * sizes[-1] / sizes[-2:][0]:
            line += "  grows faster than its input"
        print(line)
    print(f"{len(runs)} cases")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=interfaces.__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--interface", nargs="+", choices=INTERFACES, default=INTERFACES)
    add("--only", nargs="+", metavar="WORD", help="only the cases that have one of these in their name")
    add("--sizes", nargs="+", type=int, default=[2_000, 20_000, 200_000], help="from 2,000, smallest first")
    add("--database", choices=["sqlite", "postgres"], default="sqlite")
    add("--cpu", action="store_true", help="take this process's CPU time, for SQLite on a busy machine")
    add("--profile", action="store_true", help="print each case's profile at the largest size")
    options = parser.parse_args()
    runs = defaultdict(list)
    with harness.site(options.database, settings=SETTINGS) as folder:
        for size in options.sizes:
            start = time.monotonic()
            for name, run in measure(size, folder, options).items():
                runs[name].append(run)
            print(f"{size:,} opinions: filled and measured in {time.monotonic() - start:.0f} s", flush=True)
    print_table(runs, options.sizes)


if __name__ == "__main__":
    main()
