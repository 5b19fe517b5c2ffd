"""Rebuilds a domain's distributions in a second generation, which replaces the live one in one commit.

Workers count shares of the experiences, and then merge parts of the cells. Updates meanwhile go to
both generations.
"""

import json
import zlib
from collections import defaultdict
from itertools import accumulate, pairwise

from django.db.models import Count, F, QuerySet
from django.utils import timezone

from consuasor_advice.conf import settings
from consuasor_advice.jobs import LEARN, REBUILD_MERGE, REBUILD_SHARE, REBUILD_STEP, TUNE
from consuasor_advice.models import Delta, Domain, Experience, Generation, Ontology, Share
from consuasor_advice.queries.domains import domains
from consuasor_advice.queries.learned import Learned, generations
from consuasor_advice.queries.vocabularies import snapshot
from consuasor_advice.services import cells, upkeep
from consuasor_advice.services.ontologies import locked
from tribe_trust.common import jobs
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, lock
from tribe_trust.common.jobs.queue import marks

PARTS = 64
SHARE_BLOCKS = 1000


def begin(domain_ids: list[int]) -> None:
    for domain_id in domain_ids:
        cells.hold(domain_id, alone=True)
        domain = domains(alias()).filter(pk=domain_id).first()
        if domain is None:
            continue
        generations().filter(domain=domain, live=False).delete()
        generation = _new_generation(domain)
        shares = _shares(domain)
        if len(shares) > 1:
            rows = Share.objects.bulk_create(Share(generation=generation, blocks=blocks) for blocks in shares)
            jobs.mark(REBUILD_SHARE, [share.pk for share in rows])
        else:
            learned = Learned(generation)
            cells.add(learned, cells.count_changes(learned, cells.read_blocks(domain_id, shares[0])))
            _go_live(generation)


def count_share(share_ids: list[int]) -> None:
    shares = Share.objects.using(alias()).filter(pk__in=share_ids)
    for pk, blocks, domain_id in shares.values_list("generation", "blocks", "generation__domain"):
        lock(LEARN, cells.block_targets(domain_id, blocks))
        if generation := _held(pk):
            set_aside(
                generation, cells.count_changes(Learned(generation), cells.read_blocks(domain_id, blocks))
            )
            shares.filter(generation=pk).delete()
            jobs.mark(REBUILD_STEP, [pk])


def merge_part(targets: list[int]) -> None:
    for target in targets:
        pk, part = divmod(target, PARTS)
        if generation := _held(pk):
            _merge(generation, _deltas(generation).filter(part=part))
            jobs.mark(REBUILD_STEP, [pk])


def advance(generation_ids: list[int]) -> None:
    for pk in generation_ids:
        parts = range(pk * PARTS, (pk + 1) * PARTS)
        counting = Share.objects.using(alias()).filter(generation=pk)
        if counting.exists() or marks(REBUILD_MERGE).filter(target__in=parts).exists():
            continue
        generation = _held(pk, alone=True)
        if generation and generation.merging:
            _merge(generation, _deltas(generation))
            _go_live(generation)
        elif generation:
            generations().filter(pk=pk).update(merging=True)
            jobs.mark(REBUILD_MERGE, parts)


def set_aside(generation: Generation, counts: cells.Counts) -> None:
    """Store counts to be merged later, so that the workers of a rebuild never wait for each other."""
    parts: defaultdict[int, list[tuple[str, bytes]]] = defaultdict(list)
    for key, own in counts.items():
        parts[zlib.crc32(key.encode()) % PARTS] += [(key, cell) for cell in own]
    bulk.insert(
        Delta, {"part": list(parts), "data": list(map(_pack, parts.values()))}, {"generation": generation.pk}
    )


def _pack(entries: list[tuple[str, bytes]]) -> bytes:
    index = json.dumps([(key, len(cell)) for key, cell in entries]).encode()
    return zlib.compress(b"".join([index, b"\n", *(cell for _, cell in entries)]), 1)


def _unpack(data: bytes | memoryview) -> list[tuple[str, bytes]]:
    head, _, body = zlib.decompress(data).partition(b"\n")
    index = json.loads(head)
    bounds = pairwise(accumulate((size for _, size in index), initial=0))
    return [(key, body[start:stop]) for (key, _), (start, stop) in zip(index, bounds, strict=True)]


def _deltas(generation: Generation) -> QuerySet[Delta]:
    return Delta.objects.using(alias()).filter(generation=generation)


def _merge(generation: Generation, deltas: QuerySet[Delta]) -> None:
    """A bounded number of deltas at a time, so that memory does not grow with the domain."""
    learned = Learned(generation)
    for ids in bulk.chunks(list(deltas.order_by("id").values_list("id", flat=True)), 2 * PARTS):
        counts: cells.Counts = defaultdict(list)
        for data in deltas.filter(id__in=ids).order_by("id").values_list("data", flat=True):
            for key, cell in _unpack(data):
                counts[key].append(cell)
        cells.add(learned, counts)
        deltas.filter(id__in=ids).delete()


def _held(pk: int, *, alone: bool = False) -> Generation | None:
    """The generation, if it is still being built once its domain is held."""
    building = generations().filter(pk=pk, live=False)
    for domain_id in building.values_list("domain", flat=True):
        cells.hold(domain_id, alone=alone)
    return building.first()


def _new_generation(domain: Domain) -> Generation:
    used = sorted({each for each in (domain.actions, domain.goals) if each}, key=lambda each: each.pk)
    current: dict[int | None, Ontology] = {each.pk: locked(each) for each in used}
    actions, goals = current.get(domain.actions_id), current.get(domain.goals_id)
    return Generation.objects.create(
        domain=domain,
        actions=snapshot(actions),
        goals=snapshot(goals),
        actions_version=actions.version if actions else None,
        goals_version=goals.version if goals else None,
        half_life_days=settings().HALF_LIFE_DAYS,
    )


def _shares(domain: Domain) -> list[list[int]]:
    rows = Experience.objects.using(alias()).latest_in(domain).order_by()
    sizes = rows.values_list(F("id") / cells.BLOCK_IDS).annotate(size=Count("*"))
    shares: list[list[int]] = [[]]
    most, filled = settings().SHARE_EXPERIENCES, 0
    for block, size in sorted(sizes):
        if filled >= most or len(shares[-1]) >= SHARE_BLOCKS:
            shares.append([])
            filled = 0
        shares[-1].append(block)
        filled += size
    return shares


def _go_live(generation: Generation) -> None:
    old = generations().filter(domain=generation.domain_id, live=True)
    if any(upkeep.basis(each) != upkeep.basis(generation) for each in old):
        jobs.mark(TUNE, [generation.domain_id])
    old.delete()
    generation.live, generation.finished_at = True, timezone.now()
    generation.save(update_fields=["live", "finished_at"])
    upkeep.mark_what_is_due(domains(alias()).get(pk=generation.domain_id), [generation])
