"""Works out which opinions the host's rows amount to."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import date, datetime, time
from functools import lru_cache
from typing import Any, NamedTuple

from django.db import connections
from django.db.models import ExpressionWrapper, F, Field, Model, QuerySet, Value

from tribe_trust.binding.declarations import paths
from tribe_trust.binding.declarations.field_map import FieldMap, answer_text
from tribe_trust.common.clock import as_seconds
from tribe_trust.common.db import bulk
from tribe_trust.common.keys import ANONYMOUS, key_fault, pooled_answer
from tribe_trust.common.people import parsed

# The primary key, subject, source, answer, time, author and evidence, as the host stores them.
Row = tuple[Any, ...]
# Reads some rows as they are now.
Fetch = Callable[[], list[Row]]
# A proposition's key and a source's.
Pair = tuple[str, str]
# An author's key or None, by proposition.
Authors = dict[str, str | None]


class Reading(NamedTuple):
    """The answer and time of each pair that has an opinion, and why each bad row was left out."""

    opinions: dict[Pair, tuple[Any, Any]]
    problems: dict[str, str]
    # Empty if the binding names no author.
    authors: Authors
    # The cells under `FieldMap.evidence`, for each opinion of a signed-in source.
    evidence: dict[Pair, list[Any]]


def as_rows(field_map: FieldMap, rows: QuerySet[Any]) -> "QuerySet[Any, Row]":
    """Each subject's rows, oldest first."""
    times = [F(field_map.time).asc(nulls_first=True)] if field_map.time else []
    ordered = rows.prefetch_related(None).order_by(F(field_map.subject.path), *times, "pk")
    # Expressions, because the same path may stand for two of these.
    who = ("pk", field_map.subject.path, field_map.source.path)
    # Few times are ever used, and making each one aware would take a third of a sync.
    when = ExpressionWrapper(F(field_map.time), Field()) if field_map.time else Value("")
    evidence = [each.column for each in field_map.evidence]
    return ordered.values_list(*map(F, who), field_map.answer, when, field_map.author or Value(""), *evidence)


def fetcher(field_map: FieldMap, rows: QuerySet[Any]) -> Fetch:
    query = as_rows(field_map, rows)
    return lambda: list(query.all())


def seconds_reader(field_map: FieldMap, now: float) -> Callable[[Any], float | None]:
    """For the times of `as_rows`. One ahead of the clock counts as now, and one before 1970 as unknown."""
    zone = connections[field_map.database].timezone

    def seconds(moment: Any) -> float | None:
        if moment is None or moment == "":
            return None
        if isinstance(moment, datetime):
            moment = moment if moment.tzinfo else moment.replace(tzinfo=zone)
        elif isinstance(moment, date):
            moment = datetime.combine(moment, time())
        return min(count, now) if (count := float(as_seconds(moment))) >= 0 else None

    return seconds


def read(field_map: FieldMap, rows: list[Row]) -> Reading:
    """A source's latest good row counts. A blank answer there means that they have no opinion."""
    subjects = _present(field_map.subject, {row[1] for row in rows})
    sources = _sources(field_map, {row[2] for row in rows})
    faults = {key: fault for key in (*subjects.values(), *sources.values()) if (fault := key_fault(key))}
    beyond = _authors_of_subjects(field_map, subjects.values())
    mapping, has_authors = field_map.mapping, field_map.binding.author is not None
    latest: dict[Pair, tuple[Any, Any]] = {}
    unsigned = defaultdict(list)
    problems: dict[str, str] = {}
    authors: Authors = {}
    evidence: dict[Pair, list[Any]] = {}

    @lru_cache(maxsize=None, typed=True)
    def answer_to(value: Any) -> float | str | None:
        return answer_of(field_map, value if mapping is None else mapping.get(value))

    for pk, subject, source, value, when, author, *cells in rows:
        if subject not in subjects or source not in sources:
            continue
        pair = subjects[subject], sources[source]
        if has_authors:
            author = beyond.get(pair[0]) if beyond else author
            known = author is not None and author != ""
            authors[pair[0]] = f"{field_map.author_prefix}{author}" if known else None
            if known and field_map.authors_speak and source is not None and str(author) == str(source):
                continue
        try:
            if mapping is not None and value not in mapping and value is not None:
                continue
            if faults and (fault := faults.get(pair[0]) or faults.get(pair[1])):
                raise ValueError(f"its {'subject' if pair[0] in faults else 'source'} {fault}")
            answer = answer_to(value)
        except (ValueError, TypeError) as error:
            problems[str(pk)] = str(error)
            continue
        if pair[1] == ANONYMOUS:
            if answer is not None:
                unsigned[pair].append((answer, when))
        elif answer is None:
            latest.pop(pair, None)
            evidence.pop(pair, None)
        else:
            latest[pair] = answer, when
            if cells:
                evidence[pair] = cells
    for pair, said in unsigned.items():
        latest[pair] = pooled_answer([answer for answer, _ in said]), said[-1][1]
    authors |= {subject: None for subject, key in authors.items() if key and key_fault(key)}
    return Reading(latest, problems, authors, evidence)


def answer_of(field_map: FieldMap, value: Any) -> float | str | None:
    if value is None or value == "":
        return None
    if (scale := field_map.binding.scale) is None:
        if (answer := answer_text(value)) not in field_map.answers:
            raise ValueError(f"{answer!r:.60} is not one of: {', '.join(field_map.answers):.200}")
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
    for chunk in bulk.chunks(parsed(model._meta.pk, keys)):
        rows = paths.every(model).filter(pk__in=chunk).values_list(F("pk"), F(column))
        found |= {str(pk): value for pk, value in rows}
    return found


def _present(reference: paths.Reference, values: set[Any]) -> dict[Any, str]:
    """Rows outlive what they point to where no constraint prevents it, as with a generic key."""
    keys = {value: str(value) for value in values - {None, ""}}
    if reference.enforced or reference.model is None:
        return keys
    alive = existing(reference.model, keys.values())
    return {value: key for value, key in keys.items() if key in alive}


def _sources(field_map: FieldMap, values: set[Any]) -> dict[Any, str]:
    unnamed = (None, "") if field_map.binding.anonymous == "shared" else ()
    return {value: field_map.source_key(value) for value in (*_present(field_map.source, values), *unnamed)}


def _authors_of_subjects(field_map: FieldMap, keys: Iterable[str]) -> dict[str, Any]:
    if field_map.subject_author is None or field_map.subject.model is None:
        return {}
    return existing(field_map.subject.model, keys, field_map.subject_author)
