"""Starts the host, and fills its tables without sending a signal."""

import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

import numpy as np
from django.core.management import call_command

from benchmarks.harness import analyse, site

BATCH = 20_000


@contextmanager
def market(database: str) -> Iterator[dict[str, Any]]:
    """Yields the bindings by their kind of key."""
    with site(database, settings="INSTALLED_APPS += ['benchmarks.market']"):
        from benchmarks.market.models import BINDINGS

        call_command("migrate", run_syncdb=True, verbosity=0)
        yield BINDINGS


def fill(binding: Any, objects: int, ratings: int) -> None:
    """A few objects and voters have most ratings, so many objects have one or none. Shelves hold 100."""
    from tribe_trust.common.db import bulk
    from tribe_trust.common.db.transactions import write

    rng = np.random.default_rng()
    make = {"integer": lambda n: n + 1, "uuid": lambda n: uuid.uuid4().hex, "text": lambda n: f"item-{n:07}"}
    keys = [make.get(binding.topic, make["integer"])(number) for number in rng.permutation(objects).tolist()]
    voters = max(50, ratings // 20)
    draws = [(size * rng.random(2 * ratings) ** 2).astype(int) for size in (objects, voters)]
    item, voter = np.divmod(rng.permutation(np.unique(draws[0] * voters + draws[1]))[:ratings], voters)
    score = (
        (rng.uniform(1.5, 5, objects)[item] + rng.normal(0, 0.8, len(item))).round().clip(1, 5).astype(int)
    )
    with write():
        shelves = rng.integers(max(1, objects // 100), size=objects).tolist()
        bulk.insert(binding.subject_model, {"id": keys, "shelf": shelves}, {"name": "An ordinary product"})
        for start in range(0, len(item), BATCH):
            part = slice(start, start + BATCH)
            columns = {"goods": [keys[each] for each in item[part]], "voter": voter[part].tolist()}
            written = datetime.fromtimestamp(time.time() - len(item) + start, UTC)
            bulk.insert(binding.model, columns | {"score": score[part].tolist()}, {"written": written})
    analyse()
