"""Derives all that is stored about a domain from its experiences. It holds no lock while it computes."""

import math
import time
import uuid
from typing import Any, NamedTuple

import numpy as np

from consuasor_advice.core import advisers
from consuasor_advice.core.adaptive import Adaptive, Model
from consuasor_advice.core.changes import WINDOW_SECONDS
from consuasor_advice.core.experiences import Experiences, read_experiences
from consuasor_advice.core.funnel import Progress, Steps, outcome_counts
from consuasor_advice.core.influence import credibility
from consuasor_advice.models import Advisee, Adviser, Domain, Experience, Fit, Record
from consuasor_advice.queries.domains import domains
from consuasor_advice.queries.learned import adaptive_for
from consuasor_advice.queries.recorded import as_table
from consuasor_advice.queries.scoring import NUMBERS
from consuasor_advice.services import judging
from consuasor_advice.services.learning import packed_effects, save_profiles, worth_writing
from consuasor_advice.services.upkeep import basis, reporters_in
from tribe_trust.common.columns import Ints
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, write

# People's own effects are learned in groups with about this many experiences, which bounds memory.
GROUP_EXPERIENCES = 50_000


class Derived(NamedTuple):
    """`profiles` are by advisee, `records` by adviser, and `trials` by their primary keys."""

    fit: Fit
    profiles: dict[str, bytes]
    records: dict[str, tuple[Any, Any, Any]]
    trials: dict[int, judging.Measured]


def refit(domain_ids: list[int]) -> None:
    for domain in domains(alias()).filter(pk__in=domain_ids):
        save(domain, derive(domain))


def derive(domain: Domain) -> Derived:
    """It writes nothing."""
    now, reporters = time.time(), reporters_in(domain)
    adaptive = adaptive_for(domain, reporters)
    fit = Fit(domain=domain, version=uuid.uuid4(), basis=basis(domain, reporters), started=now)
    table = as_table(domain, Experience.objects.using(alias()).latest_in(domain))
    past, log = read_experiences(table, adaptive.actions, adaptive.goals), judging.log_of(table)
    del table
    model = adaptive.learn(past, now, expires=math.isfinite(domain.expiry_seconds))
    group = (np.bincount(past.advisee).cumsum() // GROUP_EXPERIENCES)[past.advisee]
    profiles: dict[str, bytes] = {}
    for number in np.unique(group):
        profiles |= packed_effects(adaptive, model, past.take(group == number).compacted(), now)
    progress = Progress(past, adaptive.goals, model.silences, now)
    reached = progress.reached
    records = _records(adaptive, model, past, reached, now)
    fit.model, fit.funnel = (
        model.to_bytes(),
        {step: int(rows.sum()) for step, rows in reached._asdict().items()},
    )
    trials = judging.measure(list(domain.trials.using(alias())), progress, log, credibility(past, reporters))
    return Derived(fit, profiles, records, trials)


def save(domain: Domain, derived: Derived) -> None:
    """Whoever was deleted meanwhile is left out."""

    def ids_of(model: type[Advisee | Adviser]) -> dict[str, int]:
        return dict(model.objects.using(alias()).filter(domain=domain).values_list("key", "pk"))

    save_profiles(derived.profiles, worth_writing(derived.profiles, ids_of(Advisee)), derived.fit.started)
    with write():
        if Domain.objects.using(alias()).filter(pk=domain.pk).exists():
            derived.fit.losing_trial = judging.judge(domain, derived.trials)
            _save_records(domain, derived.records, ids_of(Adviser))
            derived.fit.seconds = time.time() - derived.fit.started
            derived.fit.save()


def _save_records(domain: Domain, records: dict[str, tuple[Any, Any, Any]], ids: dict[str, int]) -> None:
    Record.objects.filter(adviser__domain=domain).delete()
    rows = [(ids[key], *record) for key, record in records.items() if key in ids]
    bulk.insert(Record, bulk.as_columns(("adviser", "summary", "windows", "outcomes"), rows))


def _records(
    adaptive: Adaptive, model: Model, past: Experiences, reached: Steps, now: float
) -> dict[str, tuple[Any, Any, Any]]:
    def funnels(group: Ints) -> list[dict[str, int]]:
        counts = np.array([np.bincount(group, rows) for rows in reached], int).T.tolist()
        return [dict(zip(reached._fields, each, strict=True)) for each in counts]

    table = advisers.records(adaptive, past, model.silences, now)
    columns = {name: table[name].tolist() for name in (*NUMBERS, "trend", "since", "before")}
    found: list[tuple[Any, Any, Any]] = []
    for adviser, funnel in enumerate(funnels(past.adviser)):
        summary = {
            name: cells[adviser] for name, cells in columns.items() if cells[adviser] == cells[adviser]
        }
        found.append((summary | {"funnel": funnel}, [], {}))

    window = (past.time // WINDOW_SECONDS).astype(np.intp)
    span = int(window.max(initial=0)) + 1
    cells, cell = np.unique(past.adviser * span + window, return_inverse=True)
    outcomes = outcome_counts(past, cell)
    for at, funnel in enumerate(funnels(cell)):
        adviser, number = divmod(int(cells[at]), span)
        found[adviser][1].append([number * WINDOW_SECONDS, funnel, outcomes.get((at,), {})])
    for (adviser, goal), counts in outcome_counts(past, past.adviser, past.goal).items():
        found[adviser][2][past.goals[goal]] = counts
    return dict(zip(past.advisers, found, strict=True))
