"""Times `trust_revise` against the sum of reading the rows, `fuse()` and a bulk write of the results.

python -m benchmarks.revise [--opinions 1000000] [--database sqlite]
"""

import argparse

from django.core.management import call_command
from django.db import transaction
from django.utils import timezone

from benchmarks.harness import analyse, filled_topic, site
from benchmarks.timing import seconds
from tribe_trust.core import fuse


def parts(opinions: dict, verdicts: dict) -> dict[str, float]:
    from tribe_trust.models import Opinion, Proposition, Result, Source, SourceScore, Topic

    topic, fused = Topic.objects.get(), []
    times = {
        "read": seconds(
            lambda: list(Opinion.objects.values_list("source", "proposition", "answer", "timestamp"))
        ),
        "fuse": seconds(lambda: fused.append(fuse(opinions, verdicts))),
    }
    propositions, sources = (dict(model.objects.values_list("key", "id")) for model in (Proposition, Source))

    def rows(table: dict, *names: str) -> list[dict]:
        return [
            dict(zip(names, row, strict=True))
            for row in zip(*(table[n].tolist() for n in names), strict=True)
        ]

    results = rows(
        fused[0].propositions, "proposition", "answer", "probability", "uncertainty", "status", "opinions"
    )
    scores = rows(fused[0].sources, "source", "trust", "uncertainty", "opinions", "hits", "misses")

    @transaction.atomic
    def write() -> None:
        now = timezone.now()
        Result.objects.bulk_create(
            (
                Result(
                    proposition_id=propositions[key := row.pop("proposition")],
                    answer=row.pop("answer") or "",
                    topic=topic,
                    key=key,
                    revised_at=now,
                    **row,
                )
                for row in results
            ),
            batch_size=5000,
        )
        SourceScore.objects.bulk_create(
            (
                SourceScore(source_id=sources[row.pop("source")], topic=topic, charted_trust=0, **row)
                for row in scores
            ),
            batch_size=5000,
        )

    times["write"] = seconds(write)
    Result.objects.all().delete()
    SourceScore.objects.all().delete()
    analyse()
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--opinions", type=int, default=1_000_000)
    parser.add_argument("--database", choices=["postgres", "sqlite"], default="postgres")
    options = parser.parse_args()
    with site(options.database):
        times = parts(*filled_topic("t", options.opinions))
        print(", ".join(f"{name} {value:.2f} s" for name, value in times.items()))
        for run in ("first", "repeated"):
            ours = seconds(lambda: call_command("trust_revise", verbosity=0))
            print(
                f"trust_revise, {run}: {ours:.2f} s, {ours / sum(times.values()):.2f} of the sum (target 2)"
            )


if __name__ == "__main__":
    main()
