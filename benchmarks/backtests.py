"""What `trust_backtest` finds on public data: python -m benchmarks.backtests DATA

Every true answer of a crowd set is a verdict. A difference within the 95% margin is "level".
"""

from benchmarks.communities import Data
from benchmarks.crowds import crowds
from benchmarks.tables import print_head, print_row
from tribe_trust.core.backtest import DEFAULT, backtest


def report(name: str, *tables: dict, **options) -> None:
    scores = backtest(*tables, **options)[-1].scores
    ours, best = (next(each for each in scores if (each.method == DEFAULT) == own) for own in (True, False))
    outcome = "level" if abs(best.lead) <= best.margin else "loses" if best.lead > 0 else "wins"
    print_row(name, ours.error, f"{best.method} {best.error:.3f}", outcome)


if __name__ == "__main__":
    data = Data(__doc__)
    print_head("Set", "Default's error", "Best other method", "Outcome")
    for crowd in crowds(data.folder / "votes"):
        report(crowd.name, crowd.opinions, crowd.truth)
    for name, site in (("MovieLens", data.films), ("Bitcoin OTC", data.traders)):
        ratings = {"source": site.source, "proposition": site.item, "answer": site.answer, "time": site.time}
        report(f"{name}, RMS error on later ratings", ratings, scale=site.scale)
        report("The same, `--attack sleeper`", ratings, scale=site.scale, attack="sleeper")
