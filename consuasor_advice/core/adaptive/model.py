"""A fitted model, and its scores.

    trust = compliance · honour · causality + (1 − compliance · honour) · otherwise

`otherwise` is the success of advice that is not carried out as given. Each of the four is σ of a sum of
effects, one for each of everyone, the goal and the person with each trait of the advice, and of slopes
times covariates. docs/methods/consuasor.md explains them.
"""

import io
import json
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv, expit

from consuasor_advice.core.adaptive import features as f
from consuasor_advice.core.adaptive.goal_outcomes import GoalOutcomes
from consuasor_advice.core.adaptive.parameters import CENTRES, FACTORS, OTHERWISE, Parameters
from consuasor_advice.core.adaptive.plan_outcomes import PlanOutcomes
from consuasor_advice.core.adaptive.priors import PriorScale
from consuasor_advice.core.adaptive.values import Values
from consuasor_advice.core.arrays import found_at, squared, totals
from consuasor_advice.core.experiences import Offers
from consuasor_advice.core.scores import Scores, scores_of
from consuasor_advice.core.silence import Silence
from consuasor_advice.core.vocabulary import Vocabulary
from tribe_trust.common.columns import Floats, Ints

# A row for each column of the regressions, sorted by key. `mean` and `variance` are those of its effect on
# each factor. `rows` counts its experiences that had a prior, and `priors` adds up their normal scores.
Effects = NDArray[np.void]
EFFECT = np.dtype(
    [("key", "<u8"), ("mean", "<f4", 4), ("variance", "<f2", 4), ("priors", "<f4"), ("rows", "<f4")]
)
NO_EFFECTS = np.zeros(0, EFFECT)

# Standard deviations added to trust, so that advice about which little is known gets tried.
OPTIMISM = 0.25
# A usual prior is pooled with this many average ones.
PRIOR_POOLING = 2
# The quantiles that are given as `low` and `high`.
INTERVAL = (0.05, 0.95)
# Marks an array in a stored model's JSON. It cannot clash with a key, since no key holds a NUL.
ARRAY = "\0array"


class Earlier(NamedTuple):
    """For a `row` and the `key` of one of its columns, the `total` prior of so many earlier `rows`."""

    row: Ints
    key: f.Keys
    total: Floats
    rows: Floats


@dataclass(frozen=True, kw_only=True)
class Model:
    """What everyone has in common. A person's own effects are kept apart, and passed to `score`.

    `by_goal` is off if there is only one goal, and `by_adviser` if there is only one adviser, since their
    effects would repeat everyone's. `changes` says when each adviser's success last changed. `carried_out`
    and `not_followed` hold the outcomes behind the factors `causality` and `otherwise`.
    """

    shared: Effects
    parameters: Parameters
    scale: PriorScale
    outcomes: PlanOutcomes
    carried_out: GoalOutcomes
    not_followed: GoalOutcomes
    silences: list[Silence]
    changes: dict[str, float]
    values: Values
    by_goal: bool
    by_adviser: bool
    succeeds_otherwise: bool

    def score(self, offers: Offers, personal: Effects, actions: Vocabulary, goals: Vocabulary) -> Scores:
        design = self.design(offers, actions)
        effects, slopes = self.effects(design.keys, personal), self.effects(f.SLOPE_KEYS, NO_EFFECTS)
        row, column = design.entries(f.AVERAGED)
        earlier = Earlier(row, design.keys[column], effects["priors"][column], effects["rows"][column])
        covariates = self.covariates(offers, earlier, goals)
        odds = design.matrix @ effects["mean"] + covariates @ slopes["mean"]
        odds_variance = squared(design.matrix) @ effects["variance"].astype(float)
        odds_variance += covariates**2 @ slopes["variance"]
        factors = self._factors(odds)
        trust, variance = _trust(factors), _trust_variance(factors, odds_variance)
        # A kind of prior that no experience has yet is relied on for the order, and left out of trust.
        untested = self.scale.or_else(PriorScale.of(offers)).covariates(offers) - covariates[:, :2]
        priority = _trust(self._factors(odds + untested @ slopes["mean"][:2]))
        has_learned = len(self.shared) > len(f.SLOPES)
        if has_learned:
            priority += OPTIMISM * np.sqrt(variance)
        return scores_of(trust, (factors[0], factors[1], factors[2]), interval(trust, variance), priority)

    def design(self, offers: Offers, actions: Vocabulary) -> f.Design:
        sides = [f.EVERYONE, f.PERSON]
        if self.by_goal:
            sides.append(f.GOAL)
        design = f.crossed(offers, actions, sides, advisers=self.by_adviser)
        return f.with_periods(design, offers, actions, self.changes) if self.changes else design

    def effects(self, keys: f.Keys, personal: Effects) -> Effects:
        """A row for each key. One that was never seen has its group's mean and variance."""
        found = self.unseen.take(f.group_of(keys))
        for known, table in ((self._keys, self.shared), (personal["key"], personal)):
            at, present = found_at(known, keys)
            found.put(np.flatnonzero(present), table.take(at[present]))
        found["key"] = keys
        return found

    def covariates(self, offers: Offers, earlier: Earlier, goals: Vocabulary) -> Floats:
        """Rows × SLOPES."""
        priors = self.scale.covariates(offers)
        others = self.outcomes.for_other_goals(offers, goals) if self.by_goal else np.zeros(len(offers))
        own = priors.sum(1)[earlier.row]
        usual = (earlier.total + own) / (earlier.rows + (own != 0) + PRIOR_POOLING)
        # Take off what this would be with no history, since the prior's own slope covers that.
        usual -= own / (1 + PRIOR_POOLING)
        columns = [*priors.T, others, self.scale.prominence(offers)]
        for name in f.AVERAGED:
            among = f.group_of(earlier.key) == f.GROUPS.index(name)
            row = earlier.row[among]
            traits = np.maximum(np.bincount(row, minlength=len(offers)), 1)
            columns.append(totals(row, usual[among], len(offers)) / traits)
        return np.column_stack(columns)

    @cached_property
    def unseen(self) -> Effects:
        """For each group, the mean and the variance of an effect that no experience bears on."""
        rows = np.zeros(len(f.GROUPS), EFFECT)
        rows["mean"] = CENTRES
        rows["variance"] = np.column_stack([self.parameters.components(name).variances for name in FACTORS])
        return rows

    def to_bytes(self) -> bytes:
        """Arrays are stored as they are, and the rest as JSON in which each array stands as its name."""
        arrays: dict[str, Any] = {}

        def set_aside(array: NDArray[Any]) -> dict[str, str]:
            name = str(len(arrays))
            arrays[name] = array
            return {ARRAY: name}

        parts = {field.name: getattr(self, field.name) for field in fields(self)}
        plain = json.dumps(parts | {"parameters": asdict(self.parameters)}, default=set_aside)
        file = io.BytesIO()
        np.savez(file, plain=np.frombuffer(plain.encode(), np.uint8), **arrays)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Model":
        arrays = np.load(io.BytesIO(data))
        parts = json.loads(
            arrays["plain"].tobytes(), object_hook=lambda each: arrays[each[ARRAY]] if ARRAY in each else each
        )
        parts |= {
            "parameters": Parameters(**parts["parameters"]),
            "scale": PriorScale(*parts["scale"]),
            "outcomes": PlanOutcomes(*parts["outcomes"]),
            "carried_out": GoalOutcomes(*parts["carried_out"]),
            "not_followed": GoalOutcomes(*parts["not_followed"]),
            "values": Values(*parts["values"]),
            "silences": [Silence(*each) for each in parts["silences"]],
        }
        return cls(**parts)

    @cached_property
    def unreported(self) -> list[int]:
        """The factors whose stage advice has reached without the site ever reporting it. They count as 1."""
        return [factor for factor, silence in enumerate(self.silences) if not silence.share]

    @cached_property
    def _keys(self) -> f.Keys:
        """Contiguous, or each search would copy them."""
        return np.ascontiguousarray(self.shared["key"])

    def _factors(self, odds: Floats) -> Floats:
        factors: Floats = expit(odds.T)
        factors[self.unreported] = 1
        if not self.succeeds_otherwise:
            factors[OTHERWISE] = 0
        return factors


def movement(before: bytes, after: bytes) -> float:
    """The most that any number differs between two stored sets of effects. Infinite if their keys differ."""
    old, new = np.frombuffer(before, EFFECT), np.frombuffer(after, EFFECT)
    if not np.array_equal(old["key"], new["key"]):
        return np.inf
    gaps = [np.subtract(old[name], new[name], dtype=float) for name in ("mean", "variance")]
    usual = [each["priors"] / (each["rows"] + PRIOR_POOLING) for each in (old, new)]
    return max(float(abs(gap).max(initial=0)) for gap in (*gaps, usual[0] - usual[1]))


def interval(mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """The 90% interval of the beta distribution with this mean and variance, widened to hold the mean."""
    mean = mean.clip(1e-12, 1 - 1e-12)
    size = (mean * (1 - mean) / np.maximum(variance, 1e-24) - 1).clip(1, 1e9)
    low, high = (betaincinv(mean * size, (1 - mean) * size, tail) for tail in INTERVAL)
    return np.minimum(low, mean), np.maximum(high, mean)


def _trust(factors: Floats) -> Floats:
    compliance, honour, causality, otherwise = factors
    return np.asarray(otherwise + compliance * honour * (causality - otherwise))


def _trust_variance(factors: Floats, odds_variance: Floats) -> Floats:
    """By the delta method, from the variance of each factor's log-odds."""
    compliance, honour, causality, otherwise = factors
    gain, followed = causality - otherwise, compliance * honour
    slopes = np.array([honour * gain, compliance * gain, followed, 1 - followed])
    # p (1 − p) is the slope of σ, and also the most that a probability with mean p can vary.
    spread = factors * (1 - factors)
    return np.asarray((slopes**2 * spread**2 * odds_variance.T / (1 + spread * odds_variance.T)).sum(0))
