"""Turns a method's conclusion into the columns that users read."""

from collections.abc import Sequence

import numpy as np

from tribe_trust.common.columns import BLANK, Floats
from tribe_trust.core.facts import Claims, Shard
from tribe_trust.core.method import CONTESTED, DECIDED, INSUFFICIENT, SETTLED, STATUSES, Arrays, Conclusion

TIE = 1e-9


def expectations(claims: Claims, answers: int) -> Floats:
    if claims.mass is None:
        return np.eye(answers)[claims.answer]
    return claims.mass[:, :2] + claims.mass[:, 2:] / 2


def proposition_columns(
    shard: Shard, conclusion: Conclusion, answers: Sequence[str], scale: tuple[float, float] | None
) -> Arrays:
    """Verdicts overrule the conclusion. `distribution` has one column per answer."""
    verdicts, size = shard.verdicts, shard.propositions
    opinions = np.bincount(shard.opinions.proposition, minlength=size)
    distribution, uncertainty = conclusion.distribution.copy(), conclusion.uncertainty.copy()
    status = np.where(opinions == 0, INSUFFICIENT, conclusion.status)
    distribution[verdicts.proposition] = expectations(verdicts, distribution.shape[1])
    uncertainty[verdicts.proposition] = 0 if verdicts.mass is None else verdicts.mass[:, 2]
    status[verdicts.proposition] = SETTLED

    best = distribution.argmax(1)
    probability = distribution[np.arange(size), best]
    tied = (distribution >= probability[:, None] - TIE).sum(1) > 1
    unanswered = tied | (best >= len(answers)) | ((opinions == 0) & (status != SETTLED))
    columns: Arrays = {
        "answer": np.array([*answers, None], object)[np.where(unanswered, BLANK, best)],
        "probability": probability,
        "uncertainty": uncertainty,
        "status": status,
        "opinions": opinions,
    }
    if scale and conclusion.interval is not None:
        interval = conclusion.interval.copy()
        interval[verdicts.proposition] = distribution[verdicts.proposition, :1]
        score, low, high = (scale[0] + interval * (scale[1] - scale[0])).T
        columns |= {"probability": np.full(size, np.nan), "score": score, "low": low, "high": high}
    else:
        status[unanswered & (status == DECIDED)] = CONTESTED
        columns["distribution"] = distribution[:, : len(answers)]
    return columns | {"status": np.array(STATUSES, object)[status]}
