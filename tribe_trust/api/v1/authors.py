"""Who wrote or owns each proposition, and their reputations."""

from typing import Any

from django.db.models import Exists, OuterRef

from tribe_trust import queries, services
from tribe_trust.api.v1.shared import TopicView
from tribe_trust.api.v1.sources import SourcesQuery
from tribe_trust.common.api.fields import Choice, Flag, In, Key, Number, Out, RecordedOut, Rows
from tribe_trust.common.api.operations import operation
from tribe_trust.common.api.paging import split_order
from tribe_trust.common.permissions import VIEW_TRUST, WRITE_FOR_OTHERS
from tribe_trust.queries.personal import readable

TAG = "Authors"


class AuthorsQuery(SourcesQuery):
    order = Choice(
        [sign + name for name in ("source", "score", "low", "points") for sign in ("", "-")], default="source"
    )


class ReputationOut(Out):
    source: Any = Key()
    score = Number(allow_null=True, help_text="Of their propositions, drawn towards what is usual.")
    low = Number(allow_null=True)
    high = Number(allow_null=True)
    points = Number(allow_null=True, help_text="On a vote topic: their karma.")
    withheld = Flag(help_text="Too few have voted to keep their votes secret, so the figures are null.")


class AuthorIn(In):
    proposition = Key()
    source: Any = Key(allow_null=True, help_text="Null for no author.")


class AuthorsIn(In):
    authors = Rows(AuthorIn())
    example = {"authors": [{"proposition": "42", "source": "user:7"}]}


class Authors(TopicView):
    shows_scores = True

    @operation(name="list_reputations", tag=TAG, query=AuthorsQuery, reply=ReputationOut, paged=True)
    def get(self, topic: str, query: dict[str, Any]) -> list[Any]:
        """List authors' reputations.

        Ordering by a figure leaves out those without it. On a flag topic, it needs `view_sourcescore`.
        """
        found = self.topic(topic)
        if found.rules.hides:
            self.require(VIEW_TRUST)
        written = self.allowed(found.propositions.all(), "key", found).filter(author=OuterRef("source"))
        rows = queries.reputations(found, query.get("source")).filter(Exists(written))
        secret = bool(self.least_voters(found))
        sign, name = split_order(query["order"])
        column = f"shown_{name}" if secret else name
        if name == "source":
            rows = rows.order_by(f"{sign}source__key")
        else:
            rows = rows.filter(**{f"{column}__isnull": False}).order_by(sign + column, f"{sign}id")
        listed = [{"source": each.source.key} | readable(each, shown=secret) for each in self.page(rows)]
        return [each | {"withheld": each["score"] is None} for each in listed]

    @operation(name="record_authors", tag=TAG, body=AuthorsIn, reply=RecordedOut, needs=WRITE_FOR_OTHERS)
    def post(self, topic: str, body: dict[str, Any]) -> services.Recorded:
        """Say who wrote or owns propositions, which opens those that are new."""
        return services.record_authors(self.topic(topic), body["authors"])
