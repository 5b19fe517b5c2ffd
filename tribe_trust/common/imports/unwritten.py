"""What a check would have written. A later row of the file may be about the same fact."""

import pickle
import tempfile
import weakref
from collections.abc import Collection
from typing import IO, Any

# More facts than this go to a temporary file, so that a check takes no more memory than an import.
IN_MEMORY = 250_000


class Unwritten:
    def __init__(self) -> None:
        self._latest: dict[Any, Any] = {}
        # The sorted hashes of the keys in each part of the file, and where that part starts.
        self._parts: list[tuple[Any, int]] = []
        self._file: IO[bytes] | None = None

    def update(self, facts: dict[Any, Any]) -> None:
        if len(self._latest) >= IN_MEMORY:
            self._set_aside()
        self._latest |= facts

    def find(self, keys: Collection[Any]) -> dict[Any, Any]:
        found: dict[Any, Any] = {}
        if self._file:
            hashes = _hashes(keys)
            for held, start in self._parts:
                if (held[held.searchsorted(hashes).clip(max=len(held) - 1)] == hashes).any():
                    self._file.seek(start)
                    found |= _among(pickle.load(self._file), keys)
        return found | _among(self._latest, keys)

    def _set_aside(self) -> None:
        if self._file is None:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
            weakref.finalize(self, self._file.close)
        self._parts.append((_hashes(self._latest), self._file.seek(0, 2)))
        pickle.dump(self._latest, self._file)
        self._latest = {}


def _among(facts: dict[Any, Any], keys: Collection[Any]) -> dict[Any, Any]:
    return {key: facts[key] for key in filter(facts.__contains__, keys)}


def _hashes(keys: Collection[Any]) -> Any:
    import numpy as np

    return np.sort(np.fromiter(map(hash, keys), np.int64, len(keys)))
