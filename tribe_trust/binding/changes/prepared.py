"""The two queries that a single save makes of the host's table. Building one costs five times its run."""

from functools import lru_cache, partial

from tribe_trust.binding.declarations import paths
from tribe_trust.binding.declarations.field_map import FieldMap
from tribe_trust.binding.sync.host_rows import Fetch, Pair, Row, as_rows
from tribe_trust.common.db.prepared import Prepared, Slot
from tribe_trust.common.keys import ANONYMOUS
from tribe_trust.common.people import parsed


def pair_rows(field_map: FieldMap, pair: Pair) -> Fetch | None:
    """What `as_rows` gives for one source on one subject. None if that query is not the same each time."""
    values = (
        *parsed(field_map.subject.field, [pair[0]]),
        *parsed(field_map.source.field, [pair[1].removeprefix(field_map.prefix)]),
    )
    if (
        not paths.is_plain(field_map.model._default_manager)
        or pair[1] == ANONYMOUS
        or len(values) < len(pair)
    ):
        return None
    return partial(_of_pair(field_map, field_map.database, field_map.content_types()), *values)


def row_ends(field_map: FieldMap, pk: object) -> list[Row]:
    """The primary key, subject and source of one row, whether it counts or not."""
    return _of_row(field_map, field_map.database, field_map.content_types())(pk)


# The arguments after `field_map` are all else that the SQL depends on.
@lru_cache
def _of_pair(field_map: FieldMap, *_: object) -> Prepared:
    ends = [
        (end.path, Slot(place, end.field)) for place, end in enumerate((field_map.subject, field_map.source))
    ]
    return Prepared(as_rows(field_map, field_map.counted().filter(*ends)))


@lru_cache
def _of_row(field_map: FieldMap, *_: object) -> Prepared:
    rows = field_map.about_subjects(paths.every(field_map.model)).filter(pk=Slot(0, field_map.model._meta.pk))
    return Prepared(rows.values_list("pk", field_map.subject.path, field_map.source.path))
