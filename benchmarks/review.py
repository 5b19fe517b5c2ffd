"""How many verdicts the review queue saves: `python -m benchmarks.review [FOLDER]`.

FOLDER holds one folder per set of real votes, each with opinions.csv and truth.csv. A moderator who
is always right settles 2% of the propositions between refits. The error is over all propositions, so a
verdict helps both by correcting one and by what it teaches.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.crowds import crowds
from tribe_trust.core import Adaptive, Tribe
from tribe_trust.core.attacks import attack
from tribe_trust.core.kinds import kind_of
from tribe_trust.core.methods import Method
from tribe_trust.core.tables.encoding import Encoded, encode

RANDOM_SHARE = 0.2  # as in the admin
STEP, STEPS = 0.02, 15
BUDGETS = (5, 10, 15)  # steps of random review, whose error the queue has to reach
SEEDS = 3
CHOICE, STARS = kind_of("choice"), kind_of("rating", scale=(1, 5))


def error_curve(facts: Encoded, method: Method, random_share: float, seed: int) -> list[float]:
    rng, truth = np.random.default_rng(seed), facts.verdicts.latest()
    facts = replace(facts, history=facts.history.latest())
    model = facts.kind.model(method)
    settled, curve = np.zeros(len(truth), bool), []
    for step in range(1, STEPS + 2):
        known = replace(facts, verdicts=truth[settled]).facts()
        conclusion = model.conclude(known, model.fit(known).state, explain=False)
        chances = conclusion.distribution[truth.proposition]
        if not facts.kind.factual:
            wrong = np.abs(chances[:, 0] - truth.mass[:, 0])
        else:
            wrong = (chances + 1e-9 * rng.random(chances.shape)).argmax(1) != truth.answer
        curve.append(np.mean(wrong * ~settled))
        count = round(step * STEP * len(truth)) - settled.sum()
        drawn = rng.binomial(count, random_share)
        voters = np.bincount(known.opinions.proposition, minlength=known.propositions)
        worth = facts.kind.priority(known, conclusion, voters)[truth.proposition]
        settled[np.lexsort((rng.random(len(truth)), -worth, settled))[: count - drawn]] = True
        settled[rng.choice(np.flatnonzero(~settled), drawn, replace=False)] = True
    return curve


def mean_curve(facts: Encoded, method: Method, random_share: float) -> np.ndarray:
    return np.mean([error_curve(facts, method, random_share, seed) for seed in range(SEEDS)], 0)


def share_needed(queue: np.ndarray, random: np.ndarray) -> float:
    """The queue's verdicts per random one, for an error that it reaches and then stays under.

    Random review is credited with at least its corrections, even where the method learns amiss from them.
    """
    random = np.minimum.accumulate(np.minimum(random, random[0] * (1 - STEP * np.arange(STEPS + 1))))
    ceiling = np.maximum.accumulate(queue[::-1])
    return float(np.mean([np.interp(random[at], ceiling, np.arange(STEPS, -1, -1)) / at for at in BUDGETS]))


def simulated() -> Iterator[tuple[str, Encoded]]:
    rng = np.random.default_rng(0)
    proposition = np.repeat(np.arange(1000), 1 + rng.poisson(rng.gamma(2, 3, 1000)))
    source = (300 * rng.random(len(proposition)) ** 2).astype(int)
    keys, skill = (
        {"source": source.tolist(), "proposition": proposition.tolist()},
        rng.beta(3, 2, 300)[source],
    )
    for answers in (2, 5):
        truth = rng.integers(answers, size=1000)
        said = np.where(
            rng.random(len(source)) < skill, truth[proposition], rng.integers(answers, size=len(source))
        )
        votes, verdicts = keys | {"answer": said.tolist()}, {"proposition": range(1000), "answer": truth}
        yield f"{answers} answers", encode(votes, verdicts, CHOICE)
        for name in ("ring", "brigade", "camouflage") if answers == 2 else ():
            hostile = attack(votes, name, verdicts)
            joined = {column: [*map(str, votes[column]), *hostile[column]] for column in votes}
            yield name, encode(joined, verdicts, CHOICE)
    quality = rng.uniform(1.5, 4.5, 1000)
    stars = rng.normal(quality[proposition], 1.6 - skill).round().clip(1, 5)
    yield "stars", encode(keys | {"answer": stars}, {"proposition": range(1000), "answer": quality}, STARS)


def real(folder: Path) -> Iterator[tuple[str, Encoded]]:
    for crowd in crowds(folder):
        yield crowd.name, encode(crowd.opinions, crowd.truth, CHOICE)


def report(title: str, sets: Iterator[tuple[str, Encoded]]) -> None:
    print(f"\n{title:12}{'error':>8}{'10% random':>12}{'10% queue':>11}{'verdicts needed':>17}{'tribe':>12}")
    shares = []
    for name, facts in sets:
        ours, published = (
            (mean_curve(facts, method, RANDOM_SHARE), mean_curve(facts, method, 1))
            for method in (Adaptive(), Tribe())
        )
        shares.append((share_needed(*ours), share_needed(*published)))
        (queue, random), tenth = ours, BUDGETS[0]
        figures = f"{random[0]:8.3f}{random[tenth]:12.3f}{queue[tenth]:11.3f}"
        print(f"{name:12}{figures}{shares[-1][0]:17.2f}{shares[-1][1]:12.2f}", flush=True)
    print("{:43}{:17.2f}{:12.2f}".format("mean", *np.mean(shares, 0)))


if __name__ == "__main__":
    report("Simulated", simulated())
    if len(sys.argv) > 1:
        report("Real", real(Path(sys.argv[1])))
