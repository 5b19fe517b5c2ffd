"""Writes authors' reputations. A refit works them out, and a vote shifts its author's until the next."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
from django.db.models import Exists, OuterRef

from tribe_trust.common.columns import BLANK, Floats, Ints
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, is_guest
from tribe_trust.core import model
from tribe_trust.core.facts import Facts
from tribe_trust.core.fingerprints import SLOTS, bounded, differing
from tribe_trust.core.reputation import Prior
from tribe_trust.fields import REPUTATION
from tribe_trust.models import Proposition, Reputation, Source, Topic
from tribe_trust.queries.loading import Loaded
from tribe_trust.queries.scores import least_voters
from tribe_trust.services.disclosing import may_move
from tribe_trust.services.stored import EVIDENCE, Row, Rows, Stored, moved

PRIOR = ("prior_mean", "prior_variance")
FIELDS = (*REPUTATION, *EVIDENCE, *PRIOR, "spent")
# What members may read, each in the field "shown_" and its name.
UNSHOWN: Row = {**dict.fromkeys(REPUTATION), "voters": 0, "fingerprint": b""}
SHOWN = tuple(f"shown_{name}" for name in UNSHOWN)


def _rows(topic: Topic, authors: Sequence[int], evidence: Floats, prior: Prior) -> Rows:
    columns = topic.rules.reputations(evidence, prior) | dict(zip(EVIDENCE, evidence.T, strict=True))
    shared = {"points": None, "prior_mean": prior.mean, "prior_variance": prior.variance, "spent": b""}
    cells = zip(authors, *(column.tolist() for column in columns.values()), strict=True)
    return {author: shared | dict(zip(columns, row, strict=True)) for author, *row in cells}


def _read(topic: Topic, authors: Sequence[int], lock: bulk.Lock | None = None) -> Rows:
    keys, names = {"source": authors, "topic": [topic.pk] * len(authors)}, (*FIELDS, *SHOWN)
    return {
        author: {
            name: bytes(x) if isinstance(x, memoryview) else x for name, x in zip(names, row, strict=True)
        }
        for author, *row in bulk.lookup(Reputation, keys, ["source", *names], lock=lock)
    }


def _write(topic: Topic, rows: Rows, names: Sequence[str] = FIELDS, *, update: bool = True) -> None:
    columns = {"source": list(rows), **{name: [row[name] for row in rows.values()] for name in names}}
    bulk.insert(Reputation, columns, {"topic": topic.pk}, unique=["source", "topic"], update=update)


def introduce(topic: Topic, authors: Collection[int]) -> None:
    """Gives new authors the row that votes will shift."""
    if "score" in topic.rules.columns and (new := sorted(set(authors) - _read(topic, list(authors)).keys())):
        prior = Prior(*topic.reputations.using(alias()).values_list(*PRIOR).order_by("low").first() or ())
        _write(topic, _rows(topic, new, np.zeros((len(new), 3)), prior), update=False)


def shift(topic: Topic, results: Rows, old: Stored) -> None:
    """By the difference in these propositions' own evidence, however many others their authors have."""
    changed = [
        (old.authors[each], old.results.get(each, {}), row)
        for each, row in results.items()
        if each in old.authors
        and row["weight"] is not None
        and moved(old.results.get(each, {"weight": 0}), row, 0)
    ]
    if not changed:
        return
    # A row that another of the host's transactions holds is left to the refit, or the two could deadlock.
    rows = _read(topic, sorted({author for author, _, _ in changed}), "free" if is_guest() else "change")
    for author, before, now in changed:
        if row := rows.get(author):
            change = np.array([now[name] - (before.get(name) or 0) for name in EVIDENCE])
            slots = differing(before.get("fingerprint", b""), now["fingerprint"])
            change, spent = bounded(change, slots, row["spent"])
            evidence = np.array([[row[name] for name in EVIDENCE]]) + change
            prior = Prior(*(row[name] for name in PRIOR))
            row |= _rows(topic, [author], evidence, prior)[author] | {"spent": spent}
    _write(topic, rows)


def _voters_by_author(facts: Facts, authors: Ints) -> Ints:
    """By source: how many other people, who are not banned, have an opinion on any of its propositions."""
    voter, author = facts.opinions.source, authors[facts.opinions.proposition]
    counted = (author != BLANK) & (author != voter) & ~facts.roster.banned[voter]
    size = len(facts.roster)
    pairs = np.unique((author * size + voter)[counted])
    return np.bincount(pairs // size, minlength=size)


class Authors:
    """A refit's authors. `columns` are those of its results."""

    def __init__(
        self, topic: Topic, loaded: Loaded, learned: model.Fit[Any, Any], columns: model.Arrays
    ) -> None:
        self.topic, kind, facts = topic, topic.rules, loaded.facts
        self.ids: list[int] = []
        if facts.authors is None or "evidence" not in columns:
            return
        known = facts.authors != BLANK
        writers, place = np.unique(facts.authors[known], return_inverse=True)
        self.ids = loaded.source_ids[writers].tolist()
        self.evidence = kind.author_evidence(facts, learned, columns["evidence"])[writers]
        self.prior = kind.author_prior(self.evidence)
        self.fingerprints = np.zeros((len(writers), SLOTS), np.uint16)
        self.voters = np.zeros(len(writers), int)
        if least_voters(topic):
            np.add.at(self.fingerprints, place, columns["fingerprint"][known])
            self.voters = _voters_by_author(facts, facts.authors)[writers]

    def moved(self, tolerance: float, size: int, *, relearned: bool) -> Iterator[Rows]:
        """Those that are not stored within this tolerance, at most `size` at a time."""
        least = least_voters(self.topic)
        for begin in range(0, len(self.ids), size):
            part = slice(begin, begin + size)
            rows = _rows(self.topic, self.ids[part], self.evidence[part], self.prior)
            old = _read(self.topic, self.ids[part])
            for (author, row), voters, marks in zip(
                rows.items(), self.voters[part].tolist(), self.fingerprints[part], strict=True
            ):
                shown = {name: old[author][f"shown_{name}"] for name in UNSHOWN} if author in old else UNSHOWN
                new = row | {"voters": voters, "fingerprint": bytes(marks)}
                if least and may_move(shown, new, least, relearned=relearned or shown["score"] is None):
                    shown = new
                elif voters < least:
                    shown = shown | dict.fromkeys(REPUTATION)
                row |= {f"shown_{name}": shown[name] for name in UNSHOWN}
            if due := {
                each: row for each, row in rows.items() if each not in old or moved(old[each], row, tolerance)
            }:
                yield due

    def write(self, rows: Rows) -> None:
        # An author may have been erased since the refit read them.
        alive = bulk.lookup(Source, {"id": list(rows)}, ["id"], lock="keep")
        _write(self.topic, {author: rows[author] for (author,) in alive}, (*FIELDS, *SHOWN))

    def delete_departed(self) -> None:
        stored = Reputation.objects.filter(topic=self.topic)
        if "score" in self.topic.rules.columns:
            stored = stored.exclude(
                Exists(Proposition.objects.filter(author=OuterRef("source"), topic=self.topic))
            )
        stored.delete()
