"""A topic's method with its stored trust, ready to conclude without a refit."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tribe_trust.common.columns import Ints
from tribe_trust.common.db import blobs, bulk
from tribe_trust.common.db.transactions import alias
from tribe_trust.common.keys import ANONYMOUS
from tribe_trust.conf import settings
from tribe_trust.core.fusion import named_method
from tribe_trust.core.method import Arrays, Conclusion, Frame, Method, Roster, State
from tribe_trust.core.outcomes import proposition_columns
from tribe_trust.core.review import priority
from tribe_trust.models import Fit, Source, SourceScore, Topic
from tribe_trust.queries.shards import Loaded


def method_options(topic: Topic) -> dict[str, Any]:
    return {**getattr(settings(), topic.method.upper()), **topic.options}


def method_of(topic: Topic) -> Method:
    return named_method(topic.method, method_options(topic))


def signature(topic: Topic) -> dict[str, Any]:
    """All that stored trust depends on, apart from the facts."""
    scale = topic.scale and list(topic.scale)
    return {
        "method": topic.method,
        "options": method_options(topic),
        "answers": topic.answers,
        "scale": scale,
    }


def read_roster(topic: Topic, source_ids: Ints) -> Roster:
    ids = source_ids.tolist()
    standing, record = np.zeros((3, len(ids)), bool), np.zeros((2, len(ids)))
    if rows := bulk.lookup(Source, {"id": ids}, ["id", "vouched", "banned", "key"]):
        found = np.array([(*row[:3], row[3] == ANONYMOUS) for row in rows], np.intp).T
        standing[:, np.searchsorted(source_ids, found[0])] = found[1:]
    if rows := bulk.lookup(SourceScore, {"source": ids}, ["source", "topic", "hits", "misses"]):
        source, _, *counts = np.array(sorted(row for row in rows if row[1] != topic.pk)).reshape(-1, 4).T
        position = np.searchsorted(source_ids, source)
        record[:] = [np.bincount(position, count, len(ids)) for count in counts]
    return Roster(
        vouched=standing[0],
        banned=standing[1],
        hits_elsewhere=record[0],
        misses_elsewhere=record[1],
        anonymous=standing[2],
    )


def frame_of(topic: Topic, roster: Roster) -> Frame:
    return Frame(answers=max(2, len(topic.answers)), scale=bool(topic.scale), roster=roster)


def source_records(sources: Arrays, count: int) -> Any:
    """`State.sources` as one fixed-size record per source."""
    records = np.empty(count, [(name, array.dtype, array.shape[1:]) for name, array in sources.items()])
    for name, array in sources.items():
        records[name] = array
    return records


@dataclass(frozen=True, kw_only=True)
class Fitted:
    """`version` is that of the stored fit which `state` came from."""

    topic: Topic
    frame: Frame
    state: State
    version: int = 0

    @property
    def method(self) -> Method:
        return method_of(self.topic)

    @classmethod
    def stored(cls, topic: Topic, source_ids: Ints) -> "Fitted":
        frame = frame_of(topic, read_roster(topic, source_ids))
        method = method_of(topic)
        fits = Fit.objects.using(alias()).filter(topic=topic)
        while True:
            version, fitted_for, blob = fits.values_list("version", "signature", "state").get()
            if fitted_for != signature(topic):
                return cls(topic=topic, frame=frame, state=method.start(frame), version=version)
            # By source alone, or a planner that believes the topic empty would scan it for each one.
            found = bulk.lookup(SourceScore, {"source": source_ids.tolist()}, ["source", "state", "topic"])
            rows = [row for row in found if row[2] == topic.pk]
            # A refit that was published between the two reads would mix two fits.
            if fits.filter(version=version).exists():
                break
        stored = blobs.unpack(blob)
        layout = stored["layout"]["sources"].dtype
        records = np.empty(len(source_ids), layout)
        if len(rows) < len(records):
            records[:] = source_records(method.newcomers(frame, stored["topic"]), len(records))[
                list(layout.names or ())
            ]
        position = np.searchsorted(source_ids, [row[0] for row in rows])
        records[position] = np.frombuffer(b"".join(row[1] for row in rows), layout)
        sources = {name: np.ascontiguousarray(records[name]) for name in layout.names or ()}
        state = State(sources=sources, topic=stored["topic"], done=True)
        return cls(topic=topic, frame=frame, state=state, version=version)

    def banning(self, loaded: Loaded, source_ids: Collection[int]) -> "Fitted":
        banned = self.frame.roster.banned | np.isin(loaded.source_ids, list(source_ids))
        return replace(self, frame=replace(self.frame, roster=replace(self.frame.roster, banned=banned)))

    def conclude(self, loaded: Loaded, *, explain: bool = False) -> tuple[Arrays, Conclusion]:
        """The columns of the propositions' results, and the conclusion behind them."""
        conclusion = self.method.conclude(self.frame, self.state, loaded.shard, explain=explain)
        columns = proposition_columns(loaded.shard, conclusion, self.topic.answers, self.topic.scale)
        columns["id"] = loaded.proposition_ids
        counted = loaded.shard.opinions.proposition[~self.frame.roster.banned[loaded.shard.opinions.source]]
        columns["voters"] = np.bincount(counted, minlength=loaded.shard.propositions)
        columns["priority"] = priority(self.frame, self.state, loaded.shard, conclusion)
        return columns, conclusion
