"""JSON in and out, untouched by the host's parsers, renderers and negotiation."""

from collections.abc import Iterable, Mapping
from io import BytesIO
from typing import IO, Any

from django.conf import settings
from rest_framework import negotiation, parsers, renderers
from rest_framework.exceptions import ParseError, UnsupportedMediaType
from rest_framework.request import Request

from tribe_trust.common import limits
from tribe_trust.common.api.errors import LengthRequired, TooLarge


class Parser(parsers.JSONParser):
    # NaN gets through, so that the field that holds it is named.
    strict = False

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        try:
            return super().parse(stream, media_type, {"encoding": "utf-8-sig"})
        except RecursionError:
            raise ParseError("The body is nested too deeply.") from None


class Renderer(renderers.JSONRenderer):
    # An error may quote half a surrogate pair, which UTF-8 cannot hold.
    ensure_ascii = True
    compact = True
    strict = True


class AlwaysJson(negotiation.DefaultContentNegotiation):
    def select_renderer(
        self, request: Request, renderers: Iterable[renderers.BaseRenderer], format_suffix: str | None = None
    ) -> tuple[renderers.BaseRenderer, str]:
        return Renderer(), Renderer.media_type


def check_length(request: Request) -> None:
    if (length := str(request.META.get("CONTENT_LENGTH"))).isdecimal():
        _check_size(int(length))


def body_of(request: Request) -> Any:
    """`request.data`, which by itself is empty for a body that comes in chunks with no Content-Length."""
    if request.stream is not None:
        return request.data
    if "wsgi.input" not in request.META:
        stream = request
    elif request.META.get("wsgi.input_terminated"):
        stream = request.META["wsgi.input"]
    elif "Transfer-Encoding" in request.headers:
        raise LengthRequired
    else:
        return {}
    body = stream.read(limits.REQUEST_BYTES + 1)
    _check_size(len(body))
    if body and not AlwaysJson().select_parser(request, [Parser()]):
        raise UnsupportedMediaType(request.content_type)
    return Parser().parse(BytesIO(body)) if body else {}


def _check_size(size: int) -> None:
    most = min(limits.REQUEST_BYTES, settings.DATA_UPLOAD_MAX_MEMORY_SIZE or limits.REQUEST_BYTES)
    if size > most:
        raise TooLarge(f"The body is larger than {most:,} bytes.")
