"""Records what the site knows of accounts and of single opinions."""

import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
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
from tribe_trust.common.imports import layers
from tribe_trust.common.keys import checked_key, key_fault
from tribe_trust.common.recording import Recorded
from tribe_trust.exceptions import InvalidInput, InvalidRows, Problem
from tribe_trust.models import AccountTrait, ForgottenTrait, OpinionTrait, Proposition, Topic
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
# The ids of a proposition, or None for the account itself, and of a source, and a trait's name.
TraitKey = tuple[int | None, int, str]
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
    return record_trait_rows(trait_rows(table), topic)


def trait_rows(table: Table) -> Iterator[dict[str, Any]]:
    from tribe_trust.common.columns import Columns

    columns = Columns(table, "traits")
    names = list(dict.fromkeys(["source", *table]))
    _check_count([name for name in names if name not in KEYS], 2 * limits.TRAIT_NAMES)
    rows = zip(*[columns.cells(name) for name in names], strict=True)
    return (dict(zip(names, row, strict=True)) for row in rows)


def record_trait_rows(rows: Iterable[Mapping[str, Any]], topic: Topic | str | None = None) -> Recorded:
    """The same for rows that each name their own traits. Of several on one subject, the last value counts."""
    traits, size = checked_traits(rows, topic)
    stored = store_traits(traits, topic)
    return Recorded(size, stored.new, stored.changed)


def checked_traits(rows: Iterable[Mapping[str, Any]], topic: Topic | str | None) -> tuple[Traits, int]:
    """Their values, and the number of rows."""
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
    return traits, number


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
    done, changed = _write(AccountTrait, ("source",), of_accounts)
    if here and (keys := sorted({about for _, about in traits if about is not None})):
        ids = dict(zip(keys, bulk.ids_for(Proposition, keys, {"topic": here.pk}), strict=True))
        of_opinions = {
            (ids[about], sources[key]): values for (key, about), values in traits.items() if about is not None
        }
        more, also_changed = _write(OpinionTrait, ("proposition", "source"), of_opinions)
        done, changed = done + more, changed + also_changed
    traits_changed(here, changed)
    return done


def traits_changed(topic: Topic | None, changed: Collection[TraitKey]) -> None:
    """Marks the scores that these traits bear on."""
    of_accounts = [(source, name) for proposition, source, name in changed if proposition is None]
    names = {name for _, name in of_accounts}
    # An account's trait that vouches counts at once, as a moderator's vouching does.
    if names and any(map(names.intersection, map(vouching_traits, Topic.objects.using(alias())))):
        for chunk in bulk.chunks(sorted({source for source, _ in of_accounts})):
            Said(chunk).changed()
    if topic and (vouching := vouching_traits(topic)):
        propositions_changed(topic, {each for each, _, name in changed if each and name in vouching})
    if changed:
        evidence_changed({source for _, source, _ in changed})


def _write(
    model: TraitModel, owner: tuple[str, ...], wanted: Mapping[Any, Mapping[str, Value]]
) -> tuple[Recorded, list[TraitKey]]:
    """`wanted` is keyed by the ids of the `owner` fields. Also gives the traits that changed."""
    cells = {(*ids, name): value for ids, values in wanted.items() for name, value in values.items()}
    if not cells:
        return Recorded(), []
    unique, width = (*owner, "name"), len(owner) + 1
    found = bulk.lookup(model, bulk.as_columns(unique, cells), [*unique, *TRAIT_FIELDS, "id", "imports"])
    stored = {row[:width]: (trait_fields(trait_value(*row[width:-2])), row[-2]) for row in found}
    layers.overrule(model, (row[-2:] for row in found))
    blank = trait_fields(None)
    changed = {
        key: fields
        for key, value in sorted(cells.items())
        if (fields := trait_fields(value)) != stored.get(key, (blank,))[0]
    }
    written: list[tuple[Any, ...]] = [(*key, *fields) for key, fields in changed.items() if fields != blank]
    check_names(model, {row[width - 1] for row in written} - {key[-1] for key in stored})
    bulk.insert(model, bulk.as_columns((*unique, *TRAIT_FIELDS), written), unique=unique, update=True)
    emptied = [key for key, fields in changed.items() if fields == blank]
    for chunk in bulk.chunks([stored[key][1] for key in emptied]):
        model.objects.filter(id__in=chunk).delete()
    # An undo must not bring back what the site has emptied since.
    delete_forgotten(_trait_keys(emptied))
    owners = {key[:-1] for key in changed}
    new = len(owners - {key[:-1] for key in stored})
    return Recorded(len(wanted), new, len(owners) - new), _trait_keys(changed)


def _trait_keys(keys: Iterable[tuple[Any, ...]]) -> list[TraitKey]:
    """From the unique fields of either table."""
    return [(proposition[0] if proposition else None, source, name) for *proposition, source, name in keys]


def find_forgotten(keys: Collection[TraitKey]) -> dict[TraitKey, tuple[int, str]]:
    """The id and the layers of those that an import has emptied."""
    sources, wanted = sorted({source for _, source, _ in keys}), set(keys)
    found = bulk.lookup(
        ForgottenTrait, {"source": sources}, ["proposition", "source", "name", "id", "imports"]
    )
    return {row[:3]: row[3:] for row in found if row[:3] in wanted}


def delete_forgotten(keys: Collection[TraitKey]) -> None:
    for chunk in bulk.chunks([pk for pk, _ in find_forgotten(keys).values()]):
        ForgottenTrait.objects.filter(id__in=chunk).delete()


def trait_fields(value: Value) -> tuple[bool | None, float | None, str]:
    return (
        value if isinstance(value, bool) else None,
        value if isinstance(value, float) else None,
        value if isinstance(value, str) else "",
    )


def check_names(model: TraitModel, names: set[str]) -> None:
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
