"""Reads what a domain's last refit stored. Each process keeps the latest few models."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple
from uuid import UUID

from consuasor_advice.conf import settings
from consuasor_advice.models import Domain, Fit, Profile
from consuasor_advice.queries.vocabularies import vocabulary
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias

if TYPE_CHECKING:
    from consuasor_advice.core.adaptive import Adaptive, Model
    from consuasor_advice.core.adaptive.model import Effects

KEPT_MODELS = 32
_kept: dict[int, tuple[UUID, "Model"]] = {}


class Learned(NamedTuple):
    """`falls_back` says that the domain's holdout shows reranking to be losing."""

    model: "Model"
    falls_back: bool


def learned_in(domain: Domain) -> Learned:
    from consuasor_advice.core.adaptive import Model

    for version, losing_trial in bulk.lookup(Fit, {"domain": [domain.pk]}, ["version", "losing_trial"]):
        kept = _kept.get(domain.pk)
        if kept is None or kept[0] != version:
            for version, data in bulk.lookup(Fit, {"domain": [domain.pk]}, ["version", "model"]):
                for oldest in list(_kept)[: 1 - KEPT_MODELS]:
                    _kept.pop(oldest, None)
                kept = _kept[domain.pk] = version, Model.from_bytes(data)
        if kept:
            return Learned(kept[1], losing_trial == domain.trial_started)
    return Learned(_blank(), False)


def personal_effects(domain: Domain, advisees: Sequence[str]) -> "Effects":
    import numpy as np

    from consuasor_advice.core.adaptive.model import EFFECT

    profiles = Profile.objects.using(alias()).filter(advisee__domain=domain, advisee__key__in=advisees)
    stored = list(profiles.values_list("effects", flat=True))
    effects = np.frombuffer(b"".join(stored), EFFECT)
    return effects[np.argsort(effects["key"])] if len(stored) > 1 else effects


def adaptive_for(domain: Domain, reporters: Mapping[str, float] | None = None) -> "Adaptive":
    from consuasor_advice.core.adaptive import Adaptive

    actions, goals = vocabulary(domain.actions), vocabulary(domain.goals)
    return Adaptive(actions, goals, half_life_days=settings().HALF_LIFE_DAYS, reporters=reporters)


@cache
def _blank() -> "Model":
    from consuasor_advice.core.adaptive import Adaptive
    from consuasor_advice.core.experiences import read_experiences

    return Adaptive().learn(read_experiences({}), 0)
