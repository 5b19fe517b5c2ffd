"""JSON in and out, untouched by the host's parsers, renderers and negotiation."""

import json
from collections.abc import Iterable, Mapping
from typing import IO, Any

from django.conf import settings
from rest_framework import negotiation, parsers, renderers
from rest_framework.exceptions import ParseError
from rest_framework.request import Request

from tribe_trust.common import limits
from tribe_trust.common.api.errors import TooLarge


class Parser(parsers.BaseParser):
    media_type = "application/json"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        most = min(limits.REQUEST_BYTES, settings.DATA_UPLOAD_MAX_MEMORY_SIZE or limits.REQUEST_BYTES)
        body = stream.read(most + 1)
        if len(body) > most:
            raise TooLarge(f"The body is larger than {most:,} bytes.")
        try:
            # NaN gets through, so that the field that holds it is named.
            return json.loads(body)
        except (ValueError, RecursionError) as error:
            raise ParseError(f"The body is not valid JSON: {error}") from None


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
