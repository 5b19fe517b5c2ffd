"""Lists that cost the same with a million rows as with a thousand."""

from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.contrib.admin.views.main import PAGE_VAR, ChangeList
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest

COUNTED_AHEAD = 1000
LAST_PAGE = 1_000_000


class BoundedPaginator(Paginator[Any] if TYPE_CHECKING else Paginator):  # type: ignore[misc]
    """Counts only a little way past the page that was asked for."""

    def __init__(self, rows: QuerySet[Any], per_page: int, request: HttpRequest) -> None:
        super().__init__(rows, per_page)
        self.most = COUNTED_AHEAD
        with suppress(ValueError):
            self.most += per_page * (min(max(int(request.GET.get(PAGE_VAR, 1)), 1), LAST_PAGE) - 1)

    @cached_property
    def count(self) -> int:
        # In the list's own order, or PostgreSQL may leave the index that serves it.
        return int(self.object_list.values("pk")[: self.most].count())

    @property
    def capped(self) -> bool:
        return self.count == self.most


class BoundedList(ChangeList):
    def get_filters_params(self, params: Any = None) -> Any:
        found = super().get_filters_params(params)
        # PostgreSQL refuses it even in a filter.
        if any("\0" in value for values in found.values() for value in values):
            raise IncorrectLookupParameters("NUL")
        return found

    def get_results(self, request: HttpRequest) -> None:
        try:
            super().get_results(request)
        except OverflowError as error:
            raise IncorrectLookupParameters(error) from error
        self.result_list = list(self.result_list)
        self.model_admin.prepare(request, self.result_list)  # type: ignore[attr-defined]
        self.previous_url = self.page_num > 1 and self.get_query_string({PAGE_VAR: self.page_num - 1})
        more = self.page_num < self.paginator.num_pages and not (self.show_all and self.can_show_all)
        self.next_url = more and self.get_query_string({PAGE_VAR: self.page_num + 1})


class ChoiceFilter(admin.SimpleListFilter):
    """Ignores a value that is not one of its choices."""

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        known = {str(value) for value, _ in self.lookup_choices}
        return self.narrow(queryset, str(self.value())) if self.value() in known else queryset

    def narrow(self, rows: QuerySet[Any], value: str) -> QuerySet[Any]:
        raise NotImplementedError
