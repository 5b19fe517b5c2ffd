"""What a change in the site's evidence does to the scores."""

from collections.abc import Collection

from tribe_trust.common import jobs
from tribe_trust.common.db import bulk
from tribe_trust.jobs import REFIT
from tribe_trust.models import Change, SourceScore, Topic

# Evidence on more sources than this has its topics refitted at once.
FEW_SOURCES = 500


def evidence_changed(source_ids: Collection[int]) -> None:
    """Only a refit learns from evidence, so each source counts towards the next one as a vote does.

    A source that no refit has seen yet has a vote waiting to be learned from, or no say at all.
    """
    topic_ids = [row[0] for row in bulk.lookup(SourceScore, {"source": sorted(source_ids)}, ["topic"])]
    alive = {row[0] for row in bulk.lookup(Topic, {"id": sorted(set(topic_ids))}, ["id"], lock="keep")}
    if len(source_ids) > FEW_SOURCES:
        jobs.mark(REFIT, alive)
    else:
        nothing_revised = {"proposition": 0, "opinions": 0, "old_status": "", "new_status": ""}
        bulk.insert(Change, {"topic": [each for each in topic_ids if each in alive]}, nothing_revised)
