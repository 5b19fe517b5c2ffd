"""A topic's model with its stored state, ready to conclude without a refit."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tribe_trust.common.db import blobs, bulk
from tribe_trust.common.db.transactions import alias
from tribe_trust.conf import settings
from tribe_trust.core.methods import Method, named_method
from tribe_trust.core.model import AnyModel, Arrays, Conclusion, State
from tribe_trust.models import Fit, SourceScore, Topic
from tribe_trust.queries.loading import Loaded

# Raise it when a model's state changes shape or meaning. Older fits are then ignored, and made again.
STATE_FORMAT = 2


def method_options(topic: Topic) -> dict[str, Any]:
    return {**getattr(settings(), topic.method.upper()), **topic.options}


def method_of(topic: Topic) -> Method:
    return named_method(topic.method, method_options(topic))


def model_of(topic: Topic) -> AnyModel:
    return topic.rules.model(method_of(topic))


def signature(topic: Topic) -> dict[str, Any]:
    """All that a stored state depends on, apart from the facts."""
    return {
        "format": STATE_FORMAT,
        "kind": topic.kind,
        "method": topic.method,
        "options": method_options(topic),
        "range": list(topic.rules.extremes),
    }


def source_records(sources: object, count: int) -> NDArray[np.void]:
    """`State.sources` as one fixed-size record per source."""
    columns = vars(sources)
    records = np.empty(count, [(name, array.dtype, array.shape[1:]) for name, array in columns.items()])
    for name, array in columns.items():
        records[name] = array
    return records


@dataclass(frozen=True, kw_only=True)
class Fitted:
    """`state` has the rows of `loaded`'s sources. `version` is that of the stored fit which it came from."""

    topic: Topic
    loaded: Loaded
    state: State[Any, Any]
    version: int = 0

    @classmethod
    def stored(cls, topic: Topic, loaded: Loaded) -> "Fitted":
        model, roster, source_ids = model_of(topic), loaded.facts.roster, loaded.source_ids
        fits, prior = Fit.objects.using(alias()).filter(topic=topic), model.prior()
        while True:
            version, fitted_for, blob = fits.values_list("version", "signature", "state").get()
            if fitted_for != signature(topic):
                state = State(model.newcomers(roster, prior), prior)
                return cls(topic=topic, loaded=loaded, state=state, version=version)
            # By source alone, or a planner that believes the topic empty would scan it for each one.
            found = bulk.lookup(SourceScore, {"source": source_ids.tolist()}, ["source", "state", "topic"])
            rows = [row for row in found if row[2] == topic.pk]
            # A refit that was published between the two reads would mix two fits.
            if fits.filter(version=version).exists():
                break
        stored = blobs.unpack(blob)
        learned = replace(prior, **{name: array[()] for name, array in stored["topic"].items()})
        sources = model.newcomers(roster, learned)
        records = np.frombuffer(b"".join(row[1] for row in rows), stored["layout"]["sources"].dtype)
        position = np.searchsorted(source_ids, [row[0] for row in rows])
        columns = {name: column.copy() for name, column in vars(sources).items()}
        for name, column in columns.items():
            column[position] = records[name]
        return cls(
            topic=topic, loaded=loaded, state=State(replace(sources, **columns), learned), version=version
        )

    def banning(self, source_ids: Collection[int]) -> "Fitted":
        facts = self.loaded.facts
        banned = facts.roster.banned | np.isin(self.loaded.source_ids, list(source_ids))
        facts = replace(facts, roster=replace(facts.roster, banned=banned))
        return replace(self, loaded=replace(self.loaded, facts=facts))

    def conclude(self, *, explain: bool = False) -> tuple[Arrays, Conclusion]:
        """The columns of the propositions' results, and the conclusion behind them."""
        kind, facts = self.topic.rules, self.loaded.facts
        conclusion = model_of(self.topic).conclude(facts, self.state, explain=explain)
        counted = facts.opinions.proposition[~facts.roster.banned[facts.opinions.source]]
        voters = np.bincount(counted, minlength=facts.propositions)
        stored = {
            "id": self.loaded.proposition_ids,
            "voters": voters,
            "priority": kind.priority(facts, conclusion, voters),
        }
        return kind.results(facts, conclusion) | stored, conclusion
