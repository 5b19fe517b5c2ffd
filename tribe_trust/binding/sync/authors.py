"""Finds where a topic's stored authors differ from those that the host's rows name."""

from collections.abc import Collection

from tribe_trust.binding.sync.host_rows import Authors
from tribe_trust.common.db import bulk
from tribe_trust.common.db.erased import erased_at
from tribe_trust.models import Erasure, Source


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
