"""Decides what members may read on a secret topic, so that no result gives one person's vote away.

Figures move once `least` people have changed their opinions since they last did. With the same opinions,
they follow a refit that has `relearned`: one for which the same holds of the whole topic.
"""

from django.utils import timezone

from tribe_trust.common.db import bulk
from tribe_trust.core.fingerprints import differing
from tribe_trust.models import Disclosure, Status, Topic
from tribe_trust.queries.scores import least_voters
from tribe_trust.services.stored import Row, Rows, moved, shown_fields

NOTHING: Row = {"status": "", "voters": 0, "fingerprint": b""}


def may_move(old: Row, new: Row, least: int, *, relearned: bool) -> bool:
    """Each row has `voters` and a `fingerprint`."""
    if new["voters"] < least:
        return False
    if old["fingerprint"] == new["fingerprint"]:
        return relearned
    # Voters may share a slot, so their number can tell of more changes than the slots do.
    if abs(new["voters"] - old["voters"]) >= least:
        return True
    return int(differing(old["fingerprint"], new["fingerprint"]).sum()) >= least


def due(topic: Topic, rows: Rows, shown: Rows, *, relearned: bool, tolerance: float = 0) -> Rows:
    """The disclosures to write, given these new results."""
    least, found = least_voters(topic), {}
    for each, row in rows.items() if least else ():
        old = shown.get(each, NOTHING)
        basis = {name: old[name] for name in ("voters", "fingerprint")}
        if row["status"] == Status.SETTLED:
            new = row | basis
        elif may_move(old, row, least, relearned=relearned or old["status"] in ("", Status.SETTLED)):
            new = row
        elif old["status"] == Status.SETTLED:
            new = row | basis | {"status": ""}
        else:
            continue
        if moved(old, new, tolerance):
            found[each] = new
    return found


def write(topic: Topic, rows: Rows) -> None:
    if rows:
        columns = {name: [row[name] for row in rows.values()] for name in shown_fields(topic)}
        constants = {"topic": topic.pk, "revised_at": timezone.now()}
        bulk.insert(Disclosure, {"result": list(rows), **columns}, constants, unique=["result"], update=True)
