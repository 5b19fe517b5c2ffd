"""The view that both apps build on. Of the host's DRF defaults, only its authentication applies."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any

from django.db import connections, transaction
from django.urls import register_converter
from django.urls.converters import StringConverter
from django.utils.cache import patch_cache_control
from rest_framework import serializers
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import NotAuthenticated, PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.settings import api_settings
from rest_framework.throttling import BaseThrottle
from rest_framework.views import APIView

from tribe_trust.common.api import errors, media
from tribe_trust.common.api.fields import In, Out
from tribe_trust.common.api.paging import Page
from tribe_trust.common.api.throttling import throttle
from tribe_trust.common.keys import checked_key
from tribe_trust.common.people import user_key

Handler = Callable[..., Any]


class KeyConverter(StringConverter):
    """A key may hold slashes, so it comes last in its route."""

    regex = r"[\s\S]+"


register_converter(KeyConverter, "trust_key")


@dataclass(frozen=True, kw_only=True)
class operation:
    """Declares a handler's input, output and access once, for both the request and the schema.

    The handler gets the path's arguments, and `query` and `body` if they are declared. It returns what
    `reply` describes, a `Page` of that if `paged`, or None for a 204. Its docstring is its documentation.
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

    def __call__(self, handler: Handler) -> Handler:
        @wraps(handler)
        def handle(view: "ApiView", request: Request, **arguments: Any) -> Response:
            # The host's prefix may capture arguments of its own.
            given = {name: arguments[name] for name in arguments if name in handler.__annotations__}
            for name, value in given.items():
                checked_key(value, name)
            if self.query:
                given["query"] = _validated(
                    self.query(data=_query(request, self.query), context={"query": True})
                )
            if self.body:
                given["body"] = _validated(self.body(data=request.data if request.stream else {}))
            return self._respond(handler(view, **given))

        handle.operation = self  # type: ignore[attr-defined]
        return handle

    def _respond(self, result: Any) -> Response:
        if self.reply is None:
            return Response(status=204)
        if isinstance(result, Page):
            row = self.reply().to_representation
            return Response({"results": [row(each) for each in result.results], "next": result.next})
        return Response(self.reply().to_representation(result))


class ApiView(APIView):
    """Closed to strangers, unless an operation is `public`."""

    parser_classes = [media.Parser]
    renderer_classes = [media.Renderer]
    content_negotiation_class = media.AlwaysJson
    versioning_class = None
    # Keeps these views out of the host's own schema.
    schema = None
    http_method_names = ["get", "head", "post", "put", "patch", "delete"]
    # Its holders are trusted back ends, and write at their higher rate.
    backend_permission: str | None = None

    @classmethod
    def as_view(cls, **options: Any) -> Any:
        # Under ATOMIC_REQUESTS, SQLite refuses to write once authentication has read. Services are atomic.
        view: Any = super().as_view(**options)
        for alias in connections:
            view = transaction.non_atomic_requests(alias)(view)
        return view

    @property
    def user(self) -> Any:
        """The signed-in user, or None."""
        user = self.request.user
        return user if getattr(user, "is_authenticated", False) and getattr(user, "is_active", True) else None

    @property
    def me(self) -> str:
        """The caller's key as a source, an advisee or a moderator."""
        self.require()
        return user_key(self.user.pk)

    def can(self, permission: str) -> bool:
        return hasattr(self.user, "has_perm") and bool(self.user.has_perm(permission))

    def require(self, permission: str | None = None) -> None:
        if self.user is None:
            raise NotAuthenticated
        if permission and not self.can(permission):
            raise PermissionDenied(f"This needs the permission {permission}.")

    def get_authenticators(self) -> list[BaseAuthentication]:
        return [each() for each in api_settings.DEFAULT_AUTHENTICATION_CLASSES]

    def get_exception_handler(self) -> Any:
        return errors.as_response

    def check_permissions(self, request: Request) -> None:
        declared = self._operation()
        if not (declared and declared.public):
            self.require(declared.needs if declared else None)

    def check_throttles(self, request: Request) -> None:
        declared = self._operation()
        rate = declared and (declared.rate or (None if request.method in ("GET", "HEAD") else "write"))
        if declared and rate:
            trusted = declared.needs or (self.backend_permission and self.can(self.backend_permission))
            throttle("backend" if trusted else rate, self.me if self.user else _address(request))

    def finalize_response(self, request: Request, response: Any, *args: Any, **kwargs: Any) -> Any:
        # A site-wide cache knows nothing of tokens, and would hand one caller's reply to the next.
        if not response.has_header("Cache-Control"):
            patch_cache_control(response, private=True, no_store=True)
        return super().finalize_response(request, response, *args, **kwargs)

    def _operation(self) -> operation | None:
        return getattr(getattr(self, str(self.request.method).lower(), None), "operation", None)


def _address(request: Request) -> str:
    """X-Forwarded-For is the caller's own word, unless the host says how many proxies add to it."""
    behind_proxies = api_settings.NUM_PROXIES is not None
    return str(BaseThrottle().get_ident(request) if behind_proxies else request.META.get("REMOTE_ADDR"))


def _query(request: Request, shape: type[In]) -> dict[str, Any]:
    """Other parameters are left alone, as the host's authentication may use some."""
    given = request.query_params
    return {
        name: given.getlist(name) if isinstance(field, serializers.ListField) else given[name]
        for name, field in shape._declared_fields.items()
        if name in given
    }


def _validated(serializer: In) -> Any:
    serializer.is_valid(raise_exception=True)
    return serializer.validated_data
