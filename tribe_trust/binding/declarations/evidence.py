"""The columns from which a binding reads traits, identifiers and the details of reports."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from django.db.models import Expression, F, Subquery

from tribe_trust.binding.declarations import paths
from tribe_trust.binding.declarations.declaration import Declaration
from tribe_trust.binding.declarations.paths import InvalidBinding
from tribe_trust.common import limits
from tribe_trust.exceptions import InvalidInput
from tribe_trust.identifiers import SimilarText
from tribe_trust.services.identifiers import TYPE, TYPE_RULE
from tribe_trust.services.traits import checked_name

Selected = F | Expression | Subquery
DETAILS = ("reason", "note")


class EvidenceColumn(NamedTuple):
    """`argument` is the one of `bind` that names it. An identifier's `name` is its type."""

    argument: str
    name: str
    column: Selected
    is_text: bool


def evidence_columns(
    binding: Declaration, resolve: Callable[[Any, str], Selected]
) -> Iterator[EvidenceColumn]:
    """`resolve` takes a path or an expression, and what to call it in an error."""
    for argument in ("traits", "account_traits", "identifiers"):
        given = getattr(binding, argument) or {}
        if not isinstance(given, Mapping) or len(given) > limits.TRAIT_NAMES:
            raise InvalidBinding(
                f"{argument} must map at most {limits.TRAIT_NAMES} names to field paths or expressions",
                paths.BAD_OPTION,
            )
        for name, column in given.items():
            _check_name(argument, name)
            is_text = argument == "identifiers" and isinstance(column, SimilarText)
            selected = resolve(column.column if is_text else column, f"{argument}[{name!r}]")
            yield EvidenceColumn(argument, name, selected, is_text)
    for argument in DETAILS:
        if (column := getattr(binding, argument)) is not None:
            yield EvidenceColumn(argument, argument, resolve(column, argument), is_text=False)


def _check_name(argument: str, name: object) -> None:
    if argument == "identifiers":
        if not (isinstance(name, str) and TYPE.fullmatch(name)):
            raise InvalidBinding(f"identifiers: a type is {TYPE_RULE}, not {name!r:.60}", paths.BAD_OPTION)
        return
    try:
        checked_name(name)
    except InvalidInput as error:
        raise InvalidBinding(f"{argument}: {error}", paths.BAD_OPTION) from None
