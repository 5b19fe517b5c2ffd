"""Recognises a file without ids as a corrected copy of an earlier one, so that its rows are not doubled.

Equal rows may be separate experiences, so only their order can tell a copy from a new file. A copy has
nearly all of the earlier file's rows, in the same order. It may correct, add or lack a few, fill in stages
that were empty, and go on after the end.
"""

import secrets
from collections.abc import Iterator, Sequence
from typing import Any

from consuasor_advice.models import Domain, Experience, Upload
from consuasor_advice.queries.recorded import PARTS, as_table
from consuasor_advice.services.experiences import ExperienceLoader, delete_experiences
from consuasor_advice.services.storing import OFFER, store
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias
from tribe_trust.common.recording import Recorded

Row = tuple[Any, ...]

COMPARED = (*PARTS, "time")
KEPT_UPLOADS = 20
# A copy differs in one row, or in up to this share of them. Fewer rows than FEWEST prove nothing.
DIFFERENT = 0.05
FEWEST = 3
# A batch this long may be the start of a copy of a longer file.
LONG = 1000
# After a difference, so many rows must agree to show whether a row was changed, added or removed.
RUN = 3


class FileLoader(ExperienceLoader):
    """Call `finish` after the last batch, all in one transaction."""

    def __init__(self, domain: Domain) -> None:
        super().__init__(domain)
        self.keys: list[str] = []
        self.earlier: Upload | None = None
        # How many of the earlier file's rows have been passed.
        self.passed = 0

    def store(self, domain: Domain, columns: dict[str, list[Any]], keyless: list[bool]) -> Recorded:
        if not all(keyless):
            return store(domain, columns)
        rows, keys = list(zip(*(columns[name] for name in COMPARED), strict=True)), list(columns["id"])
        candidates = _latest_first(domain) if not self.keys else filter(None, [self.earlier])
        corrected: list[str] = []
        for upload in candidates:
            if not self.keys and len(rows) < min((1 - DIFFERENT) * len(upload.keys) - 1, LONG):
                continue
            theirs = upload.keys[self.passed : self.passed + 2 * len(rows)]
            old = _stored(domain, theirs)
            if pairs := _aligned(rows, old):
                self.earlier, self.passed = upload, self.passed + pairs[-1][1] + 1
                keys = _unshared(keys, set(upload.keys))
                for row, at in pairs:
                    keys[row] = theirs[at]
                    if rows[row][OFFER] != (old[at] or ())[OFFER]:
                        corrected.append(theirs[at])
                break
        # Storing corrects stages and times, and never the offer.
        for chunk in bulk.chunks(corrected):
            delete_experiences(Experience.objects.filter(domain=domain, key__in=chunk))
        self.keys += keys
        done = store(domain, columns | {"id": keys})
        return Recorded(done.rows, done.new - len(corrected), done.changed + len(corrected))

    def finish(self, domain: Domain) -> None:
        if self.earlier:
            # Rows after the end of a shortened copy still belong to the file.
            self.earlier.keys = self.keys + self.earlier.keys[self.passed :]
            self.earlier.save()
        elif len(self.keys) >= FEWEST:
            domain.uploads.create(keys=self.keys)
            older = domain.uploads.using(alias()).order_by("-pk").values_list("pk", flat=True)[KEPT_UPLOADS:]
            Upload.objects.filter(pk__in=list(older)).delete()


def _latest_first(domain: Domain) -> Iterator[Upload]:
    """One at a time, with no cursor: psycopg 3 can deadlock when one that was left open is collected."""
    uploads = domain.uploads.using(alias())
    for pk in uploads.order_by("-pk").values_list("pk", flat=True):
        yield from uploads.filter(pk=pk)


def _unshared(keys: list[str], taken: set[str]) -> list[str]:
    """An added row must not take the key of one that has moved."""
    return [secrets.token_hex(16) if key in taken else key for key in keys]


def _stored(domain: Domain, keys: Sequence[str]) -> list[Row | None]:
    """None for an experience that has been deleted."""
    ids = dict(bulk.lookup(Experience, {"domain": [domain.pk] * len(keys), "key": keys}, ["key", "id"]))
    rows: dict[int | None, Row] = {}
    for chunk in bulk.chunks(list(ids.values())):
        table = as_table(domain, Experience.objects.using(alias()).filter(id__in=chunk))
        rows |= zip(table["id"], zip(*(table[name] for name in COMPARED), strict=True), strict=True)
    return [rows.get(ids.get(key)) for key in keys]


def _differences(new: Row, old: Row | None) -> int:
    """The cells that contradict each other. A stage or a time that one side lacks does not."""
    if old is None:
        return len(new)
    return sum(bool(ours and theirs and ours != theirs) for ours, theirs in zip(new, old, strict=True))


def _advice(row: Row | None) -> Row:
    """The offer and its time. A row that differs in more than one of these is another experience."""
    return (*row[OFFER], row[-1]) if row else ()


def _agrees(new: Row, old: Row | None) -> bool:
    return not _differences(new, old)


def _aligned(new: list[Row], old: list[Row | None]) -> list[tuple[int, int]]:
    """The places of the rows that are the same experience, or none if `new` is no copy of `old`."""
    pairs, row, at = [], 0, 0
    allowed = max(1, DIFFERENT * min(len(new), len(old)))

    def run(ahead: tuple[int, int]) -> int:
        following = zip(
            new[row + ahead[0] : row + ahead[0] + RUN], old[at + ahead[1] : at + ahead[1] + RUN], strict=False
        )
        return sum(_agrees(*pair) for pair in following)

    while row < len(new) and at < len(old):
        step = (1, 1)
        if old[at] is not None and not _agrees(new[row], old[at]):
            allowed -= 1
            if allowed < 0:
                return []
            step = max((1, 1), (1, 0), (0, 1), key=run)
        if step == (1, 1) and old[at] is not None and _differences(_advice(new[row]), _advice(old[at])) <= 1:
            pairs.append((row, at))
        row, at = row + step[0], at + step[1]
    return pairs if len(pairs) >= FEWEST else []
