"""Keeps a slow download from holding the database."""

import tempfile
from collections.abc import Iterable, Iterator
from functools import partial

from tribe_trust.common.db.transactions import connection

PIECE_CHARACTERS = 256 * 1024


def spooled(pieces: Iterable[str]) -> Iterator[str]:
    """On SQLite nobody can commit while a query is being read, so the text goes to a file first."""
    if connection().vendor != "sqlite":
        yield from pieces
        return
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as file:
        file.writelines(pieces)
        file.seek(0)
        yield from map("".join, iter(partial(file.readlines, PIECE_CHARACTERS), []))
