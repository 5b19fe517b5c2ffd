"""Deletes the propositions, sources and answers that only an import, now undone, had a use for."""

import json
from collections.abc import Collection
from contextlib import suppress

from django.db.models import Exists, OuterRef, Q

from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias
from tribe_trust.common.imports.key_ids import created_by, unused
from tribe_trust.exceptions import InvalidInput
from tribe_trust.models import (
    AuditEntry,
    Effect,
    Group,
    Opinion,
    PastOpinion,
    Proposition,
    Reputation,
    Result,
    Source,
    SourceScore,
    Topic,
    TrustSnapshot,
    Verdict,
)
from tribe_trust.queries.imports import former_authors
from tribe_trust.services import topics

# The reasons in the moderation log for what an import does to verdicts.
IMPORTED, TAKEN_BACK = "Imported from a file", "The import was undone or replaced"


def delete_propositions(topic: Topic, ids: Collection[int]) -> None:
    """Those that the site itself has opened for votes stay."""
    judged = AuditEntry.objects.filter(proposition=OuterRef("pk")).exclude(reason__in=[IMPORTED, TAKEN_BACK])
    for chunk in bulk.chunks(created_by(topic.imports.all(), Proposition, sorted(ids))):
        bare = unused(Proposition, chunk, [Result, Effect, AuditEntry, Group.propositions.through])
        if (going := bare.filter(~Exists(judged), author=None, imports=None)).exists():
            topics.delete_propositions(going)


def delete_sources(ids: Collection[int]) -> None:
    """Of a source without standing, facts or a log, nothing is known but its key."""
    if not ids:
        return
    waiting = {author for _, author in former_authors()}
    for chunk in bulk.chunks(sorted(set(ids) - waiting)):
        bare = unused(Source, chunk, [SourceScore, Reputation, TrustSnapshot])
        bare.filter(vouched=False, banned=False, marked="").delete()


def remove_answers(topic: Topic) -> None:
    """A mistyped answer would otherwise stay among those that the topic's results weigh."""
    brought = {answer for each in topic.imports.values_list("new_answers", flat=True) for answer in each}
    wanted = [answer for answer in topic.answers if answer not in brought or _is_given(topic, answer)]
    if topic.open_answers and wanted != topic.answers:
        # Evidence for and against needs yes and no, though it names neither.
        with suppress(InvalidInput):
            topics.configure_topic(topic, answers=wanted)


def _is_given(topic: Topic, answer: str) -> bool:
    """Also by a value that is kept for undoing."""
    stored, kept = Q(answer=answer), Q(imports__contains=json.dumps(answer))
    return any(
        model.objects.using(alias()).filter(given, proposition__topic=topic).exists()
        for model, given in ((Opinion, stored | kept), (Verdict, stored | kept), (PastOpinion, stored))
    )
