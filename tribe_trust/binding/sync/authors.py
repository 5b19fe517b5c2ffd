"""Finds where a topic's stored authors differ from those that the host's rows name."""

from collections.abc import Collection

from tribe_trust import services
from tribe_trust.binding.declarations.field_map import FieldMap
from tribe_trust.binding.sync.host_rows import Authors, existing
from tribe_trust.binding.sync.stored_opinions import propositions
from tribe_trust.common.db import bulk
from tribe_trust.common.db.erased import erased_at
from tribe_trust.models import Erasure, Source, Topic


def name_authors(field_map: FieldMap, topic: Topic, keys: Collection[str]) -> None:
    """For cases that may have no row in the host's table, from the subjects themselves."""
    if not (field_map.subject.model and (path := field_map.author_of_subject)):
        return
    stored = dict(propositions(topic, keys, "key", "author"))
    known = {key for key, author in stored.items() if author}
    found = existing(field_map.subject.model, set(keys) - known, path)
    named: Authors = {
        key: f"{field_map.author_prefix}{pk}" for key, pk in found.items() if pk not in (None, "")
    }
    if authors := changed_authors(dict.fromkeys(stored), named, keys):
        table = {"proposition": list(authors), "source": list(authors.values())}
        services.record_authors(topic, table, by_host=True)


def changed_authors(stored: Authors, named: Authors, spoken_of: Collection[str]) -> Authors:
    """For the propositions that are stored, and those in `spoken_of` that are about to be."""
    changed = {
        key: author
        for key, author in named.items()
        if author != stored.get(key) and (key in stored or key in spoken_of)
    }
    erased = erased_at(Erasure, filter(None, changed.values()))
    # Someone who has been erased is named only on new propositions, and only once they have come back.
    returned = {key for (key,) in bulk.lookup(Source, {"key": list(erased)}, ["key"])}
    allowed = {
        key: None if author in erased and (key in stored or author not in returned) else author
        for key, author in changed.items()
    }
    return {key: author for key, author in allowed.items() if author != stored.get(key)}
