"""A topic's model with its stored state, ready to conclude without a refit."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tribe_trust.common.columns import BLANK
from tribe_trust.common.db import blobs
from tribe_trust.conf import settings
from tribe_trust.core.facts import Roster
from tribe_trust.core.fingerprints import fingerprints
from tribe_trust.core.methods import Method, named_method
from tribe_trust.core.model import AnyModel, Arrays, Conclusion, State
from tribe_trust.models import Topic
from tribe_trust.queries import loading
from tribe_trust.queries.loading import Loaded, Part
from tribe_trust.queries.scores import least_voters
from tribe_trust.storage.fits import state_rows

# Raise it when a model's state changes shape or meaning. Older fits are then ignored, and made again.
STATE_FORMAT = 4


def method_options(topic: Topic) -> dict[str, Any]:
    return {**getattr(settings(), topic.method.upper()), **topic.options}


def method_of(topic: Topic) -> Method:
    return named_method(topic.method, method_options(topic))


def model_of(topic: Topic) -> AnyModel:
    return topic.rules.model(method_of(topic))


def signature(topic: Topic) -> dict[str, Any]:
    """All that a stored fit depends on, apart from the facts."""
    return {
        "format": STATE_FORMAT,
        "kind": topic.kind,
        "method": topic.method,
        "options": method_options(topic),
        "range": list(topic.rules.extremes),
        "least_voters": least_voters(topic),
    }


def source_records(sources: object, count: int) -> NDArray[np.void]:
    """`State.sources` as one fixed-size record per source."""
    columns = vars(sources)
    records = np.empty(count, [(name, array.dtype, array.shape[1:]) for name, array in columns.items()])
    for name, array in columns.items():
        records[name] = array
    return records


@lru_cache(maxsize=64)
def unpacked(blob: bytes) -> tuple[dict[str, Any], np.dtype[np.void]]:
    """A stored fit's `State.topic`, and the layout of its sources' records."""
    stored = blobs.unpack(blob)
    return {name: array[()] for name, array in stored["topic"].items()}, stored["layout"]["sources"].dtype


def _judging(loaded: Loaded, banned: Collection[int], cleared: Collection[int]) -> Loaded:
    roster = loaded.facts.roster
    out, spared = (np.isin(loaded.source_ids, list(ids)) for ids in (banned, cleared))
    roster = replace(roster, banned=roster.banned | out, cleared=roster.cleared & ~out | spared)
    return replace(loaded, facts=replace(loaded.facts, roster=roster))


@dataclass(frozen=True, kw_only=True)
class Fitted:
    """`state` has the rows of `loaded`'s sources. If it is not `learned`, it is only the model's prior."""

    topic: Topic
    loaded: Loaded
    state: State[Any, Any]
    learned: bool = True

    @classmethod
    def stored(cls, topic: Topic, propositions: Sequence[int], most: int | None = None) -> "Fitted":
        """Raises `loading.TooMany` if the propositions have more than `most` opinions."""
        return cls.of_parts(topic, [loading.read_part(topic, propositions, most)])

    @classmethod
    def of_parts(cls, topic: Topic, parts: list[Part]) -> "Fitted":
        """A source that was banned at the last refit stays so until the next, which learns what it is."""
        model, source_ids = model_of(topic), loading.sources_in(parts)
        rows = state_rows(topic.pk, source_ids.tolist())
        fit = rows.pop(0) if rows and rows[0][0] == 0 else None
        known = np.zeros((len(source_ids), 6))
        if rows:
            cells = np.array([row[3:] for row in rows], float)
            known[source_ids.searchsorted([row[0] for row in rows])] = np.where(np.isnan(cells), 0, cells)
        vouched, banned, cleared, hits, misses, anonymous = known.T
        roster = replace(
            Roster.of_strangers(len(source_ids)),
            ids=source_ids,
            vouched=vouched > 0,
            banned=banned > 0,
            cleared=cleared > 0,
            hits_elsewhere=hits,
            misses_elsewhere=misses,
            anonymous=anonymous > 0,
        )
        loaded, prior = loading.assembled(parts, source_ids, roster), model.prior()
        if fit is None or json.loads(fit[1]) != signature(topic):
            state = State(model.newcomers(roster, prior), prior)
            return cls(topic=topic, loaded=loaded, state=state, learned=False)
        values, layout = unpacked(bytes(fit[2]))
        learned = replace(prior, **values)
        sources, rows = model.newcomers(roster, learned), [row for row in rows if row[2] is not None]
        records = np.frombuffer(b"".join(row[2] for row in rows), layout)
        position = source_ids.searchsorted([row[0] for row in rows])
        columns = {name: column.copy() for name, column in vars(sources).items()}
        for name, column in columns.items():
            column[position] = records[name]
        return cls(topic=topic, loaded=loaded, state=State(replace(sources, **columns), learned))

    @classmethod
    def relearned(cls, topic: Topic, banned: Collection[int], cleared: Collection[int]) -> "Fitted":
        """What the refit would find if these sources were banned, and those cleared. Nothing is stored."""
        loaded = _judging(loading.load_whole(topic, lambda opinions: None), banned, cleared)
        return cls(topic=topic, loaded=loaded, state=model_of(topic).fit(loaded.facts).state)

    def banning(self, source_ids: Collection[int], cleared: Collection[int] = ()) -> "Fitted":
        return replace(self, loaded=_judging(self.loaded, source_ids, cleared))

    def conclude(self, *, explain: bool = False) -> tuple[Arrays, Conclusion]:
        """The columns of the propositions' results, and the conclusion behind them."""
        kind, facts = self.topic.rules, self.loaded.facts
        conclusion = model_of(self.topic).conclude(facts, self.state, explain=explain)
        columns = kind.results(facts, conclusion)
        stored: Arrays = {
            "id": self.loaded.proposition_ids,
            "priority": kind.priority(facts, conclusion, columns["opinions"]),
        }
        counted = columns["opinions"] if conclusion.counted is None else conclusion.counted
        stored["counted"] = counted.round().astype(int)
        if kind.hides:
            stored["hidden"] = kind.hidden(columns, self.topic.wrongly_hidden)
        if facts.authors is not None and "score" in kind.columns:
            authored = (facts.authors != BLANK)[:, None]
            stored["evidence"] = np.where(authored, kind.evidence(conclusion, columns), np.nan)
        if "evidence" in stored or least_voters(self.topic):
            stored["fingerprint"] = fingerprints(facts, self.loaded.proposition_ids)
        return columns | stored, conclusion
