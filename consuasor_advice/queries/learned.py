"""Reads what a domain's last refit stored. Each process keeps the latest few models."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from consuasor_advice.conf import settings
from consuasor_advice.jobs import REFIT, unread
from consuasor_advice.models import Domain, Experience, Fit, Profile
from consuasor_advice.queries.domains import get_domain
from consuasor_advice.queries.vocabularies import keep, vocabulary
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, connection
from tribe_trust.common.jobs.queue import JOBS, work

if TYPE_CHECKING:
    from consuasor_advice.core.adaptive import Adaptive, Model
    from consuasor_advice.core.adaptive.model import Effects

# A script waits for a refit of up to this many experiences.
SMALL = 10_000
# Before it scores, it waits only once this share of them has changed, or a loop would refit at every step.
WORTH_A_REFIT = 0.05
KEPT_MODELS = 32


class KeptModel(NamedTuple):
    version: object
    model: "Model"


# By the domain's id.
_kept: dict[int, KeptModel] = {}


class Learned(NamedTuple):
    """`falls_back` says that the domain's trial has shown reranking to be losing."""

    model: "Model"
    falls_back: bool


def refreshed(domain: Domain | str, share: float = 0) -> Domain:
    """The domain, after a refit if this process is a script that should see what it has written.

    It waits for one only if the domain is small, and its changes come to this share of the experiences.
    """
    domain = get_domain(domain)
    if (changed := unread.get(domain.pk)) and not connection().in_atomic_block:
        size = _kept[domain.pk].model.scale.experiences if domain.pk in _kept else 0
        if changed >= share * size:
            unread.pop(domain.pk, None)
            if not Experience.objects.using(alias()).filter(domain=domain)[SMALL:].exists():
                work(JOBS[REFIT], [domain.pk])
    return domain


def learned_in(domain: Domain) -> Learned:
    """A domain that has never been fitted has the model of no experiences."""
    for version, losing_trial in bulk.lookup(Fit, {"domain": [domain.pk]}, ["version", "losing_trial"]):
        kept = _kept.get(domain.pk)
        if kept is None or kept.version != version:
            kept = _read_model(domain) or kept
        if kept:
            return Learned(kept.model, losing_trial == domain.trial_started)
    return Learned(_blank(), False)


def _read_model(domain: Domain) -> KeptModel | None:
    """None if the domain has just been deleted."""
    from consuasor_advice.core.adaptive import Model

    for version, data in bulk.lookup(Fit, {"domain": [domain.pk]}, ["version", "model"]):
        return keep(_kept, domain.pk, KeptModel(version, Model.from_bytes(data)), KEPT_MODELS)
    return None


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
