"""This app's jobs. They run on `tribe_trust`'s queue."""

import math
from collections import defaultdict
from collections.abc import Collection

from tribe_trust.common.jobs import Job, mark, register, works_at_once
from tribe_trust.common.jobs.embedded import embedded

PREFIX = "advice-"
# Learns one person's own effects again. Its targets are advisees.
LEARN = f"{PREFIX}person"
# Fits a whole domain.
REFIT = f"{PREFIX}refit"

SERVICES = "consuasor_advice.services"

register(Job(name=LEARN, run=f"{SERVICES}.learning.learn", batch=50))
register(
    Job(
        name=REFIT,
        run=f"{SERVICES}.refitting.refit",
        schedule=f"{SERVICES}.upkeep.schedule",
        size="consuasor_advice.queries.domains.count_experiences",
        atomic=False,
    )
)

# For each domain, how many rows this process has changed since it last waited for a refit. Only a script
# counts them, since it expects to read what it has written, and nobody but itself waits for it.
unread: defaultdict[int, float] = defaultdict(float)


def note_change(domain_id: int, rows: float) -> None:
    if works_at_once() and not embedded.serving:
        unread[domain_id] += rows


def refit_now(domain_ids: Collection[int]) -> None:
    """For a change that only a refit can follow."""
    mark(REFIT, domain_ids)
    for domain_id in domain_ids:
        note_change(domain_id, math.inf)
