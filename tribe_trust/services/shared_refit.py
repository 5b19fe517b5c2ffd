"""Refits a large topic in steps that any worker can take, each holding one shard.

`begin` sets it up. In round 0 `advance` cuts the shards and `answer` reads their facts. In each
later round `answer` surveys a shard and `advance` merges the surveys. In the last, `answer`
concludes and `advance` publishes.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np

from tribe_trust.common import jobs
from tribe_trust.common.columns import Ints
from tribe_trust.common.db import blobs
from tribe_trust.common.db.transactions import alias
from tribe_trust.common.jobs.queue import in_request
from tribe_trust.conf import settings
from tribe_trust.core.facts import Claims, Shard
from tribe_trust.core.method import Arrays, Roster, State, merge
from tribe_trust.jobs import REFIT, REFIT_SHARD, REFIT_STEP
from tribe_trust.models import Refit, RefitShard, Topic
from tribe_trust.queries import shards
from tribe_trust.queries.fitted import Fitted, frame_of, method_of, read_roster, signature
from tribe_trust.services.publishing import Start, publish
from tribe_trust.services.refit import SHARD_OPINIONS, refit

INLINE_SHARD_OPINIONS = 20_000
MERGES_PER_STEP = 4
CLAIMS = ("opinions", "verdicts", "judged")


def shard_opinions() -> int:
    return settings().SHARD_OPINIONS or (INLINE_SHARD_OPINIONS if in_request.get() else SHARD_OPINIONS)


def begin(topic_ids: list[int]) -> None:
    for topic in Topic.objects.using(alias()).filter(pk__in=topic_ids):
        if Refit.objects.filter(topic=topic).update(again=True):
            continue
        if shards.cut(topic, 0, shard_opinions()) is None:
            refit(topic)
        else:
            Refit.objects.create(topic=topic, signature=signature(topic), **vars(Start.now(topic)))
            jobs.mark(REFIT_STEP, [topic.pk])


def advance(topic_ids: list[int]) -> None:
    runs = Refit.objects.using(alias()).select_for_update(no_key=True).defer("state", "totals")
    for run in runs.filter(pk__in=topic_ids):
        if run.signature != signature(run.topic):
            _end(run, again=True)
        elif run.topic.fit.started > run.started:
            _end(run, again=run.again)
        elif run.uncovered is not None:
            stop = shards.cut(run.topic, run.uncovered, shard_opinions())
            shard = RefitShard.objects.create(refit=run, start=run.uncovered, stop=stop)
            run.uncovered = stop
            run.save(update_fields=["uncovered"])
            jobs.mark(REFIT_SHARD, [shard.pk])
            jobs.mark(REFIT_STEP, [run.pk])
        else:
            _collect(run)


def answer(shard_ids: list[int]) -> None:
    shares = RefitShard.objects.using(alias()).select_related("refit__topic")
    waiting = shares.defer("facts", "output", "refit__state", "refit__totals")
    for share in waiting.filter(pk__in=shard_ids):
        run = share.refit
        if share.answered < run.round and run.signature == signature(run.topic):
            blobs.write(RefitShard, share.pk, answered=run.round, **_work_on(run, share))
        jobs.mark(REFIT_STEP, [run.pk])


def _work_on(run: Refit, share: RefitShard) -> dict[str, bytes]:
    if run.round == 0:
        loaded = shards.load_range(run.topic, share.start, share.stop)
        return {"facts": _pack_facts(loaded), "output": blobs.pack(part={"all_sources": loaded.source_ids})}
    fitted, source_ids = _unpack_fit(run)
    loaded = _unpack_facts(blobs.read(RefitShard, share.pk, "facts")).among(source_ids)
    if not fitted.state.done:
        return {"output": blobs.pack(part=fitted.method.survey(fitted.frame, fitted.state, loaded.shard))}
    columns, _ = fitted.conclude(loaded)
    text = {name: np.array([cell or "" for cell in columns[name]], str) for name in ("answer", "status")}
    return {"output": blobs.pack(part=columns | text)}


def _collect(run: Refit) -> None:
    """Merge in the shards' own order, so that the sums do not depend on which worker was first."""
    waiting = list(
        run.shards.using(alias()).filter(merged__lt=run.round).order_by("start").values_list("pk", "answered")
    )
    answered = next((index for index, (_, last) in enumerate(waiting) if last < run.round), len(waiting))
    if not waiting or answered < min(len(waiting), MERGES_PER_STEP):
        return
    ready = [pk for pk, _ in waiting[:answered]]
    if run.last_round:
        if answered == len(waiting):
            start = Start(started=run.started, revisions_seen=run.revisions_seen)
            publish(*_unpack_fit(run), _outputs(ready), start)
            _end(run, again=run.again)
        return
    taken = ready[:MERGES_PER_STEP]
    so_far = blobs.read(Refit, run.pk, "totals").values()
    totals = merge(chain(so_far, _outputs(taken)))
    if run.round == 0:
        totals = {"all_sources": np.unique(totals["all_sources"])}
    RefitShard.objects.filter(pk__in=taken).update(merged=run.round, output=b"")
    if len(taken) == len(waiting):
        _next_round(run, totals)
    else:
        blobs.write(Refit, run.pk, totals=blobs.pack(part=totals))
        jobs.mark(REFIT_STEP, [run.pk] if len(taken) < answered else [])


def _next_round(run: Refit, totals: Arrays) -> None:
    if run.round == 0:
        source_ids = totals["all_sources"]
        roster = read_roster(run.topic, source_ids)
        state = method_of(run.topic).start(frame_of(run.topic, roster))
    else:
        fitted, source_ids = _unpack_fit(run)
        roster, state = fitted.frame.roster, fitted.method.update(fitted.frame, fitted.state, totals)
    packed = blobs.pack(
        ids={"sources": source_ids},
        roster=vars(roster),
        sources=state.sources,
        topic=state.topic,
        scratch=state.scratch,
    )
    blobs.write(Refit, run.pk, round=run.round + 1, last_round=state.done, state=packed, totals=b"")
    jobs.mark(REFIT_SHARD, list(run.shards.using(alias()).values_list("pk", flat=True)))


def _end(run: Refit, *, again: bool) -> None:
    jobs.mark(REFIT, [run.pk] if again else [])
    run.delete()
    _round_state.cache_clear()


def _outputs(shard_ids: list[int]) -> Iterator[Arrays]:
    return (blobs.read(RefitShard, pk, "output")["part"] for pk in shard_ids)


@lru_cache(maxsize=1)
def _round_state(topic_id: int, started: float, round: int) -> dict[str, Arrays]:
    """It is the same for all of a round's shards, and often larger than one."""
    return blobs.read(Refit, topic_id, "state")


def _unpack_fit(run: Refit) -> tuple[Fitted, Ints]:
    stored = _round_state(run.pk, run.started, run.round)
    state = State(
        sources=stored["sources"], topic=stored["topic"], scratch=stored["scratch"], done=run.last_round
    )
    frame = frame_of(run.topic, Roster(**stored["roster"]))
    return Fitted(topic=run.topic, frame=frame, state=state), stored["ids"]["sources"]


def _pack_facts(loaded: shards.Loaded) -> bytes:
    """Every round reads these bytes, so indices are stored in as few as they need."""

    def narrow(array: Any) -> Any:
        if array is None or array.dtype.kind != "i":
            return array
        return array.astype(np.min_scalar_type(-1 - int(array.max(initial=0))))

    claims = {
        part: {name: narrow(array) for name, array in vars(getattr(loaded.shard, part)).items()}
        for part in CLAIMS
    }
    return blobs.pack(ids={"propositions": loaded.proposition_ids, "sources": loaded.source_ids}, **claims)


def _unpack_facts(stored: dict[str, Arrays]) -> shards.Loaded:
    def widen(array: Any) -> Any:
        return array.astype(np.intp) if array.dtype.kind == "i" else array

    claims = {part: Claims(**{name: widen(array) for name, array in stored[part].items()}) for part in CLAIMS}
    ids = stored["ids"]
    shard = Shard(
        propositions=len(ids["propositions"]),
        opinions=claims["opinions"],
        verdicts=claims["verdicts"],
        judged=claims["judged"],
    )
    return shards.Loaded(shard=shard, proposition_ids=ids["propositions"], source_ids=ids["sources"])
