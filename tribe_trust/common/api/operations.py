"""Declares a handler's input, output and access once, for both the request and the schema."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any

from django.http import HttpResponseBase
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import ListField
from rest_framework.settings import api_settings
from rest_framework.views import APIView

from tribe_trust.common.api.fields import In, Out
from tribe_trust.common.api.media import body_of
from tribe_trust.common.keys import checked_key
from tribe_trust.conf import settings


@dataclass(frozen=True, kw_only=True)
class operation:
    """The handler gets the path's arguments, and `query` and `body` if they are declared.

    It returns what `reply` describes, a page of that if `paged`, None for a 204, or a response of its own.
    Its docstring is its documentation.
    """

    name: str
    tag: str
    query: type[In] | None = None
    body: type[In] | None = None
    reply: type[Out] | None = None
    paged: bool = False
    needs: str | None = None
    # Strangers get in too, so the handler must decide what they see.
    public: bool = False
    # A key of TRIBE_TRUST["RATES"]. Writes default to "write"; reads are not counted.
    rate: str | None = None

    def __call__(self, handler: Callable[..., Any]) -> Callable[..., HttpResponseBase]:
        @wraps(handler)
        def handle(view: GenericAPIView[Any], request: Request, **arguments: Any) -> HttpResponseBase:
            # The host's prefix may capture arguments of its own.
            given = {name: arguments[name] for name in arguments if name in handler.__annotations__}
            for name, value in given.items():
                checked_key(value, name)
            query = _query(request, self.query or In)
            if self.query:
                given["query"] = query
            if self.body:
                given["body"] = self.body().run_validation(body_of(request))
            result = handler(view, **given)
            if isinstance(result, HttpResponseBase):
                return result
            if self.reply is None:
                return Response(status=204)
            data = self.reply(many=self.paged).to_representation(result)
            return view.get_paginated_response(data) if self.paged else Response(data)

        handle.operation = self  # type: ignore[attr-defined]
        return handle


def operation_of(view: APIView) -> operation | None:
    return getattr(getattr(view, str(view.request.method).lower(), None), "operation", None)


def _query(request: Request, shape: type[In]) -> Any:
    serializer, given = shape(context={"query": True}), request.query_params
    fields = serializer.fields
    # The host's own parameters are dropped, and any other unknown one is refused.
    hosts = {api_settings.URL_FORMAT_OVERRIDE, *settings().HOST_PARAMETERS}
    # It is passed as a plain dict, since DRF takes a flag that a form leaves out to be false.
    return serializer.run_validation(
        {
            name: given.getlist(name) if isinstance(fields.get(name), ListField) else given[name]
            for name in given
            if name in fields or name not in hosts
        }
    )
