"""Imported authors. The layers are on the proposition, and hold only the ids of sources."""

from collections.abc import Collection
from typing import Any

from django.db.models import QuerySet

from tribe_trust.common.db import bulk
from tribe_trust.common.imports.ledger import Table
from tribe_trust.common.imports.stacking import Facts, Key
from tribe_trust.common.keys import ANONYMOUS
from tribe_trust.models import Proposition, Source, Topic
from tribe_trust.services.authors import set_authors
from tribe_trust.services.imports.base import TrustLedger
from tribe_trust.services.topics import check_writable


class AuthorLedger(TrustLedger):
    what = noun = unit = "authors"
    model = Proposition
    key_fields, value_fields = ("id",), ("author",)

    def __init__(self, topic: Topic, *, checking: bool) -> None:
        check_writable(topic, "authors")
        super().__init__(topic, checking=checking)

    def rows(self) -> QuerySet[Any]:
        return Proposition.objects.filter(topic=self.topic_id)

    def statements(self, table: Table) -> tuple[list[Key], list[Any]]:
        from tribe_trust.core.tables.encoding import read_authors

        written, author = read_authors(table)
        named = [key for key in author.labels if key != ANONYMOUS]
        sources = {key: (pk,) for key, pk in zip(named, self.source_ids(named), strict=True)}
        # The last place is that of a blank cell.
        authors, ids = [*map(sources.get, author.labels), None], self.proposition_ids(written.labels)
        return [(ids[code],) for code in written.codes], [authors[code] for code in author.codes]

    def read(self, keys: Collection[Key]) -> Facts:
        stored = super().read(sorted(keys)).items()
        return {key: (value if value[0] else None, text) for key, (value, text) in stored if value[0] or text}

    def save(self, before: Facts, after: Facts) -> None:
        wanted = {key[0]: value and value[0] for key, (value, _) in after.items()}
        # An earlier author who has been erased since does not come back.
        named = sorted(set(wanted.values()) - {None})
        alive = {pk for (pk,) in bulk.lookup(Source, {"id": named}, ["id"], lock="keep")}
        set_authors(self.topic, {pk: author if author in alive else None for pk, author in wanted.items()})
        keys = bulk.lookup(Proposition, {"id": list(wanted)}, ["id", "key"])
        columns = bulk.as_columns(("key", "imports"), ((key, after[pk,][1]) for pk, key in keys))
        bulk.insert(Proposition, columns, {"topic": self.topic_id}, unique=["topic", "key"], update=True)
        self.loose_propositions.update(key[0] for key, (_, text) in after.items() if text is None)
        self.loose_sources.update(
            old[0] for key, (old, _) in before.items() if old not in (None, after[key][0])
        )
