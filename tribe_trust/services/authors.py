"""Who wrote or owns each proposition."""

from collections.abc import Iterable, Mapping

from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import writer
from tribe_trust.common.imports import layers
from tribe_trust.common.keys import ANONYMOUS
from tribe_trust.common.people import Person
from tribe_trust.common.recording import Recorded
from tribe_trust.models import Proposition, Result, Topic
from tribe_trust.queries.people import author_key
from tribe_trust.queries.scores import PropositionLike, proposition_key
from tribe_trust.services.staleness import propositions_changed
from tribe_trust.services.standing import source_ids
from tribe_trust.services.statements import Table
from tribe_trust.services.topics import check_writable, kept


@writer
def add_propositions(
    topic: Topic | str, propositions: Iterable[PropositionLike], *, author: "Person | None" = None
) -> None:
    """Open propositions for members to vote on. Trusted writers need not: they create what they name."""
    topic, keys = kept(topic), sorted(set(map(proposition_key, propositions)))
    if author is None:
        propositions_changed(topic, bulk.ids_for(Proposition, keys, {"topic": topic.pk}))
    else:
        record_authors(topic, {"proposition": keys, "source": [author_key(author)] * len(keys)})


@writer
def record_authors(topic: Topic | str, table: Table, *, by_host: bool = False) -> Recorded:
    """A table of `proposition` and `source`. The last row counts, and a blank source means no author."""
    from tribe_trust.core.tables.encoding import read_authors

    topic = kept(topic)
    check_writable(topic, "authors", by_host=by_host)
    written, author = read_authors(table)
    named = [key for key in author.labels if key != ANONYMOUS]
    sources = dict(zip(named, source_ids(named), strict=True))
    authors = [*map(sources.get, author.labels), None]
    ids = bulk.ids_for(Proposition, written.labels, {"topic": topic.pk})
    wanted = {
        ids[each]: authors[who]
        for each, who in zip(written.codes.tolist(), author.codes.tolist(), strict=True)
    }
    return Recorded(len(written.codes), *set_authors(topic, wanted))


def set_authors(topic: Topic, wanted: Mapping[int, int | None]) -> tuple[int, int]:
    """By the propositions' ids. Returns how many got their first author, and how many another or none."""
    from tribe_trust.services.reputations import introduce

    ids = sorted(wanted)
    stored = bulk.lookup(Proposition, {"id": ids}, ["id", "key", "author", "imports"], lock="change")
    layers.overrule(Proposition, ((each, imports) for each, _, _, imports in stored))
    changed = [(key, wanted[each], each, before) for each, key, before, _ in stored if wanted[each] != before]
    columns = bulk.as_columns(("key", "author"), changed)
    bulk.insert(Proposition, columns, {"topic": topic.pk}, unique=["topic", "key"], update=True)
    introduce(topic, set(columns["author"]) - {None})
    voters = dict(bulk.lookup(Result, {"proposition": ids}, ["proposition", "opinions"]))
    replaced = sum(row[3] is not None for row in changed)
    # What was said already passes to the new author in a refit, which bounds each voter.
    refit = bool(replaced) or any(voters.get(row[2]) for row in changed)
    propositions_changed(topic, {row[2] for row in changed} | (set(ids) - voters.keys()), refit=refit)
    return len(changed) - replaced, replaced
