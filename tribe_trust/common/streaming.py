"""Downloads that are never held in memory whole, under WSGI or ASGI."""

from collections.abc import AsyncIterator, Generator, Iterable, Mapping

from asgiref.sync import sync_to_async
from django.http import HttpRequest, StreamingHttpResponse
from django.utils.encoding import force_bytes

# Under ASGI, each piece costs a switch of threads.
PIECE_BYTES = 64 * 1024


def streamed(
    request: HttpRequest,
    parts: Iterable[str | bytes],
    content_type: str,
    headers: Mapping[str, str | None] | None = None,
) -> StreamingHttpResponse:
    """Django reads an iterator to its end before sending any of it, unless it is of the server's own kind."""
    pieces = _joined(parts)
    content = _asynchronous(pieces) if hasattr(request, "scope") else pieces
    return StreamingHttpResponse(content, content_type=content_type, headers=headers)


def _joined(parts: Iterable[str | bytes]) -> Generator[bytes, None, None]:
    piece = bytearray()
    for part in parts:
        piece += force_bytes(part)
        if len(piece) >= PIECE_BYTES:
            yield bytes(piece)
            piece.clear()
    yield bytes(piece)


async def _asynchronous(pieces: Generator[bytes, None, None]) -> AsyncIterator[bytes]:
    """The pieces are made in the view's thread, which owns the database connection."""
    following = sync_to_async(lambda: next(pieces, None))
    try:
        while (piece := await following()) is not None:
            yield piece
    finally:
        await sync_to_async(pieces.close)()
