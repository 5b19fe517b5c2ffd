"""What the ledgers of opinions and verdicts share: a topic's answers."""

from typing import Any

from django.db.models import QuerySet

from tribe_trust.common.imports.ledger import Table
from tribe_trust.exceptions import Conflict, InvalidInput
from tribe_trust.fields import VALUE_FIELDS
from tribe_trust.models import Topic
from tribe_trust.services.imports import leftovers
from tribe_trust.services.imports.base import TrustLedger
from tribe_trust.services.statements import admit_answers, as_fields, checked_statements
from tribe_trust.services.topics import check_fits


class StatementLedger(TrustLedger):
    def __init__(self, topic: Topic, *, checking: bool) -> None:
        super().__init__(topic, checking=checking)
        self.old_answers = list(topic.answers)

    def rows(self) -> QuerySet[Any]:
        return self.model._default_manager.filter(proposition__topic=self.topic_id)

    def fields_of(self, table: Table) -> Table:
        """The batch as the model's fields, with all of VALUE_FIELDS."""
        statements = checked_statements(self.topic, table, self.what)
        admit_answers(self.topic, statements.answers, save=not self.checking)
        ids = {"proposition": self.proposition_ids(statements.proposition.labels)}
        if "source" in self.key_fields:
            ids["source"] = self.source_ids(statements.source.labels)
        return dict.fromkeys(VALUE_FIELDS, [None] * len(table["proposition"])) | as_fields(statements, ids)

    def new_answers(self) -> list[str]:
        return [answer for answer in self.topic.answers if answer not in self.old_answers]

    def notes(self) -> list[str]:
        added = ", ".join(map(repr, self.new_answers()))
        return [f"New answers: {added:.300}."] if added else []

    def record_fields(self) -> dict[str, Any]:
        return super().record_fields() | {"new_answers": self.new_answers()}

    def tidy(self) -> None:
        if not self.has_undone:
            return
        try:
            check_fits(self.topic)
        except InvalidInput:
            raise Conflict(
                f"What that import overwrote no longer fits the answers or scale of {self.topic.name!r}"
            ) from None
        super().tidy()
        leftovers.remove_answers(self.topic)
