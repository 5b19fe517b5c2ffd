"""A bounded load of votes and reads through gunicorn, with PostgreSQL, Redis and a Celery worker.

python -m benchmarks.load [--seconds 30] [--clients 8] [--opinions 200000]
"""

import argparse
import json
import random
import subprocess
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import numpy as np

from benchmarks.harness import filled_topic, gunicorn, site
from config import servers
from config.stack import CELERY

SETTINGS = "TRIBE_TRUST |= {'RATES': {'write': None}, 'MIN_VOTERS': 0}"
VOTE_SHARE, WATCHED_SHARE = 0.3, 0.1
CSRF = "a" * 32


class Member:
    def __init__(self, port: int, session: str) -> None:
        self.port = port
        self.headers = {
            "Cookie": f"sessionid={session}; csrftoken={CSRF}",
            "X-CSRFToken": CSRF,
            "Content-Type": "application/json",
        }
        self.times: dict[str, list[float]] = defaultdict(list)
        self.statuses: Counter[int] = Counter()

    def call(self, kind: str, method: str, path: str, body: dict | None = None) -> dict:
        start, connection = time.perf_counter(), HTTPConnection("127.0.0.1", self.port, timeout=30)
        connection.request(method, f"/api/trust/v1/topics/t/{path}/", body and json.dumps(body), self.headers)
        response = connection.getresponse()
        reply = response.read()
        connection.close()
        self.times[kind].append(time.perf_counter() - start)
        self.statuses[response.status] += 1
        return json.loads(reply) if response.status < 300 else {}

    def browse(self, propositions: list[str], until: float) -> None:
        while time.monotonic() < until:
            key = propositions[int(len(propositions) * random.random() ** 2)]
            if random.random() > VOTE_SHARE:
                self.call("read", "GET", f"results/{key}")
                continue
            self.call("vote", "PUT", f"my-opinions/{key}", {"answer": random.choice(["yes", "no"])})
            if random.random() < WATCHED_SHARE:
                voted = time.perf_counter()
                while (
                    self.call("read", "GET", f"results/{key}").get("stale") and time.monotonic() < until + 30
                ):
                    time.sleep(0.02)
                self.times["delay until fresh"].append(time.perf_counter() - voted)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("--seconds", 30), ("--clients", 8), ("--opinions", 200_000)):
        parser.add_argument(name, type=int, default=default)
    options = parser.parse_args()
    with site(celery=True, settings=SETTINGS):
        from django.contrib.auth.models import User
        from django.test import Client

        from tribe_trust import queries, services

        propositions = sorted(set(filled_topic("t", options.opinions)[0]["proposition"]))
        services.revise()
        sessions = []
        for number in range(options.clients):
            client = Client()
            client.force_login(User.objects.create(username=f"m{number}"))
            sessions.append(client.cookies["sessionid"].value)
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with (
            gunicorn(workers=2) as (port, _),
            servers.running([*CELERY, "worker", "--concurrency=1"], **quiet),
        ):
            members = [Member(port, session) for session in sessions]
            # The first pass warms the processes up.
            for seconds in (5, options.seconds):
                for member in members:
                    member.times.clear()
                start = time.monotonic()
                with ThreadPoolExecutor(len(members)) as pool:
                    for job in [pool.submit(each.browse, propositions, start + seconds) for each in members]:
                        job.result()
            took = time.monotonic() - start
        for kind in ("read", "vote", "delay until fresh"):
            times = np.concatenate([member.times[kind] for member in members]) * 1000
            rate = "" if kind.startswith("delay") else f"{len(times) / took:.0f} a second, "
            print(f"{kind}: {rate}p50 {np.median(times):.0f} ms, p99 {np.percentile(times, 99):.0f} ms")
        errors = sum(
            count for member in members for status, count in member.statuses.items() if status >= 300
        )
        print(f"errors: {errors}; failing jobs: {queries.health()['failing']}")


if __name__ == "__main__":
    main()
