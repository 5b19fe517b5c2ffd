"""Groups of numeric arrays as bytes, without pickling."""

import io
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray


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
