"""How often a host's `update_or_create` fails under four gunicorn workers, beside votes or plain inserts.

Every request is a POST, as one that writes should be.

python -m benchmarks.neighbour [--seconds 10] [--database sqlite|postgres]
"""

import argparse
import random
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from urllib.error import HTTPError
from urllib.request import urlopen

import numpy as np
from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.views.decorators.csrf import csrf_exempt

from benchmarks.harness import filled_topic, gunicorn, site

# Each kind of request is sent by two clients, which pause for about this long.
PAUSE_SECONDS = 0.05


@csrf_exempt
def view(request: HttpRequest, action: str) -> HttpResponse:
    from django.contrib.auth.models import Group, User

    from tribe_trust import services

    if action == "host":
        User.objects.update_or_create(
            username=f"u{random.randrange(50)}", defaults={"email": uuid.uuid4().hex}
        )
    elif action == "insert":
        Group.objects.create(name=uuid.uuid4().hex)
    elif random.random() < 0.02:
        services.settle("t", f"p{random.randrange(1000)}", "yes")
    else:
        services.cast("t", uuid.uuid4().hex, f"p{random.randrange(1000)}", "yes")
    return HttpResponse()


urlpatterns = [path("<action>/", view)]


def client(address: str, seconds: float) -> list[tuple[float, bool]]:
    replies, until = [], time.monotonic() + seconds
    while (began := time.monotonic()) < until:
        try:
            urlopen(address, data=b"").close()
            replies.append((time.monotonic() - began, False))
        except HTTPError:
            replies.append((time.monotonic() - began, True))
        time.sleep(random.expovariate(1 / PAUSE_SECONDS))
    return replies


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=10)
    parser.add_argument("--database", choices=["sqlite", "postgres"], default="sqlite")
    options = parser.parse_args()
    with site(options.database, settings="ROOT_URLCONF = 'benchmarks.neighbour'"):
        from tribe_trust import services

        filled_topic("t", 20_000)
        services.revise()
        with gunicorn(workers=4) as (port, _):
            for turn, action in enumerate(("vote", "insert", "vote")):
                addresses = [f"http://127.0.0.1:{port}/{each}/" for each in ("host", "host", action, action)]
                with ThreadPoolExecutor(4) as pool:
                    replies = list(pool.map(client, addresses, [options.seconds] * 4))
                if turn == 0:  # It only warms the processes up.
                    continue
                host, other = np.array(replies[0] + replies[1]), np.array(replies[2] + replies[3])
                median, high = 1000 * np.percentile(host[:, 0], [50, 99])
                print(
                    f"beside {len(other)} {action}s, of which {other[:, 1].sum():.0f} failed: "
                    f"{host[:, 1].sum():.0f} of {len(host)} failed, median {median:.0f} ms, p99 {high:.0f} ms"
                )


if __name__ == "__main__":
    main()
