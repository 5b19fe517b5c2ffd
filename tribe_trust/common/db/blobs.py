"""Groups of numeric arrays as bytes, without pickling."""

import io
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
from django.db.models import Model
from numpy.typing import NDArray

from tribe_trust.common.db.transactions import alias, connection


def pack(**groups: Mapping[str, Any]) -> bytes:
    """Arrays that are None are left out."""
    flat = {
        f"{group}/{name}": array
        for group, arrays in groups.items()
        for name, array in arrays.items()
        if array is not None
    }
    buffer = io.BytesIO()
    np.savez(buffer, **flat)
    return buffer.getvalue()


def unpack(blob: bytes | memoryview) -> defaultdict[str, dict[str, NDArray[Any]]]:
    groups: defaultdict[str, dict[str, NDArray[Any]]] = defaultdict(dict)
    with np.load(io.BytesIO(blob)) as flat:
        for path, array in flat.items():
            group, name = path.split("/", 1)
            array.flags.writeable = False
            groups[group][name] = array
    return groups


def read(model: type[Model], pk: int, field: str) -> dict[str, dict[str, NDArray[Any]]]:
    """Not through a model instance, whose reference cycles would keep the bytes in memory."""
    blob = model._default_manager.using(alias()).values_list(field, flat=True).get(pk=pk)
    return unpack(blob) if blob else {}


def write(model: type[Model], pk: int, **fields: Any) -> None:
    if (database := connection()).vendor == "postgresql":
        # Its default compression takes longer than the work that the bytes are for.
        with database.cursor() as cursor:
            cursor.execute(
                "SELECT set_config(name, 'lz4', true) FROM pg_settings "
                "WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals)"
            )
    model._default_manager.filter(pk=pk).update(**fields)
