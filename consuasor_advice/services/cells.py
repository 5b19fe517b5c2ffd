"""Counts blocks of experiences, and adds the counts to a generation's cells."""

import json
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import reduce
from itertools import groupby
from operator import or_

from django.db.models import F, Q

from consuasor_advice import records
from consuasor_advice.jobs import LEARN
from consuasor_advice.models import Block, Cell, Experience
from consuasor_advice.queries.learned import Learned
from consuasor_advice.queries.recorded import LESSON_COLUMNS, lessons
from consuasor_advice.records import Lesson
from tribe_trust.common import jobs
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, connection

Counts = defaultdict[str, list[bytes]]

BLOCK_IDS = 128
# A job's target is one number, which holds both the domain and the block.
BLOCKS_PER_DOMAIN = 2**34
RANGES_PER_QUERY = 200
DOMAIN_LOCK = zlib.crc32(b"advice-generations") >> 1


def experiences_changed(domain_id: int, ids: Iterable[int]) -> None:
    jobs.mark(LEARN, block_targets(domain_id, {pk // BLOCK_IDS for pk in ids}))


def block_targets(domain_id: int, blocks: Iterable[int]) -> list[int]:
    return [domain_id * BLOCKS_PER_DOMAIN + block for block in blocks]


def hold(domain_id: int, *, alone: bool = False) -> None:
    """Keep a domain's generations as they are until the transaction ends. To change them, hold them alone."""
    if connection().vendor != "sqlite":
        with connection().cursor() as cursor:
            function = "pg_advisory_xact_lock" if alone else "pg_advisory_xact_lock_shared"
            cursor.execute(f"SELECT {function}(%s, %s::int)", [DOMAIN_LOCK, domain_id])


def read_blocks(domain_id: int, blocks: Collection[int]) -> dict[int, list[Lesson]]:
    runs = [list(run) for _, run in groupby(enumerate(sorted(blocks)), lambda each: each[1] - each[0])]
    ranges = [Q(id__gte=run[0][1] * BLOCK_IDS, id__lt=(run[-1][1] + 1) * BLOCK_IDS) for run in runs]
    found: dict[int, list[Lesson]] = {block: [] for block in blocks}
    # Adding 0 keeps the database from walking the whole domain by one of its indexes.
    own = Experience.objects.using(alias()).alias(within=F("domain") + 0).filter(within=domain_id)
    for chunk in bulk.chunks(ranges, RANGES_PER_QUERY):
        for lesson in lessons(own.filter(reduce(or_, chunk))):
            found[lesson.id // BLOCK_IDS].append(lesson)
    return found


def count_changes(learned: Learned, blocks: dict[int, list[Lesson]]) -> Counts:
    """What these blocks add to the generation since it last counted them. The caller holds them."""
    pk = learned.generation.pk
    stored = bulk.lookup(
        Block, {"generation": [pk] * len(blocks), "number": list(blocks)}, ["number", "data"]
    )
    before = {number: set(map(Lesson._make, json.loads(zlib.decompress(data)))) for number, data in stored}
    changed = {number: rows for number, rows in blocks.items() if set(rows) != before.get(number, set())}
    old = set().union(*(before.get(number, ()) for number in changed))
    new = set().union(*changed.values())
    packed = [zlib.compress(json.dumps(rows).encode(), 1) for rows in changed.values()]
    bulk.insert(
        Block,
        {"number": list(changed), "data": packed},
        {"generation": pk},
        unique=["generation", "number"],
        update=True,
    )
    counts: Counts = defaultdict(list)
    for rows, sign in ((old - new, -1), (new - old, 1)):
        if rows:
            table = bulk.as_columns(LESSON_COLUMNS, sorted(rows, key=lambda lesson: lesson.id))
            for key, cell in (
                learned.model.tally(table, subtract=sign < 0) | records.tally(rows, sign)
            ).items():
                counts[key].append(cell)
    return counts


def add(learned: Learned, counts: Counts) -> None:
    """The caller makes sure that no one else is writing these cells."""
    pk = learned.generation.pk
    for keys in bulk.chunks(sorted(counts)):
        stored = learned.read(keys)
        kept, emptied = {}, []
        for key in keys:
            merge = records.merge if key.startswith(records.PREFIX) else learned.model.merge
            if cell := merge([stored[key], *counts[key]] if key in stored else counts[key]):
                kept[key] = cell
            elif key in stored:
                emptied.append(key)
        columns: bulk.Columns = {"key": list(kept), "data": list(kept.values())}
        bulk.insert(Cell, columns, {"generation": pk}, unique=["generation", "key"], update=True)
        Cell.objects.filter(generation=pk, key__in=emptied).delete()
