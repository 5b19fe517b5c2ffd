"""What the ledgers of this app share."""

from typing import Any

from tribe_trust.common.db.transactions import alias
from tribe_trust.common.imports.ledger import Ledger
from tribe_trust.common.imports.stacking import NO_FACT, Facts, Key
from tribe_trust.models import Erasure, Import, Proposition, Source, Topic
from tribe_trust.queries.scores import get_topic
from tribe_trust.services.imports import leftovers
from tribe_trust.services.scheduling import request_refit
from tribe_trust.services.standing import NEW_SOURCE
from tribe_trust.services.topics import kept


def topic_for(topic: Topic | str, *, checking: bool) -> Topic:
    """As it is now. Unless this is a check, it stays so until the transaction ends."""
    return get_topic(topic, using=alias()) if checking else kept(topic)


class TrustLedger(Ledger):
    """In a check, the topic may be one that is not stored."""

    log = Import
    erasures = Erasure
    person_column = "source"

    def __init__(self, topic: Topic | None, *, checking: bool) -> None:
        super().__init__(topic.name if topic else "", checking=checking)
        self.topic_or_none = topic
        self.topic_id = (topic and topic.pk) or 0
        # Those that have lost a fact, and may be of no use any more.
        self.loose_sources: set[int] = set()
        self.loose_propositions: set[int] = set()

    @property
    def topic(self) -> Topic:
        assert self.topic_or_none, "only evidence is imported without a topic"
        return self.topic_or_none

    def source_ids(self, keys: list[str]) -> list[int]:
        return self.ids.of(Source, keys, None, NEW_SOURCE)

    def proposition_ids(self, keys: list[str]) -> list[int]:
        return self.ids.of(Proposition, keys, {"topic": self.topic_id})

    def record_fields(self) -> dict[str, Any]:
        return {"topic": self.topic_or_none}

    def tidy(self) -> None:
        if self.loose_propositions:
            leftovers.delete_propositions(self.topic, self.loose_propositions)
        leftovers.delete_sources(self.loose_sources)


class EvidenceLedger(TrustLedger):
    has_changed = False

    def tidy(self) -> None:
        super().tidy()
        # Whoever imports a file expects to see it counted, however short it is.
        if self.has_changed:
            request_refit()


def changed_keys(before: Facts, after: Facts) -> list[Key]:
    return [key for key, (value, _) in after.items() if value != before.get(key, NO_FACT)[0]]
