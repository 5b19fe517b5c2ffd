"""What a refit costs the host's web worker: its pages' p99, its memory, a fork and its exit.

python -m benchmarks.host [--opinions 2000000] [--database sqlite|postgres] [--wal]
"""

import argparse
import http.client
import os
import random
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from django.db import transaction
from django.db.models import Sum
from django.http import HttpRequest, HttpResponse
from django.urls import path

from benchmarks.harness import filled_topic, gunicorn, site
from benchmarks.timing import seconds
from config import servers

USERS = 500
PAUSE_SECONDS = 0.01
# One request in this many reads a row and then writes it.
WRITES = 20
SETTINGS = "ROOT_URLCONF = 'benchmarks.host'\nDATABASES['default']['ATOMIC_REQUESTS'] = True"


def page(request: HttpRequest) -> HttpResponse:
    from django.contrib.auth.models import User

    users = [User.objects.get(username=f"u{random.randrange(USERS)}") for _ in range(10)]
    if "write" in request.GET:
        users[0].save(update_fields=["email"])
    return HttpResponse(", ".join(map(str, users)))


def fork(request: HttpRequest) -> HttpResponse:
    def once() -> None:
        if not (child := os.fork()):
            os._exit(0)
        os.waitpid(child, 0)

    with transaction.atomic():
        return HttpResponse(str(seconds(once)))


def memory(request: HttpRequest) -> HttpResponse:
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return HttpResponse(str(pages * os.sysconf("SC_PAGE_SIZE") / 1e6))


urlpatterns = [path("", page), path("fork", fork), path("memory", memory)]


class Web:
    def __init__(self, port: int, process: "subprocess.Popen[bytes]") -> None:
        self.port, self.process, self.failed = port, process, 0

    def get(self, address: str) -> bytes:
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        connection.request("GET", address)
        reply = connection.getresponse()
        self.failed += reply.status != 200
        return reply.read()

    def times(self, going: Callable[[], bool]) -> list[float]:
        """Milliseconds for each page that only reads."""
        taken = []
        while going():
            self.get("/?write")
            for _ in range(WRITES - 1):
                taken.append(1000 * seconds(lambda: self.get("/")))
                time.sleep(PAUSE_SECONDS)
        return taken

    def stop(self) -> float:
        """Seconds until the worker has gone. Gunicorn's own process looks only ten times a second."""
        pid = self.process.pid
        worker = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()[0]
        began = time.perf_counter()
        self.process.terminate()
        try:
            while Path(f"/proc/{worker}/stat").read_text().rpartition(")")[2].split()[0] != "Z":
                time.sleep(0.002)
        except OSError:
            pass
        return time.perf_counter() - began


@contextmanager
def web() -> Iterator[Web]:
    with gunicorn() as (port, process):
        server = Web(port, process)
        server.times(lasting(2))
        yield server


def lasting(length: float) -> Callable[[], bool]:
    until = time.monotonic() + length
    return lambda: time.monotonic() < until


def measure(usual_seconds: float, banned: list[str]) -> None:
    from tribe_trust import queries, services
    from tribe_trust.models import Mark, Opinion

    def start_refit(server: Web) -> None:
        services.request_refit("t")
        server.times(lambda: not Mark.objects.filter(started=True).exists())

    def results_written() -> int:
        return queries.results("t").aggregate(writes=Sum("revision"))["writes"]

    with web() as idle:
        idle_exit = idle.stop()
    with web() as server:
        before, usual = float(server.get("/memory")), server.times(lasting(usual_seconds))
        votes = Opinion.objects.filter(source__key__in=banned).count()
        print(f"A ban of voters with {votes:,} votes takes {seconds(lambda: services.ban(*banned)):.2f} s")
        start_refit(server)
        during = server.times(lambda: queries.is_refitting("t"))
        usual += server.times(lasting(usual_seconds))
        for name, percentile in (("median", 50), ("p99", 99)):
            quiet, busy = (np.percentile(each, percentile) for each in (usual, during))
            print(f"Page {name}: {quiet:.1f} ms, and {busy:.1f} ms in a refit, {busy / quiet:.2f} times")
        print(f"The refit took {queries.get_topic('t').fit.seconds:.0f} s, and {len(during):,} pages")
        print(f"Worker: {before:.0f} MB before, {float(server.get('/memory')):.0f} MB after")
        written = results_written()
        start_refit(server)
        forks = []
        for _ in range(20):
            time.sleep(0.1)
            forks.append(float(server.get("/fork")))
        print(f"Longest of {len(forks)} forks inside atomic(): {max(forks):.3f} s")
        print(f"Exit: {server.stop():.2f} s in a refit, {idle_exit:.2f} s with nothing to do")
        print(f"Failed requests: {server.failed}")
    servers.wait_until(lambda: not queries.is_refitting("t"), "the refit to end without its server", 600)
    print(f"That second refit, with nothing new, wrote {results_written() - written} results")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--opinions", type=int, default=2_000_000)
    parser.add_argument("--database", choices=["sqlite", "postgres"], default="postgres")
    parser.add_argument("--wal", action="store_true", help="put SQLite in write-ahead mode")
    parser.add_argument("--seconds", type=float, default=10, help="of usual traffic, before and after")
    options = parser.parse_args()
    with site(options.database, settings=SETTINGS):
        from django.contrib.auth.models import User
        from django.db import connection

        from tribe_trust import services
        from tribe_trust.common import jobs

        if options.wal:
            connection.cursor().execute("PRAGMA journal_mode = WAL")
        User.objects.bulk_create(User(username=f"u{number}") for number in range(USERS))
        # This process only writes. The server does the work.
        with jobs.postponed():
            filled_topic("t", options.opinions, seed=0)
            services.revise()
            measure(options.seconds, [f"ts{number}" for number in range(5)])


if __name__ == "__main__":
    main()
