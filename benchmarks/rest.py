"""Times each trust endpoint on a small topic and a large one, through Django's test client.

python -m benchmarks.rest [--database sqlite] [--propositions 30000]
"""

import argparse
from functools import partial
from itertools import count

from benchmarks import harness
from benchmarks.timing import seconds

SETTINGS = "TRIBE_TRUST = {'WORKER': 'cron', 'RATES': dict.fromkeys(['write', 'costly', 'backend'])}"
VOTES_EACH = 6
TRIES = 7


def fill(topic: str, propositions: int, member: str) -> None:
    """Proposition 0 has as many votes as there are propositions, and the member has voted on one in ten."""
    from tribe_trust import services

    pairs = [
        (f"s{(p * 7 + n * n) % (propositions // 5)}", p)
        for p in range(1, propositions)
        for n in range(VOTES_EACH)
    ]
    pairs += [(f"s{n}", 0) for n in range(propositions)] + [(member, p) for p in range(0, propositions, 10)]
    sources, keys = map(list, zip(*pairs, strict=True))
    answers = ["yes" if (key % 2) ^ (row % 11 == 0) else "no" for row, key in enumerate(keys)]
    settled = list(range(3, propositions, 10))
    services.create_topic(topic, answers=["yes", "no"])
    services.record_opinions(topic, {"source": sources, "proposition": keys, "answer": answers})
    services.record_verdicts(topic, {"proposition": settled, "answer": ["yes"] * len(settled)})
    harness.analyse()
    services.revise(topic)
    harness.analyse()


def published(user: object, topic: str, action: str) -> object:
    from django.contrib.auth.models import Group

    return Group.objects.exclude(name__endswith="9")


def measure(topic: str, member, boss) -> dict[str, float]:
    from django.conf import settings
    from django.test import override_settings

    from tribe_trust.api.v1.explanations import summary

    turn = count()

    def call(client, method: str, path: str, body=lambda: None) -> float:
        times = []
        for _ in range(TRIES):
            url = (
                path if path.startswith("http") else f"/api/trust/v1/{path.replace('T/', f'topics/{topic}/')}"
            )
            send = partial(getattr(client, method), url, body(), content_type="application/json")
            times.append(seconds(lambda send=send: check(send())))
        return min(times)

    def check(response) -> None:
        assert response.status_code < 300, response.content

    def vote() -> dict:
        return {"answer": ("yes", "no")[next(turn) % 2]}

    def batch(size: int) -> dict:
        first = f"{topic}{next(turn)}"
        return {
            "opinions": [
                {"source": f"{first}-{n // 100}", "proposition": n % 100, "answer": "no"} for n in range(size)
            ]
        }

    second_page = member.get(f"/api/trust/v1/topics/{topic}/results/?order=-low&limit=50").json()["next"]
    many = "&".join(f"proposition={n}" for n in range(100))
    orders = ("proposition", "-low", "-opinions")
    reads = {
        member: [
            *("T/results/5/", *(f"T/results/?order={order}" for order in orders)),
            *("T/results/?status=contested", "T/explanations/5/", "T/explanations/0/", "T/my-opinions/"),
            *("T/verdicts/", "me/trust/"),
        ],
        boss: ["T/opinions/", "T/opinions/?source=s1", "T/weights/0/", "T/sources/", "T/groups/", "health/"],
    }
    times = {f"GET {path}": call(client, "get", path) for client, paths in reads.items() for path in paths}
    times["GET T/explanations/0/, just revised"] = call(
        member, "get", "T/explanations/0/", summary.cache_clear
    )
    times["GET 100 named results"] = call(member, "get", f"T/results/?{many}")
    times["GET the next page by -low"] = call(member, "get", second_page)
    with override_settings(TRIBE_TRUST=settings.TRIBE_TRUST | {"ACCESS": f"{__name__}.published"}):
        times["GET by -low, with ACCESS"] = call(member, "get", "T/results/?order=-low")
    return times | {
        "PUT T/my-opinions/0/": call(member, "put", "T/my-opinions/0/", vote),
        "PUT T/verdicts/5/": call(boss, "put", "T/verdicts/5/", vote),
        "POST 100 opinions": call(boss, "post", "T/opinions/", partial(batch, 100)),
        "POST 10,000 opinions": call(boss, "post", "T/opinions/", partial(batch, 10_000)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=["postgres", "sqlite"], default="postgres")
    parser.add_argument("--propositions", type=int, default=30_000)
    options = parser.parse_args()
    with harness.site(options.database, settings=SETTINGS):
        from django.contrib.auth.models import Group, User
        from django.test import Client

        member, boss = Client(), Client()
        member.force_login(user := User.objects.create(username="member"))
        boss.force_login(User.objects.create(username="boss", is_superuser=True))
        Group.objects.bulk_create(Group(name=str(n)) for n in range(options.propositions))
        fill("small", 200, f"user:{user.pk}")
        fill("large", options.propositions, f"user:{user.pk}")
        small, large = (measure(topic, member, boss) for topic in ("small", "large"))
    print(f"| Request | 200 propositions, ms | {options.propositions:,}, ms | Ratio |")
    print("| --- | --- | --- | --- |")
    for name, time in small.items():
        print(f"| {name} | {time * 1000:.1f} | {large[name] * 1000:.1f} | {large[name] / time:.1f} |")


if __name__ == "__main__":
    main()
