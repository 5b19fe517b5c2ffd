"""TRIBE as published: Şensoy, de Mel, Kaplan, Pham and Norman, FUSION 2013. See docs/methods/tribe.md."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv

from tribe_trust.common.columns import Floats, Ints
from tribe_trust.core.facts import HIT, PRIOR_WEIGHT, Claims, Facts, Roster
from tribe_trust.core.model import CONTESTED, DECIDED, INSUFFICIENT, Arrays, Conclusion, Fit, State
from tribe_trust.core.paper.operators import Batch, check_operator, fuse_batch
from tribe_trust.core.paper.revision import revise_binomial, revise_votes, speculative_evidence, stiffness_of
from tribe_trust.exceptions import InvalidInput

# Within these, stiffness stays finite and no discounted opinion is dogmatic.
RANGES = {
    "prior_trust": (0.001, 0.999),
    "prior_weight": (0.01, 1e6),
    "base_rate": (0.001, 0.999),
    "delta_positive": (0, 0.5),
    "delta_negative": (0.5, 1),
    "kappa": (0, 10),
}
REASONS = np.array(["", "conflict", "banned"], object)
# Ratings one step apart on a five-point scale differ by exactly δp: rounding must not decide.
SLACK = 1e-12
# The paper has no statuses or intervals; these are ours.
DECISIVE = 0.75
MOST_UNCERTAINTY = 0.5
COVERAGE = 0.95


@dataclass(frozen=True, kw_only=True)
class Tribe:
    """Learns trust from verdicts, lowers it where opinions conflict, then fuses them."""

    prior_trust: float = 0.9  # a in equation 6: the trust in a source without a record
    prior_weight: float = PRIOR_WEIGHT  # the 2 in equation 6: how many verdicts that prior is worth
    base_rate: float = 0.5  # a in equation 3: of the first of two answers, or as a share of a scale
    delta_positive: float = HIT  # δp: an opinion this close to the verdict is a hit
    delta_negative: float = 0.75  # δn: one this far from it is a miss
    kappa: float = 2.0  # κ: how much harder it is to doubt a trusted source
    operator: str = "cumulative"

    def __post_init__(self) -> None:
        for name, (low, high) in RANGES.items():
            value = getattr(self, name)
            if (
                isinstance(value, bool)
                or not isinstance(value, int | float | np.number)
                or not low <= value <= high
            ):
                raise InvalidInput(
                    f"{name} must be a number from {low:g} to {high:g}, not {value!r:.60}", name
                )
            if name.startswith("delta") and value == 0.5:
                raise InvalidInput(f"{name} must not be 0.5, which parts agreement from disagreement", name)
        check_operator(self.operator)

    def trust_and_stiffness(self, hits: Floats, misses: Floats) -> tuple[Floats, Floats]:
        """The trust (equation 6) and stiffness (equation 7) of sources with these records."""
        good = hits + float(self.prior_weight * self.prior_trust)
        bad = misses + float(self.prior_weight * (1 - self.prior_trust))
        return good / (good + bad), stiffness_of(good + bad, bad / (good + bad), self.kappa)


@dataclass(frozen=True)
class Ledger:
    """Each source's record on verdicts."""

    hits: Floats
    misses: Floats


@dataclass(frozen=True)
class Nothing:
    """TRIBE learns nothing about a topic."""


@dataclass(frozen=True)
class TribeModel:
    """If `graded`, the first answer's probability is a score, and gets an interval."""

    method: Tribe
    answers: int
    graded: bool = False

    def prior(self) -> Nothing:
        return Nothing()

    def newcomers(self, roster: Roster, topic: Nothing) -> Ledger:
        return Ledger(np.zeros(len(roster)), np.zeros(len(roster)))

    def fit(self, facts: Facts) -> Fit[Ledger, Nothing]:
        judged, method = facts.judged, self.method
        gap = self._gap(
            judged, facts.verdicts[np.searchsorted(facts.verdicts.proposition, judged.proposition)]
        )
        opinions, hits, misses = (
            np.bincount(sources, minlength=len(facts.roster))
            for sources in (
                facts.opinions.source,
                judged.source[gap <= method.delta_positive + SLACK],
                judged.source[gap >= method.delta_negative - SLACK],
            )
        )
        ledger = Ledger(hits.astype(float), misses.astype(float))
        return Fit(
            state=State(ledger, Nothing()),
            sources={
                "trust": method.trust_and_stiffness(ledger.hits, ledger.misses)[0] * ~facts.roster.banned,
                "uncertainty": method.prior_weight / (hits + misses + method.prior_weight),
                "opinions": opinions,
                "hits": hits,
                "misses": misses,
            },
        )

    def conclude(self, facts: Facts, state: State[Ledger, Nothing], *, explain: bool) -> Conclusion:
        heard = ~facts.roster.banned[facts.opinions.source]
        opinions = facts.opinions if heard.all() else facts.opinions[heard]
        trust, stiffness = self.method.trust_and_stiffness(state.sources.hits, state.sources.misses)
        trust, stiffness = trust[opinions.source], stiffness[opinions.source]
        alpha = self._revise(opinions, trust, stiffness)
        revised = trust * alpha
        batch = discounted(opinions, revised, facts.propositions, self.answers)
        belief, uncertainty = fuse_batch(batch, self.method.operator)
        base_rates = (
            [self.method.base_rate, 1 - self.method.base_rate] if self.answers == 2 else 1 / self.answers
        )
        distribution = belief + uncertainty[:, None] * base_rates

        if self.graded:
            agreed = batch.total(revised) >= DECISIVE * batch.total(trust)
        else:
            agreed = distribution.max(1) >= DECISIVE - SLACK
        status = np.where(uncertainty > MOST_UNCERTAINTY, INSUFFICIENT, np.where(agreed, DECIDED, CONTESTED))

        columns: Arrays = {}
        if explain:
            columns = {
                "source_trust": trust,
                "trust": revised,
                "weight": PRIOR_WEIGHT * (1 - batch.uncertainty) / batch.uncertainty,
                "speculative_evidence": speculative_evidence(stiffness, alpha),
            }
            reason: Ints = np.full(len(heard), 2)
            reason[heard] = alpha < 1
            if opinions is not facts.opinions:
                rows = np.flatnonzero(heard)
                columns = {name: np.bincount(rows, part, len(heard)) * 1.0 for name, part in columns.items()}
            columns["reason"] = REASONS[reason]
        return Conclusion(
            distribution=distribution,
            uncertainty=uncertainty,
            status=status,
            interval=_interval(distribution[:, 0], uncertainty) if self.graded else np.empty((0, 2)),
            opinions=columns,
        )

    def _gap(self, opinions: Claims, verdicts: Claims) -> Floats:
        """The paper's Δ, row by row. Two plain votes are 0 or 1 apart, however many answers there are."""
        if opinions.mass is None and verdicts.mass is None:
            return np.asarray(opinions.answer != verdicts.answer, float)
        return np.abs(
            expectation(opinions, self.method.base_rate) - expectation(verdicts, self.method.base_rate)
        )

    def _revise(self, opinions: Claims, trust: Floats, stiffness: Floats) -> Floats:
        if opinions.mass is None:
            return revise_votes(trust, opinions.answer, stiffness, opinions.proposition)
        belief, disbelief = trust * opinions.mass[:, 0], trust * opinions.mass[:, 1]
        return revise_binomial(belief, disbelief, stiffness, opinions.proposition)


def expectation(claims: Claims, base_rate: float = 0.5) -> Floats:
    """Equation 3: the probability that each row gives to the first of two answers."""
    if claims.mass is None:
        return np.asarray(claims.answer == 0, float)
    return claims.mass[:, 0] + base_rate * claims.mass[:, 2]


def discounted(opinions: Claims, trust: Floats, propositions: int, answers: int) -> Batch:
    if opinions.mass is None:
        answer, belief, uncertainty = opinions.answer[:, None], trust[:, None], 1 - trust
    else:
        answer, belief = np.arange(2), opinions.mass[:, :2] * trust[:, None]
        uncertainty = 1 - trust + trust * opinions.mass[:, 2]
    return Batch(
        propositions=propositions,
        answers=answers,
        proposition=opinions.proposition,
        answer=answer,
        belief=belief,
        uncertainty=uncertainty,
    )


def _interval(score: Floats, uncertainty: Floats) -> Floats:
    """The central part of the beta distribution that the fused opinion stands for."""
    strength = PRIOR_WEIGHT / uncertainty.clip(SLACK)
    share = score.clip(SLACK, 1 - SLACK)
    low, high = betaincinv(
        share * strength, (1 - share) * strength, [[0.5 - COVERAGE / 2], [0.5 + COVERAGE / 2]]
    )
    return np.stack([np.minimum(low, score), np.maximum(high, score)], axis=1)
