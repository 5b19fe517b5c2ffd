"""The TRIBE paper's simulation (section IV-C): a society with liars who whitewash."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tribe_trust.common.columns import BLANK, Floats, Ints
from tribe_trust.core.adaptive import Adaptive
from tribe_trust.core.evaluation import baselines
from tribe_trust.core.evaluation.baselines import Estimator, estimator_of
from tribe_trust.core.facts import YES_NO, Claims, Facts, Roster, masses
from tribe_trust.core.kinds import kind_of
from tribe_trust.core.paper.tribe import Tribe
from tribe_trust.exceptions import InvalidInput

SOURCES = 20
STEPS = 50
TRUTH = 0.99
OBSERVATIONS = (3, 10)
HONEST_LEAVING = 0.1
LIAR_SHARES = tuple(tenths / 10 for tenths in range(1, 10))
LIAR_LEAVING = tuple(tenths / 10 for tenths in range(1, 11))
MOST_RUNS = 1000
TOGETHER = 100  # societies in one set of arrays


@dataclass(frozen=True)
class Society:
    """One run. Axes are step and seat. `evidence` has one more seat, the consumer's, then (for, against)."""

    truth: Floats
    source: Ints
    evidence: Ints


def society(liar_share: float, leaving: float, seed: int) -> Society:
    rng = np.random.default_rng([seed, round(liar_share * 1000), round(leaving * 1000)])
    liars = round(liar_share * SOURCES)
    truth = rng.choice([TRUTH, 1 - TRUTH], STEPS)
    seen = rng.integers(*OBSERVATIONS, (STEPS, SOURCES + 1), endpoint=True)
    positive = rng.binomial(seen, truth[:, None])
    evidence = np.stack([positive, seen - positive], axis=2)
    evidence[:, :liars] = evidence[:, :liars, ::-1].copy()
    arrives = rng.random((STEPS, SOURCES)) < np.where(np.arange(SOURCES) < liars, leaving, HONEST_LEAVING)
    arrives[0] = True
    numbers = np.cumsum(arrives).reshape(arrives.shape) - 1
    return Society(truth, np.maximum.accumulate(numbers * arrives), evidence)


def _claims(source: Ints, proposition: Ints, evidence: Ints) -> Claims:
    answer = np.full(source.size, BLANK)
    counts = dict(zip(("positive", "negative"), evidence.reshape(-1, 2).T * 1.0, strict=True))
    mass = masses(answer, counts)
    return Claims(source=source.ravel(), proposition=proposition, answer=answer, mass=mass).latest()


def errors(societies: Sequence[Society], estimators: Mapping[str, Estimator]) -> dict[str, Floats]:
    """Each society's mean absolute error. They run as one topic, but share no source or proposition."""
    count = len(societies)
    truth = np.stack([each.truth for each in societies], axis=1)
    evidence = np.stack([each.evidence for each in societies], axis=1)
    source = np.stack([each.source * count + index for index, each in enumerate(societies)], axis=1)
    propositions = np.arange(truth.size)
    opinions = _claims(source, propositions.repeat(SOURCES), evidence[:, :, :SOURCES])
    verdicts = _claims(0 * propositions, propositions, evidence[:, :, SOURCES])
    kind, totals = kind_of("choice", YES_NO), {name: np.zeros(count) for name in estimators}
    for step in range(STEPS):
        first, after = step * count, (step + 1) * count
        roster = Roster.of_strangers(int(source[: step + 1].max()) + 1)
        past = Facts(
            roster=roster,
            propositions=after,
            opinions=opinions[: after * SOURCES],
            verdicts=verdicts[:first],
            judged=opinions[: first * SOURCES],
        )
        now = opinions[first * SOURCES : after * SOURCES]
        asked = Facts.of(roster, count, replace(now, proposition=now.proposition - first), Claims.empty())
        for name, estimate in estimators.items():
            totals[name] += np.abs(estimate(kind, past, asked)[:, 0] - truth[step])
    return {name: total / STEPS for name, total in totals.items()}


def simulate(
    liar_shares: Sequence[float] = LIAR_SHARES,
    leaving: Sequence[float] = LIAR_LEAVING,
    *,
    runs: int = 10,
    seed: int = 0,
    adaptive: bool = False,
    progress: Callable[[int], object] = lambda societies: None,
) -> dict[str, Floats]:
    """Each method's mean absolute error, by share of liars and by their probability of leaving."""
    for name, values in (("liars", liar_shares), ("leaving", leaving)):
        if not len(values) or not all(0 <= value <= 1 for value in values):
            raise InvalidInput(f"{name} must be one or more numbers from 0 to 1", name)
    if uneven := [share for share in liar_shares if abs(share * SOURCES - round(share * SOURCES)) > 1e-9]:
        raise InvalidInput(f"liars: {uneven[0]:g} of {SOURCES} sources is not a whole number", "liars")
    if not 1 <= runs <= MOST_RUNS:
        raise InvalidInput(f"runs must be from 1 to {MOST_RUNS}", "runs")
    if seed < 0:
        raise InvalidInput("seed must not be negative", "seed")
    grid = [(share, chance, seed + run) for share in liar_shares for chance in leaving for run in range(runs)]
    published = baselines.PAPER | {"tribe": estimator_of(Tribe())}
    found: dict[str, list[float]] = {}
    for start in range(0, len(grid), TOGETHER):
        societies = [society(*cell) for cell in grid[start : start + TOGETHER]]
        for name, values_of in errors(societies, published).items():
            found.setdefault(name, []).extend(values_of)
        for each in societies:
            # It learns what a topic's newcomers are worth, so it must not see two societies at once.
            if adaptive:
                found.setdefault("adaptive", []).extend(errors([each], {"": estimator_of(Adaptive())})[""])
            progress(1)
    return {
        name: np.reshape(each, (len(liar_shares), len(leaving), runs)).mean(2) for name, each in found.items()
    }
