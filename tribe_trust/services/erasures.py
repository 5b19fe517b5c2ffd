"""Brings the erasures that only another app has noted into this app's table.

Release 1.0.0 noted an erasure only in the advice app, and so do its exports. A binding would bring those
people back from the host's rows, and under release 2.0.0 it may have done so already.
"""

from django.apps import apps
from django.db.models import Exists, OuterRef

from tribe_trust.common import jobs
from tribe_trust.common.db import bulk
from tribe_trust.common.db.erasures import BaseErasure
from tribe_trust.common.db.primary import on_primary
from tribe_trust.common.db.transactions import writer
from tribe_trust.jobs import REFIT
from tribe_trust.models import Erasure, Opinion, PastOpinion, Source
from tribe_trust.services.staleness import Said


@on_primary()
def adopt_erasures() -> None:
    known = Erasure.objects.filter(digest=OuterRef("digest"))
    missing = {
        digest: timestamp
        for table in apps.get_models()
        if issubclass(table, BaseErasure) and table is not Erasure
        for digest, timestamp in table.objects.filter(~Exists(known)).values_list("digest", "timestamp")
    }
    if not missing:
        return
    last = 0
    while page := list(
        Source.objects.filter(pk__gt=last).order_by("pk").values_list("pk", "key")[: bulk.IN_LIST_ROWS]
    ):
        for pk, key in page:
            if (erased_at := missing.get(Erasure.digest_of(key))) is not None:
                _erase_again(pk, erased_at)
        last = page[-1][0]
    _note(missing)


@writer
def _erase_again(source_id: int, erased_at: float) -> None:
    """What a binding brought back goes. What they have said since their erasure stays."""
    for source in Source.objects.filter(pk=source_id).select_for_update():
        said = Said([source.pk])
        for table in (Opinion, PastOpinion):
            old = table.objects.filter(source=source, timestamp__lte=erased_at)
            old.exclude(proposition__topic__bound_to="").delete()
        # A ban or a vouch is a moderator's later decision, and stays too.
        if not (source.opinions.exists() or source.audit_entries.exists()):
            written = source.written.exclude(topic__bound_to="")
            jobs.mark(REFIT, set(written.values_list("topic", flat=True)))
            written.update(author=None)
            if not source.written.exists():
                source.delete()
        said.changed()


@writer
def _note(erasures: dict[str, float]) -> None:
    bulk.insert(Erasure, {"digest": list(erasures), "timestamp": list(erasures.values())}, unique=["digest"])
