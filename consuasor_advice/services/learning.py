"""The job that brings the stored distributions up to date with changed experiences."""

from itertools import groupby

from consuasor_advice.queries.domains import domains
from consuasor_advice.queries.learned import Learned, generations
from consuasor_advice.services import cells, rebuilding, upkeep
from tribe_trust.common.db.transactions import alias, lock


def learn(targets: list[int]) -> None:
    for domain_id, own in groupby(sorted(targets), lambda target: target // cells.BLOCKS_PER_DOMAIN):
        cells.hold(domain_id)
        domain = domains(alias()).filter(pk=domain_id).first()
        if domain is None:
            continue
        blocks = cells.read_blocks(domain_id, [target % cells.BLOCKS_PER_DOMAIN for target in own])
        current = list(generations().filter(domain=domain).order_by("pk"))
        for generation in current:
            learned = Learned(generation)
            counts = cells.count_changes(learned, blocks)
            if not generation.live:
                rebuilding.set_aside(generation, counts)
            elif counts:
                lock("advice-cells", [domain_id])
                cells.add(learned, counts)
        upkeep.mark_what_is_due(domain, current)
