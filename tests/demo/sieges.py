"""Sets a brigade on a topic's facts in memory, which is quick enough to try on every post."""

import time
from dataclasses import replace

import numpy as np

from config.forum.brigades import SIZE
from tribe_trust import queries
from tribe_trust.core import fuse
from tribe_trust.core.kinds import kind_of
from tribe_trust.core.tables.encoding import encode

BRIGADE = [f"brigade-{number:02}" for number in range(SIZE)]


class Siege:
    """`before`, and what `live` and `refitted` give, are results by proposition."""

    def __init__(self, topic):
        self.facts = queries.facts(topic)
        self.before = by_proposition(fuse(**self.facts).propositions)
        calm = self._encoded(self.facts["opinions"])
        self.model = calm.kind.model(self.facts["method"])
        self.members, self.state = calm.sources, self.model.fit(calm.facts()).state

    def _encoded(self, opinions):
        facts = self.facts
        return encode(
            opinions, facts["verdicts"], kind_of(facts["kind"], None, None), authors=facts["authors"]
        )

    def _with_brigade(self, post, answer):
        added = {
            "source": BRIGADE,
            "proposition": [post] * SIZE,
            "answer": [answer] * SIZE,
            "time": [time.time() + number / 100 for number in range(SIZE)],
        }
        return {
            name: [*cells, *added.get(name, [None] * SIZE)] for name, cells in self.facts["opinions"].items()
        }

    def live(self, post, answer):
        """From the state of the last refit, to which the brigade's accounts are newcomers."""
        encoded = self._encoded(self._with_brigade(post, answer))
        facts, known = encoded.facts(), [encoded.sources.index(key) for key in self.members]
        sources = self.model.newcomers(facts.roster, self.state.topic)
        columns = {name: column.copy() for name, column in vars(sources).items()}
        for name, column in columns.items():
            column[known] = getattr(self.state.sources, name)
        state = replace(self.state, sources=replace(sources, **columns))
        results = encoded.kind.results(facts, self.model.conclude(facts, state, explain=False))
        return by_proposition({"proposition": np.array(encoded.propositions), **results})

    def refitted(self, post, answer):
        """Also the groups that are shown."""
        result = fuse(**self.facts | {"opinions": self._with_brigade(post, answer)})
        return by_proposition(result.propositions), result.groups


def by_proposition(table):
    return {
        str(key): {name: column[row] for name, column in table.items()}
        for row, key in enumerate(table["proposition"])
    }
