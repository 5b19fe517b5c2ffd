"""The recorded rows as plain Python, with none of the package's queries in between."""

from collections import defaultdict
from typing import NamedTuple

from tribe_trust.models import Clearance, Opinion, Proposition, Source, Topic, Verdict


class Said(NamedTuple):
    """It `counts` unless its source is banned on its topic."""

    topic: int
    proposition: int
    source: int
    answer: str
    time: float
    counts: bool


def _answer(row):
    return row.answer or (f"{row.rating:g}" if row.rating is not None else "")


class Raw:
    def __init__(self):
        self.topics, self.sources = Topic.objects.in_bulk(), Source.objects.in_bulk()
        self.propositions, self.verdicts = Proposition.objects.in_bulk(), Verdict.objects.in_bulk()
        self.cleared = set(Clearance.objects.values_list("topic", "source"))
        self.by_topic, self.by_proposition, self.by_source = (defaultdict(list) for _ in range(3))
        for row in filter(_answer, Opinion.objects.all()):
            topic, source = self.propositions[row.proposition_id].topic_id, row.source_id
            counts = not self.sources[source].banned or (topic, source) in self.cleared
            said = Said(topic, row.proposition_id, source, _answer(row), row.timestamp, counts)
            self.by_topic[topic].append(said)
            self.by_proposition[said.proposition].append(said)
            self.by_source[source].append(said)

    def counted(self, proposition):
        return sum(each.counts for each in self.by_proposition[proposition])

    def on(self, topic):
        return [each for each in self.propositions.values() if each.topic_id == topic]

    def record(self, source, topic):
        """Their opinions there, and how many of those that came before a verdict were right and wrong."""
        said = [each for each in self.by_source[source] if each.topic == topic]
        judged = [
            each.answer == verdict.answer
            for each in said
            if (verdict := self.verdicts.get(each.proposition)) and each.time <= verdict.timestamp
        ]
        return len(said), sum(judged), len(judged) - sum(judged)
