"""What the host knows beyond opinions: traits of accounts and of opinions, and shared identifiers."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import repeat
from typing import Any

import numpy as np

from tribe_trust.common import limits
from tribe_trust.common.columns import BLANK, Bools, Coded, Columns, Floats, Ints, Table, seconds_of, text_of
from tribe_trust.core.arrays.sums import numbered, ratio, sums
from tribe_trust.core.facts import Claims
from tribe_trust.exceptions import InvalidInput

KEYS = ("source", "proposition")
# A trait's commonest categories are told apart. The rest count as one.
CATEGORIES = 8
TRUTH = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}


@dataclass(frozen=True, kw_only=True)
class Traits:
    """A checked table. A trait is numbers with NaN for unknown, or categories."""

    source: Coded
    proposition: Coded
    values: dict[str, Floats | Coded]


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """`traits` has a number or NaN for each source: the mean over its rows, by trait and category.

    Each source in `holder` has the `identifier` beside it, and no pair repeats.
    """

    traits: dict[tuple[str, str], Floats]
    holder: Ints
    identifier: Ints


def check_traits(table: Table) -> Traits:
    columns = Columns(table, "traits")
    source = columns.text("source")
    about = columns.text("proposition", required=False) if "proposition" in columns else None
    names = [name for name in table if name not in KEYS]
    # As many for accounts as for opinions.
    if len(names) > 2 * limits.TRAIT_NAMES:
        raise InvalidInput(
            f"traits has {len(names)} columns; the limit is {2 * limits.TRAIT_NAMES}", "traits"
        )
    values = {str(name): _trait(columns, name) for name in names}
    columns.check()
    return Traits(
        source=source, proposition=about or Coded(np.full(len(source.codes), BLANK), []), values=values
    )


def _trait(columns: Columns, name: str) -> Floats | Coded:
    cells = columns.cells(name)
    cells = cells.tolist() if hasattr(cells, "tolist") else list(cells)
    try:
        plain = set(map(type, cells)) <= {float, int, bool, type(None)}
        numbers = np.array(cells if plain else list(map(_number, cells)), float)
    except (ValueError, TypeError, OverflowError):
        return columns.text(name, required=False)
    columns.refuse(np.abs(numbers) > limits.TRAIT_NUMBER, name, f"must be within ±{limits.TRAIT_NUMBER:g}")
    return numbers


def _number(cell: Any) -> float:
    text = text_of(cell).strip().lower()
    if isinstance(cell, date):
        return seconds_of(cell)
    return TRUTH[text] if text in TRUTH else float(text or "nan")


def check_identifiers(table: Table) -> tuple[Coded, Coded]:
    """The columns `source` and `identifier`. A blank identifier is none."""
    columns = Columns(table, "identifiers")
    found = columns.text("source"), columns.text("identifier", required=False)
    columns.check()
    return found


def read_evidence(
    traits: Table | Traits | None,
    identifiers: Table | None,
    sources: Sequence[str],
    propositions: Sequence[str],
) -> Evidence | None:
    """Rows about other sources or propositions are left out. None if there is no table."""
    if traits is None and identifiers is None:
        return None
    by_source, size = {}, len(sources)
    if traits is not None:
        traits = traits if isinstance(traits, Traits) else check_traits(traits)
        source = places(traits.source, sources)
        here = (traits.proposition.codes == BLANK) | (places(traits.proposition, propositions) != BLANK)
        for key, numbers in _as_numbers(traits):
            rows = np.flatnonzero(here & (source != BLANK) & ~np.isnan(numbers))
            by_source[key] = ratio(
                sums(source[rows], numbers[rows], size), sums(source[rows], None, size), np.nan
            )
    holder = identifier = np.empty(0, np.intp)
    if identifiers is not None:
        who, what = check_identifiers(identifiers)
        holder = places(who, sources)
        known = (holder != BLANK) & (what.codes != BLANK)
        identifier, holder = np.divmod(numbered(what.codes[known] * size + holder[known])[0], max(size, 1))
    return Evidence(traits=by_source, holder=holder, identifier=identifier)


def _as_numbers(traits: Traits) -> Iterator[tuple[tuple[str, str], Floats]]:
    for name, value in sorted(traits.values.items()):
        if not isinstance(value, Coded):
            yield (name, ""), value
            continue
        counts = np.bincount(value.codes + 1, minlength=len(value.labels) + 1)[1:]
        for code in np.argsort(-counts, kind="stable")[:CATEGORIES]:
            yield (name, value.labels[code]), np.where(value.codes == BLANK, np.nan, value.codes == code)


def places(column: Coded, keys: Sequence[str]) -> Ints:
    """Each cell's place among the keys, or BLANK."""
    if column.labels is keys or not column.labels:
        return column.codes
    place = dict(zip(keys, range(len(keys)), strict=True))
    return np.array([*map(place.get, column.labels, repeat(BLANK)), BLANK], np.intp)[column.codes]


def vouched_by(
    traits: Traits,
    names: Collection[str],
    claims: Claims,
    sources: Sequence[str],
    propositions: Sequence[str],
) -> Bools:
    """The opinions for which one of these traits is true: their own, or their account's."""
    true = np.zeros(len(traits.source.codes), bool)
    for name in set(names) & traits.values.keys():
        if isinstance(value := traits.values[name], Coded):
            raise InvalidInput(f"the trait {name!r:.60} vouches for opinions, so it must be yes or no", name)
        true |= value > 0
    source, about = places(traits.source, sources), places(traits.proposition, propositions)
    accounts, size = source[true & (traits.proposition.codes == BLANK)], len(sources)
    pairs = (about * size + source)[true & (about != BLANK) & (source != BLANK)]
    return np.isin(claims.source, accounts) | np.isin(claims.proposition * size + claims.source, pairs)
