"""Times a vote on PostgreSQL with Celery against django-star-ratings' `rate()`, commits included.

python -m benchmarks.vote [--votes 300]
"""

import argparse
import statistics

from benchmarks.harness import analyse, seconds, site

CROWDS = (10, 100_000)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--votes", type=int, default=300)
    count = parser.parse_args().votes
    with site(celery=True, settings="INSTALLED_APPS += ['star_ratings']"):
        from django.contrib.auth.models import Group, User
        from star_ratings.models import Rating

        from tribe_trust import services

        users = User.objects.bulk_create(User(username=f"u{n}") for n in range(count + 10))
        items = Group.objects.bulk_create(Group(name=f"i{n}") for n in range(count))
        small, large = CROWDS
        rows = [(f"s{n}", f"small{item}") for item in range(count) for n in range(small)]
        rows += [(f"s{n}", "large") for n in range(large)]
        source, proposition = zip(*rows, strict=True)
        services.create_topic("stars", scale=(1, 5))
        services.record_opinions(
            "stars", {"source": source, "proposition": proposition, "answer": [4] * len(rows)}
        )
        for item in items:
            for user in users[:small]:
                Rating.objects.rate(item, 4, user)
        analyse()

        # Each voter is new to us, which is our slowest case. Turns alternate, so noise hits all alike.
        cases = {
            "rate(), 10 ratings": lambda n: Rating.objects.rate(items[n], 3, users[small + n]),
            "cast(), 10 opinions": lambda n: services.cast("stars", f"a{n}", f"small{n}", 3),
            "cast(), 100,000 opinions": lambda n: services.cast("stars", f"b{n}", "large", 3),
        }
        turns = [[seconds(lambda case=case, n=n: case(n)) for case in cases.values()] for n in range(count)]
        peer, few, many = means = [statistics.mean(times[1:]) for times in zip(*turns, strict=True)]
        for name, mean in zip(cases, means, strict=True):
            print(f"{name}: {mean * 1000:.2f} ms")
        print(f"cast / rate: {few / peer:.2f} (target 1); 100,000 / 10: {many / few:.2f} (target 1.5)")


if __name__ == "__main__":
    main()
