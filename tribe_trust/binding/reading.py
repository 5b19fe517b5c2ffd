"""Works out which opinions the host's rows amount to."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from django.db.models import F, Model, QuerySet, Value

from tribe_trust.binding import paths
from tribe_trust.binding.wiring import Wiring, answer_text
from tribe_trust.common.db import bulk
from tribe_trust.common.keys import ANONYMOUS, key_fault

# The primary key, subject, source, answer, time and author, as the host stores them.
Row = tuple[Any, ...]
# A proposition's key and a source's.
Pair = tuple[str, str]


class Reading(NamedTuple):
    """The answer and time of each pair that has an opinion, and why each bad row was left out."""

    opinions: dict[Pair, tuple[Any, Any]]
    problems: dict[str, str]
    # The key of each subject's author, or None. Empty if the binding names no author.
    authors: dict[str, str | None]


def as_rows(wiring: Wiring, rows: QuerySet[Any]) -> "QuerySet[Any, Row]":
    """Each subject's rows, oldest first."""
    times = [F(wiring.time).asc(nulls_first=True)] if wiring.time else []
    ordered = rows.prefetch_related(None).order_by(F(wiring.subject.path), *times, "pk")
    # Expressions, because the same path may stand for two of these.
    who = ("pk", wiring.subject.path, wiring.source.path)
    extra = F(wiring.time) if wiring.time else Value(""), wiring.author or Value("")
    return ordered.values_list(*map(F, who), wiring.answer, *extra)


def read(wiring: Wiring, rows: list[Row]) -> Reading:
    """A source's latest good row counts. A blank answer there means that they have no opinion."""
    subjects = _present(wiring.subject, {row[1] for row in rows})
    sources = _sources(wiring, {row[2] for row in rows})
    faults = {key: fault for key in (*subjects.values(), *sources.values()) if (fault := key_fault(key))}
    authors = _authors_of_subjects(wiring, subjects.values())
    latest: dict[Pair, tuple[Any, Any]] = {}
    unsigned = defaultdict(list)
    problems, written = {}, {}
    for pk, subject, source, value, time, author in rows:
        if subject not in subjects or source not in sources:
            continue
        pair = subjects[subject], sources[source]
        if authors:
            author = authors.get(pair[0])
        known = author is not None and author != ""
        if wiring.binding.author is not None:
            key = f"{wiring.author_prefix}{author}"
            written[pair[0]] = key if known and not key_fault(key) else None
        if known and wiring.authors_speak and source is not None and str(author) == str(source):
            continue
        try:
            if wiring.mapping is not None and value not in wiring.mapping and value is not None:
                continue
            if faults and (fault := faults.get(pair[0]) or faults.get(pair[1])):
                raise ValueError(f"its {'subject' if pair[0] in faults else 'source'} {fault}")
            answer = answer_of(wiring, value if wiring.mapping is None else wiring.mapping.get(value))
        except (ValueError, TypeError) as error:
            problems[str(pk)] = str(error)
            continue
        if pair[1] != ANONYMOUS:
            latest[pair] = answer, time
        elif answer is not None:
            unsigned[pair].append((answer, time))
    for pair, said in unsigned.items():
        latest[pair] = _pooled(wiring, [answer for answer, _ in said]), said[-1][1]
    return Reading({pair: said for pair, said in latest.items() if said[0] is not None}, problems, written)


def answer_of(wiring: Wiring, value: Any) -> float | str | None:
    if value is None or value == "":
        return None
    if (scale := wiring.binding.scale) is None:
        if (answer := answer_text(value)) not in wiring.answers:
            raise ValueError(f"{answer!r:.60} is not one of: {', '.join(wiring.answers):.200}")
        return answer
    try:
        rating = float(value)
    except (ValueError, TypeError):
        raise ValueError(f"{value!r:.60} is not a number") from None
    if not scale[0] <= rating <= scale[1]:
        raise ValueError(f"{rating:g} is not between {scale[0]:g} and {scale[1]:g}")
    return rating


def existing(model: type[Model], keys: Iterable[str], column: str = "pk") -> dict[str, Any]:
    """One column of the objects that exist among these keys."""
    found: dict[str, Any] = {}
    for chunk in bulk.chunks(paths.parsed(model._meta.pk, keys)):
        rows = paths.every(model).filter(pk__in=chunk).values_list(F("pk"), F(column))
        found |= {str(pk): value for pk, value in rows}
    return found


def _pooled(wiring: Wiring, answers: list[Any]) -> Any:
    """The median rating or the commonest answer, so that the last visitor does not speak for them all."""
    if isinstance(answers[0], float):
        return statistics.median(answers)
    return Counter(reversed(answers)).most_common(1)[0][0]


def _present(reference: paths.Reference, values: set[Any]) -> dict[Any, str]:
    """Rows outlive what they point to where no constraint prevents it, as with a generic key."""
    keys = {value: str(value) for value in values - {None, ""}}
    if reference.enforced or reference.model is None:
        return keys
    alive = existing(reference.model, keys.values())
    return {value: key for value, key in keys.items() if key in alive}


def _sources(wiring: Wiring, values: set[Any]) -> dict[Any, str]:
    unnamed = (None, "") if wiring.binding.anonymous == "shared" else ()
    return {value: wiring.source_key(value) for value in (*_present(wiring.source, values), *unnamed)}


def _authors_of_subjects(wiring: Wiring, keys: Iterable[str]) -> dict[str, Any]:
    if wiring.subject_author is None or wiring.subject.model is None:
        return {}
    return existing(wiring.subject.model, keys, wiring.subject_author)
