"""Records what the site knows of accounts and of single opinions."""

import math
import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any
from uuid import UUID

from tribe_trust.common import limits
from tribe_trust.common.clock import as_seconds
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, writer
from tribe_trust.common.keys import checked_key, key_fault
from tribe_trust.common.recording import Recorded
from tribe_trust.exceptions import InvalidInput, InvalidRows, Problem
from tribe_trust.models import AccountTrait, OpinionTrait, Proposition, Topic
from tribe_trust.models.evidence import TRAIT_FIELDS
from tribe_trust.queries.evidence import trait_value, vouching_traits
from tribe_trust.services.evidence import evidence_changed
from tribe_trust.services.staleness import Said, propositions_changed
from tribe_trust.services.standing import source_ids
from tribe_trust.services.statements import Table
from tribe_trust.services.topics import kept

ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
CODE = re.compile(r"0\d{1,30}")
KEYS = ("source", "proposition")

# None is unknown.
Value = bool | float | str | None
# The traits of each source's key with a proposition's, or with None for the account itself.
Traits = Mapping[tuple[str, str | None], Mapping[str, Value]]
TraitModel = type[AccountTrait] | type[OpinionTrait]


def checked_name(name: object) -> str:
    if not isinstance(name, str) or key_fault(name) or len(name) > limits.TRAIT_NAME_LENGTH or name in KEYS:
        rule = f"text of at most {limits.TRAIT_NAME_LENGTH} characters, other than {' and '.join(KEYS)}"
        raise InvalidInput(f"a trait's name must be {rule}, and {name!r:.60} is not", "traits")
    return name


def checked_value(cell: Any) -> Value:
    """A date becomes its seconds since 1970, and a duration its seconds. Raises ValueError with the cause."""
    from tribe_trust.common.columns import text_of

    if not isinstance(cell, str) and (not text_of(cell) or cell != cell):
        return None
    if hasattr(cell, "dtype") and not cell.shape:
        cell = cell.astype(f"{cell.dtype.kind}8[us]").item() if cell.dtype.kind in "mM" else cell.item()
    if isinstance(cell, str):
        cell = _meant(cell)
    if cell is None or isinstance(cell, bool):
        return cell
    if isinstance(cell, date):
        return float(as_seconds(cell if isinstance(cell, datetime) else datetime.combine(cell, time())))
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    if isinstance(cell, Real | Decimal):
        if not -limits.TRAIT_NUMBER <= cell <= limits.TRAIT_NUMBER:  # type: ignore[operator]
            raise ValueError(f"must be a number within ±{limits.TRAIT_NUMBER:g}")
        return float(cell)
    if not isinstance(cell, str | UUID):
        raise ValueError("must be a number, yes or no, a date or a category")
    if (text := str(cell)).strip() and (fault := key_fault(text)):
        raise ValueError(fault)
    return text if text.strip() else None


def _meant(text: str) -> object:
    """What the core would take the text for, so that SQL can tell whether a trait is true."""
    from tribe_trust.core.tables.evidence import TRUTH

    if (word := text.strip().lower()) in TRUTH:
        return bool(TRUTH[word])
    with suppress(ValueError):
        if ISO_DATE.match(text):
            return datetime.fromisoformat(text)
        # With a leading zero it is a code, such as 007.
        if not CODE.fullmatch(word):
            return None if math.isnan(number := float(word)) else number
    return text


def record_traits(table: Table, topic: Topic | str | None = None) -> Recorded:
    """A table of `source` and any traits. A row with a `proposition` is about that opinion on the `topic`.

    Each cell replaces what is stored, so an empty one forgets it. Traits that have no column stay.
    """
    from tribe_trust.common.columns import Columns

    columns = Columns(table, "traits")
    names = list(dict.fromkeys(["source", *table]))
    _check_count([name for name in names if name not in KEYS], 2 * limits.TRAIT_NAMES)
    rows = zip(*[columns.cells(name) for name in names], strict=True)
    return record_trait_rows((dict(zip(names, row, strict=True)) for row in rows), topic)


def record_trait_rows(rows: Iterable[Mapping[str, Any]], topic: Topic | str | None = None) -> Recorded:
    """The same for rows that each name their own traits. Of several on one subject, the last value counts."""
    from tribe_trust.common.columns import MOST_PROBLEMS, text_of

    traits: dict[tuple[str, str | None], dict[str, Value]] = {}
    problems: list[Problem] = []
    names: set[str] = set()
    number = 0
    for number, row in enumerate(rows, 1):
        names.update(map(checked_name, row.keys() - names - set(KEYS)))
        field = "source"
        try:
            source, proposition = (text_of(row.get(name)) for name in KEYS)
            subject = checked_key(source, field), _proposition(proposition, topic)
            known = traits.setdefault(subject, {})
            for field in row.keys() - KEYS:
                value = checked_value(row[field])
                known[field] = known.get(field) if value is None else value
        except InvalidInput as error:
            field = error.field or field
            problems.append(Problem(number, field, str(error).removeprefix(f"{field} ")))
        except ValueError as error:
            problems.append(Problem(number, field, str(error)))
        if len(problems) >= MOST_PROBLEMS:
            break
    if problems:
        raise InvalidRows(problems)
    stored = store_traits(traits, topic)
    return Recorded(number, stored.new, stored.changed)


def _proposition(key: str, topic: Topic | str | None) -> str | None:
    if not key.strip():
        return None
    if topic is None:
        raise InvalidInput("proposition needs a topic", "proposition")
    return checked_key(key, "proposition")


@writer
def store_traits(traits: Traits, topic: Topic | str | None) -> Recorded:
    """For checked values. It counts accounts and opinions: those that had none of these traits are new."""
    here = None if topic is None else kept(topic)
    keys = sorted({source for source, _ in traits})
    sources = dict(zip(keys, source_ids(keys), strict=True))
    of_accounts = {(sources[key],): values for (key, about), values in traits.items() if about is None}
    done, accounts, names = _write(AccountTrait, ("source",), of_accounts)
    touched = {source for (source,) in accounts}
    # An account's trait that vouches counts at once, as a moderator's vouching does.
    if names and any(map(names.intersection, map(vouching_traits, Topic.objects.using(alias())))):
        for chunk in bulk.chunks(sorted(touched)):
            Said(chunk).changed()
    if here and (keys := sorted({about for _, about in traits if about is not None})):
        ids = dict(zip(keys, bulk.ids_for(Proposition, keys, {"topic": here.pk}), strict=True))
        of_opinions = {
            (ids[about], sources[key]): values for (key, about), values in traits.items() if about is not None
        }
        more, opinions, names = _write(OpinionTrait, ("proposition", "source"), of_opinions)
        done, touched = done + more, touched | {source for _, source in opinions}
        if names.intersection(vouching_traits(here)):
            propositions_changed(here, {proposition for proposition, _ in opinions})
    if touched:
        evidence_changed(touched)
    return done


def _write(
    model: TraitModel, owner: tuple[str, ...], wanted: Mapping[Any, Mapping[str, Value]]
) -> tuple[Recorded, set[Any], set[str]]:
    """`wanted` is keyed by the ids of the `owner` fields. Also gives the owners and names that changed."""
    cells = {(*ids, name): value for ids, values in wanted.items() for name, value in values.items()}
    if not cells:
        return Recorded(), set(), set()
    unique, width = (*owner, "name"), len(owner) + 1
    found = bulk.lookup(model, bulk.as_columns(unique, cells), [*unique, *TRAIT_FIELDS, "id"])
    stored = {row[:width]: (_as_fields(trait_value(*row[width:-1])), row[-1]) for row in found}
    blank = _as_fields(None)
    changed = {
        key: fields
        for key, value in sorted(cells.items())
        if (fields := _as_fields(value)) != stored.get(key, (blank,))[0]
    }
    written: list[tuple[Any, ...]] = [(*key, *fields) for key, fields in changed.items() if fields != blank]
    _check_names(model, {row[width - 1] for row in written} - {key[-1] for key in stored})
    bulk.insert(model, bulk.as_columns((*unique, *TRAIT_FIELDS), written), unique=unique, update=True)
    for chunk in bulk.chunks([stored[key][1] for key, fields in changed.items() if fields == blank]):
        model.objects.filter(id__in=chunk).delete()
    owners = {key[:-1] for key in changed}
    new = len(owners - {key[:-1] for key in stored})
    return Recorded(len(wanted), new, len(owners) - new), owners, {key[-1] for key in changed}


def _as_fields(value: Value) -> tuple[bool | None, float | None, str]:
    return (
        value if isinstance(value, bool) else None,
        value if isinstance(value, float) else None,
        value if isinstance(value, str) else "",
    )


def _check_names(model: TraitModel, names: set[str]) -> None:
    """Each name is a column of every refit, so the site as a whole may use only so many."""
    _check_count(names, limits.TRAIT_NAMES)
    rows = model.objects.using(alias())
    if all(rows.filter(name=name).exists() for name in names):
        return
    # One step along the index for each name, however many rows have it.
    in_use, ordered = [""], rows.order_by("name").values_list("name", flat=True)
    while name := ordered.filter(name__gt=in_use[-1]).first():
        in_use.append(name)
    _check_count(names.union(in_use[1:]), limits.TRAIT_NAMES)


def _check_count(names: Collection[str], most: int) -> None:
    if len(names) > most:
        rule = f"a site has at most {limits.TRAIT_NAMES} for accounts, and as many for opinions"
        raise InvalidInput(f"{len(names)} different traits; {rule}", "traits")
