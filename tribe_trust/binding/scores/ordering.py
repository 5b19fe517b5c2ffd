"""What ordering by a result's column means: unrated objects last, and ties in a fixed order."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, Self

from django.db.models import F, OrderBy, Q, QuerySet

from tribe_trust.models.results import RANKINGS
from tribe_trust.storage.rankings import TIE_BREAK, ReputationColumn, ResultColumn, result_column


def rank(queryset: QuerySet[Any]) -> None:
    """Adds `Ranked` to the class of a queryset that has just been made. The host's own methods stay."""
    if not isinstance(queryset, Ranked):
        base: type = type(queryset)
        queryset.__class__ = _ranked(base)


class Ranked(QuerySet[Any] if TYPE_CHECKING else QuerySet):  # type: ignore[misc]
    """It only rewrites the arguments of public methods."""

    # Whether `order_by` has just turned an earlier order round, if there was one by the same column.
    _turned: bool | None = None

    def order_by(self, *fields: Any) -> Self:
        terms = [self._with_unrated(field, last=True) for field in fields]
        column = self._column(terms[0]) if len(terms) == 1 else None
        if isinstance(column, ResultColumn) and column.column in RANKINGS and self._takes_tie_break():
            # Pages need one fixed order, and this is the one that the index holds.
            descending = terms[0].descending
            tie = OrderBy(result_column(column.topic, TIE_BREAK), descending=descending, nulls_last=True)
            terms += [tie, "pk" if descending else "-pk"]
        ordered: Self = super().order_by(*terms)
        before, now = _first(self.query.order_by), _first(terms)
        if self._column(now) and _name(before) == _name(now):
            ordered._turned = before.descending != now.descending
        return ordered

    def earliest(self, *fields: Any) -> Any:
        return super().earliest(*(self._with_unrated(field, last=True) for field in fields))

    def latest(self, *fields: Any) -> Any:
        # Django reads this order backwards.
        return super().latest(*(self._with_unrated(field, last=False) for field in fields))

    def filter(self, *conditions: Any, **lookups: Any) -> Self:
        if len(lookups) == 1 and not conditions and (past := self._past_cursor(*next(iter(lookups.items())))):
            conditions, lookups = (past,), {}
        filtered: Self = super().filter(*conditions, **lookups)
        return filtered

    def _past_cursor(self, lookup: str, position: Any) -> Q | None:
        """A cursor paginator orders by a column, and then filters it by the text of a value that it showed.

        SQL would leave the unrated out of every later page. They lie ahead, unless the paginator is going
        back. Only an earlier order can show that it is. Without one, the best are taken to come first.
        """
        name, _, comparison = lookup.rpartition("__")
        first = _first(self.query.order_by)
        if not (isinstance(position, str) and self._column(first) and _name(first) == name):
            return None
        if comparison != ("lt" if first.descending else "gt"):
            return None
        going_back = not first.descending if self._turned is None else self._turned
        unrated = Q((f"{name}__isnull", True))
        if position == str(None):
            return ~unrated if going_back else Q(pk__in=[])
        return None if going_back else Q((lookup, position)) | unrated

    def _with_unrated(self, field: Any, *, last: bool) -> Any:
        """By itself, PostgreSQL puts NULL first when descending, and SQLite does when ascending."""
        term = field.asc() if isinstance(field, F) else field
        if isinstance(field, str):
            term = OrderBy(F(field.removeprefix("-")), descending=field.startswith("-"))
        if self._column(term) is None or term.nulls_first or term.nulls_last:
            return field
        place = {"nulls_last" if last else "nulls_first": True}
        return OrderBy(term.expression, descending=term.descending, **place)

    def _column(self, term: Any) -> ResultColumn | ReputationColumn | None:
        column = self.query.annotations.get(_name(term))
        return column if isinstance(column, ResultColumn | ReputationColumn) else None

    def _takes_tie_break(self) -> bool:
        """After `values()`, `distinct(field)` or `union()`, more terms would change the rows or fail."""
        return not (self.query.combinator or self.query.distinct_fields or self.query.selected)

    def __reduce__(self) -> tuple[Any, ...]:
        return _blank, (type(self).__bases__[0],), self.__getstate__()


def _first(terms: Sequence[Any]) -> Any:
    return terms[0] if terms else None


def _name(term: Any) -> str:
    return getattr(term.expression, "name", "") if isinstance(term, OrderBy) else ""


@cache
def _ranked(base: type) -> type[Ranked]:
    """The host's class comes first, since it may rewrite the same arguments, as translation packages do."""
    return Ranked if base is QuerySet else type(base.__name__, (base, Ranked), {})


def _blank(base: type) -> Ranked:
    return object.__new__(_ranked(base))
