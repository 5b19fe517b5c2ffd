"""Work that time or growth makes due: expiry, tuning, and a rebuild after a changed setting."""

import time
from dataclasses import asdict

from django.db.models import QuerySet

from consuasor_advice import limits, records
from consuasor_advice.conf import settings
from consuasor_advice.jobs import EXPIRE, REBUILD, TUNE
from consuasor_advice.models import Domain, Experience, Generation, Tuning
from consuasor_advice.queries.domains import domains, expiry_cutoff, get_domain
from consuasor_advice.queries.learned import Learned, generations
from consuasor_advice.queries.recorded import LESSON_COLUMNS, lessons
from consuasor_advice.services import cells
from tribe_trust.common import jobs
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, writer
from tribe_trust.common.jobs.queue import marks

EXPIRY_BATCH = 5000
# Tuning again only once the record has grown by this factor costs each stage a fixed amount.
TUNE_GROWTH = 1.5
FIRST_TUNING_STAGES = 300


@writer
def request_rebuild(domain: Domain | str | None = None, *, retune: bool = False) -> None:
    """Have one domain, or all, rebuilt in the background. `retune` also chooses the parameters again."""
    chosen = domains(alias()) if domain is None else [get_domain(domain, using=alias())]
    ids = [each.pk for each in chosen]
    jobs.mark(REBUILD, ids)
    if retune:
        jobs.mark(TUNE, ids)


def rebuild(domain: Domain | str | None = None, *, retune: bool = False) -> None:
    """Rebuild now, in this process and any workers. It gives what the updates gave."""
    with jobs.postponed():
        request_rebuild(domain, retune=retune)
    catch_up()


def catch_up() -> None:
    """Expire what is due, and do all pending work now, in this process."""
    with jobs.postponed():
        schedule()
    jobs.drain()


@writer
def schedule() -> None:
    for domain in domains(alias()):
        mark_what_is_due(domain, list(generations().filter(domain=domain).order_by("pk")))


def mark_what_is_due(domain: Domain, current: list[Generation]) -> None:
    versions = (each.version if each else None for each in (domain.actions, domain.goals))
    due = {
        REBUILD: not current or basis(current[-1]) != (*versions, settings().HALF_LIFE_DAYS),
        EXPIRE: any(rows.exists() for rows in _misjudged(domain).values()),
        TUNE: any(_has_grown(Learned(each)) for each in current if each.live),
    }
    for job, is_due in due.items():
        if is_due and not marks(job).filter(target=domain.pk).exists():
            jobs.mark(job, [domain.pk])


def basis(generation: Generation) -> tuple[object, ...]:
    """What a generation's cells depend on, beside the experiences."""
    return generation.actions_version, generation.goals_version, generation.half_life_days


def expire(domain_ids: list[int]) -> None:
    for domain in domains(alias()).filter(pk__in=domain_ids):
        for expired, rows in _misjudged(domain).items():
            free = rows.select_for_update(skip_locked=True).values_list("id", flat=True)
            ids = list(free[:EXPIRY_BATCH])
            Experience.objects.filter(id__in=ids).update(expired=expired)
            # Learning these marks the rest as due, if there are more.
            cells.experiences_changed(domain.pk, ids)


def tune(domain_ids: list[int]) -> None:
    for domain_id in domain_ids:
        cells.hold(domain_id)
        for generation in generations().filter(domain=domain_id, live=True):
            learned = Learned(generation)
            latest = Experience.objects.using(alias()).latest_in(domain_id)
            sample = lessons(latest[: limits.FIT_SAMPLE])[::-1]
            parameters = asdict(learned.model.fit(bulk.as_columns(LESSON_COLUMNS, sample)))
            Tuning(domain_id=domain_id, parameters=parameters, stages=_stages_known(learned)).save()


def _misjudged(domain: Domain) -> dict[bool, QuerySet[Experience]]:
    """Open advice that should have expired, and advice that should not, now that the wait is longer."""
    cutoff = expiry_cutoff(domain, time.time())
    waiting = Experience.objects.using(alias()).filter(domain=domain, outcome__isnull=True)
    # `expired__in` gives an equality, which SQLite needs to use the index.
    return {
        True: waiting.filter(expired__in=[False], timestamp__lt=cutoff),
        False: waiting.filter(expired__in=[True], timestamp__gte=cutoff),
    }


def _stages_known(learned: Learned) -> int:
    return records.counts(learned.read([records.key()]).get(records.key()))[records.STAGES_KNOWN]


def _has_grown(learned: Learned) -> bool:
    tuned = (
        Tuning.objects.using(alias()).filter(pk=learned.generation.domain_id).values_list("stages", flat=True)
    )
    return _stages_known(learned) >= max(FIRST_TUNING_STAGES, TUNE_GROWTH * (tuned.first() or 0))
