"""The one question that every worker keeps asking of the marks."""

from collections.abc import Collection

from tribe_trust.common.db import sql
from tribe_trust.models import Mark


def jobs_due(names: Collection[str], now: float) -> list[str]:
    """Those that have a mark which is due. It is one statement, with one index probe for each."""
    probe = f"SELECT job FROM {Mark._meta.db_table} WHERE job = %s AND due <= %s LIMIT 1"
    probes = " UNION ALL ".join([f"SELECT * FROM ({probe}) AS probe"] * len(names))
    return [name for (name,) in sql.select(probes, [value for name in names for value in (name, now)])]
