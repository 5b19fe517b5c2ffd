"""Compares methods on a topic's own history. Each sees the same facts, and none from the future."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import stdtrit

from tribe_trust.common.columns import Floats, Ints, Table
from tribe_trust.core import attacks
from tribe_trust.core.adaptive import Adaptive
from tribe_trust.core.evaluation import baselines
from tribe_trust.core.evaluation.baselines import Estimator, estimator_of
from tribe_trust.core.evaluation.replay import Replay, Round
from tribe_trust.core.facts import Roster
from tribe_trust.core.kinds import Kind, kind_of
from tribe_trust.core.kinds.choice import TIE
from tribe_trust.core.methods import Method
from tribe_trust.core.paper.tribe import Tribe
from tribe_trust.core.tables.encoding import encode
from tribe_trust.exceptions import InvalidInput

DEFAULT = "adaptive"
MOST_ROUNDS = 1000
CONFIDENCE = 0.95
# With fewer independent cases than this, the normal approximation behind a margin is not to be trusted.
FEWEST_CASES = 10


class NothingToPredict(InvalidInput):
    """The facts are valid, but too few for a backtest."""


@dataclass(frozen=True, kw_only=True)
class Score:
    """`error` decides and `second` informs. `lead` is how far `error` is below the default's.

    `margin` is half the width of the confidence interval around `lead`.
    """

    method: str
    error: float
    second: float
    lead: float
    margin: float


@dataclass(frozen=True, kw_only=True)
class Trial:
    """How well each method foresaw `task`, such as "verdicts" or "later ratings". The best comes first."""

    task: str
    measures: tuple[str, str]
    cases: int
    scores: list[Score]
    default: str = DEFAULT

    def finding(self) -> str:
        """Says whether the default won, and whether that could be chance."""
        others = [score for score in self.scores if score.method != self.default]
        if winners := [score.method for score in others if score.lead > score.margin]:
            return f"The default, {self.default}, LOSES to {', '.join(winners)}."
        if ahead := [score.method for score in others if score.lead > TIE]:
            return f"The default, {self.default}, is behind {', '.join(ahead)}, but that could be chance."
        if close := [score.method for score in others if -score.lead <= score.margin + TIE]:
            rivals = ", ".join(close)
            return f"Nothing beats the default, {self.default}, but it is not clearly better than {rivals}."
        return f"The default, {self.default}, beats every other method."


def backtest(
    opinions: Table,
    verdicts: Table | None = None,
    method: Method | None = None,
    scale: Sequence[float] | None = None,
    *,
    kind: str | None = None,
    answers: Sequence[str] | None = None,
    banned: Collection[str] = (),
    authors: Table | None = None,
    attack: str | None = None,
    rounds: int = 10,
    verdict_share: float = 1.0,
    seed: int = 0,
    progress: Callable[[int], object] = lambda rounds: None,
) -> list[Trial]:
    """Takes the facts as `fuse` does. `method` is the topic's own, whose settings are then used.

    `attack` adds a campaign from `attacks.ATTACKS`. Methods learn from `verdict_share` of the past verdicts.
    """
    check_rounds(rounds, seed)
    if not 0 <= verdict_share <= 1:
        raise InvalidInput("the verdict share must be from 0 to 1", "verdict_share")
    declared = kind_of(kind, answers, scale)
    facts = encode(opinions, verdicts, declared, banned=banned, authors=authors)
    members = set(facts.sources)
    said = facts.history.stated()
    if kind == "vote" and len(said) and not said.expectations(2)[:, 1].any():
        raise NothingToPredict("there is nothing to predict: every vote is a like", "answer")
    if attack is not None:
        known = facts.kind.answers or None
        opinions = _joined(
            opinions, attacks.attack(opinions, attack, verdicts, scale, seed, answers=known, kind=kind)
        )
        facts = encode(opinions, verdicts, declared, banned=banned, authors=authors)
    ruled, rules = facts.verdicts.latest().stated(), facts.kind
    replay = Replay(
        roster=replace(Roster.of_strangers(len(facts.sources)), anonymous=facts.roster.anonymous),
        propositions=len(facts.propositions),
        # Only our methods know of bans, so those opinions are taken from all.
        history=facts.history[~facts.roster.banned[facts.history.source]],
        verdicts=ruled,
        authors=facts.authors,
        shown=np.random.default_rng([seed, 1]).random(len(ruled)) < verdict_share,
        rounds=rounds,
        seed=seed,
    )
    # A verdict with as much for as against names no right answer.
    tasks = {"verdicts": replay.next_verdicts(np.not_equal(rules.said(ruled), None))}  # type: ignore[call-overload]
    needed = "verdicts on two or more propositions that had opinions at the time"
    if not rules.factual:
        genuine = np.array([key in members for key in facts.sources], bool)
        tasks[f"later {rules.name}s"] = replay.next_opinions(genuine)
        needed = "propositions that got more than one opinion"
    estimators = _estimators(method, rules)
    trials = [_trial(task, each, rules, estimators, progress) for task, each in tasks.items()]
    if not any(trials):
        raise NothingToPredict(f"there is nothing to predict: a backtest needs {needed}", "verdicts")
    return [trial for trial in trials if trial]


def check_rounds(rounds: int, seed: int) -> None:
    if not 1 <= rounds <= MOST_ROUNDS:
        raise InvalidInput(f"rounds must be from 1 to {MOST_ROUNDS}", "rounds")
    if seed < 0:
        raise InvalidInput("seed must not be negative", "seed")


def _joined(one: Table, two: Table) -> dict[str, list[Any]]:
    def cells(table: Table, column: str) -> list[Any]:
        return list(table[column]) if column in table else [None] * len(table["source"])

    return {column: cells(one, column) + cells(two, column) for column in {*one, *two}}


def _estimators(own: Method | None, kind: Kind) -> dict[str, Estimator]:
    ours: dict[str, Method] = {DEFAULT: Adaptive(), "tribe": Tribe()}
    return {
        **{
            name: estimator_of(own if own and type(own) is type(each) else each)
            for name, each in ours.items()
            if name in kind.methods
        },
        **{name: baselines.BASELINES[name] for name in kind.baselines},
    }


def _trial(
    task: str,
    rounds: Iterable[Round],
    kind: Kind,
    estimators: dict[str, Estimator],
    progress: Callable[[int], object],
) -> Trial | None:
    parts: dict[str, list[Floats]] = {name: [] for name in estimators}
    about = []
    for each in rounds:
        about.append(each.targets.proposition)
        actual = each.targets.expectations(kind.width)
        for name, estimate in estimators.items():
            predicted = estimate(kind, each.past, each.asked)[about[-1]]
            parts[name].append(kind.losses(predicted, actual))
        progress(1)
    if not about:
        return None
    losses, proposition = {name: np.hstack(part) for name, part in parts.items()}, np.concatenate(about)
    errors = {name: float(loss[0].mean()) ** (1 if kind.factual else 0.5) for name, loss in losses.items()}
    scores = []
    for name, loss in losses.items():
        margin = _margin(losses[DEFAULT][0] - loss[0], proposition)
        if not kind.factual:
            margin /= max(errors[DEFAULT] + errors[name], TIE)  # a − b = (a² − b²) / (a + b)
        lead = errors[DEFAULT] - errors[name]
        scores.append(
            Score(method=name, error=errors[name], second=float(loss[1].mean()), lead=lead, margin=margin)
        )
    return Trial(
        task=task,
        measures=kind.measures,
        cases=len(proposition),
        scores=sorted(scores, key=lambda score: score.error),
    )


def _margin(differences: Floats, proposition: Ints) -> float:
    """Of a mean of paired differences. Cases about one proposition are not taken as independent."""
    cluster = np.unique(proposition, return_inverse=True)[1]
    sums = np.bincount(cluster, differences - differences.mean())
    if len(sums) < FEWEST_CASES:
        return np.inf
    spread = np.sqrt((sums**2).sum() * len(sums) / (len(sums) - 1)) / len(differences)
    return float(stdtrit(len(sums) - 1, (1 + CONFIDENCE) / 2) * spread)
