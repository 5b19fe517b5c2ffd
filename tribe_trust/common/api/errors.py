"""Every refusal as one JSON shape, whatever the host's exception handler is."""

from collections.abc import Iterator
from typing import Any

from django.core.exceptions import PermissionDenied, RequestDataTooBig, TooManyFieldsSent
from django.http import Http404
from rest_framework import exceptions, serializers
from rest_framework.response import Response
from rest_framework.settings import api_settings

from tribe_trust.exceptions import Conflict, InvalidInput, InvalidRows, NotFound

SHOWN_FAULTS = 100
SHOWN_CHARACTERS = 500


class FaultOut(serializers.Serializer[Any]):
    field = serializers.CharField(help_text="The field or parameter at fault, or `body`.")
    row = serializers.IntegerField(required=False, help_text="Its place in a list, counting from 1.")
    message = serializers.CharField()


class ErrorOut(serializers.Serializer[Any]):
    code = serializers.CharField()
    detail = serializers.CharField()
    faults = FaultOut(many=True)


class TooLarge(exceptions.APIException):
    status_code = 413
    default_code = "too_large"
    default_detail = "The body is larger than this site accepts."


class LengthRequired(exceptions.APIException):
    status_code = 411
    default_code = "length_required"
    default_detail = "This server cannot read a chunked body. Send it with a Content-Length."


def as_response(error: Exception, context: object) -> Response | None:
    """None for a fault of ours, which Django then logs and answers with a 500."""
    match error:
        case InvalidRows():
            return _invalid(
                [{"field": field, "row": row, "message": why} for row, field, why in error.problems]
            )
        case InvalidInput():
            field = error.field or "body"
            return _invalid([{"field": field, "message": str(error).removeprefix(f"{field}: ")}])
        case exceptions.ValidationError():
            return _invalid(list(_faults(error.detail, {"field": "body"})))
        case TooManyFieldsSent():
            return _invalid([{"field": "query", "message": "has too many parameters"}])
        case RequestDataTooBig():
            return as_response(TooLarge(), context)
        case TooLarge() | LengthRequired() | exceptions.ParseError() | exceptions.UnsupportedMediaType():
            fault = {"field": "body", "message": str(error.detail)}
            return _refusal(error.status_code, error.default_code, str(error.detail), [fault])
        case NotFound() | Http404():
            return _refusal(404, "not_found", str(error))
        case Conflict():
            return _refusal(409, "conflict", str(error))
        case PermissionDenied():
            return as_response(exceptions.PermissionDenied(), context)
        case exceptions.APIException():
            response = _refusal(error.status_code, error.default_code, str(error.detail))
            for header, name in (("WWW-Authenticate", "auth_header"), ("Retry-After", "wait")):
                if value := getattr(error, name, None):
                    response[header] = str(value)
            return response
    return None


def _faults(detail: Any, place: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if isinstance(detail, str):
        yield {**place, "message": str(detail)}
    elif isinstance(detail, list):
        for index, each in enumerate(detail):
            yield from _faults(each, place if isinstance(each, str) else {**place, "row": index + 1})
    else:
        for name, each in detail.items():
            inner = {"row": name + 1} if isinstance(name, int) else {"field": name}
            yield from _faults(each, place if name == api_settings.NON_FIELD_ERRORS_KEY else place | inner)


def _invalid(faults: list[dict[str, Any]]) -> Response:
    first = faults[0]
    row = f"row {first['row']}, " if "row" in first else ""
    more = f" (and {len(faults) - 1} more)" if len(faults) > 1 else ""
    return _refusal(400, "invalid", f"{row}{first['field']}: {first['message']}{more}", faults)


def _refusal(status: int, code: str, detail: str, faults: list[dict[str, Any]] | None = None) -> Response:
    shown = [
        fault | {name: fault[name][:SHOWN_CHARACTERS] for name in ("field", "message")}
        for fault in (faults or [])[:SHOWN_FAULTS]
    ]
    return Response({"code": code, "detail": detail[:SHOWN_CHARACTERS], "faults": shown}, status)
