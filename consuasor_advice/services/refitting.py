"""Derives all that is stored about a domain from its experiences. It holds no lock while it computes."""

import math
import time
import uuid
from typing import NamedTuple

import numpy as np

from consuasor_advice.core.experiences import read_experiences
from consuasor_advice.core.funnel import Progress
from consuasor_advice.core.influence import credibility
from consuasor_advice.models import Advisee, Adviser, Domain, Experience, Fit
from consuasor_advice.queries.domains import domains
from consuasor_advice.queries.learned import adaptive_for
from consuasor_advice.queries.recorded import as_table
from consuasor_advice.services import adviser_records, trial_results
from consuasor_advice.services.learning import packed_effects, save_profiles, worth_writing
from consuasor_advice.services.upkeep import basis, reporters_in
from tribe_trust.common.db.transactions import alias, write

# People's own effects are learned in groups with about this many experiences, which bounds memory.
GROUP_EXPERIENCES = 50_000


class Derived(NamedTuple):
    """`profiles` are by advisee, `records` by adviser, and `trials` by their primary keys."""

    fit: Fit
    profiles: dict[str, bytes]
    records: dict[str, adviser_records.RecordFields]
    trials: dict[int, trial_results.Measured]


def refit(domain_ids: list[int]) -> None:
    for domain in domains(alias()).filter(pk__in=domain_ids):
        save(domain, derive(domain))


def derive(domain: Domain) -> Derived:
    """Reads the domain and fits it, without writing anything."""
    now, reporters = time.time(), reporters_in(domain)
    adaptive = adaptive_for(domain, reporters)
    fit = Fit(domain=domain, version=uuid.uuid4(), basis=basis(domain, reporters), started=now)
    table = as_table(domain, Experience.objects.using(alias()).latest_in(domain))
    past = read_experiences(table, adaptive.actions, adaptive.goals, literal=True)
    log = trial_results.log_of(table)
    # The table takes far more memory than the arrays that were made of it.
    del table
    model = adaptive.learn(past, now, expires=math.isfinite(domain.expiry_seconds))
    group = (np.bincount(past.advisee).cumsum() // GROUP_EXPERIENCES)[past.advisee]
    profiles: dict[str, bytes] = {}
    for number in np.unique(group):
        profiles |= packed_effects(adaptive, model, past.take(group == number).compacted(), now)
    progress = Progress(past, adaptive.goals, model.silences, now)
    fit.model = model.to_bytes()
    fit.funnel = {step: int(rows.sum()) for step, rows in progress.reached._asdict().items()}
    records = adviser_records.derive(adaptive, progress, now)
    stored_trials = list(domain.trials.using(alias()))
    trials = trial_results.measure(stored_trials, progress, log, credibility(past, reporters))
    return Derived(fit, profiles, records, trials)


def save(domain: Domain, derived: Derived) -> None:
    """Whoever was deleted meanwhile is left out."""

    def ids_of(model: type[Advisee | Adviser]) -> dict[str, int]:
        return dict(model.objects.using(alias()).filter(domain=domain).values_list("key", "pk"))

    save_profiles(derived.profiles, worth_writing(derived.profiles, ids_of(Advisee)), derived.fit.started)
    with write():
        if Domain.objects.using(alias()).filter(pk=domain.pk).exists():
            derived.fit.losing_trial = trial_results.save(domain, derived.trials)
            adviser_records.save(domain, derived.records, ids_of(Adviser))
            derived.fit.seconds = time.time() - derived.fit.started
            derived.fit.save()
