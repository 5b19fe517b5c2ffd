"""The view that both apps build on. Of the host's DRF defaults, only its authentication applies."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from django.db import connections, transaction
from django.db.models import QuerySet
from django.urls import register_converter
from django.urls.converters import StringConverter
from django.utils.cache import patch_cache_control
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import NotAuthenticated, PermissionDenied
from rest_framework.generics import GenericAPIView
from rest_framework.pagination import BasePagination
from rest_framework.request import Request
from rest_framework.settings import api_settings

from tribe_trust.common import jobs
from tribe_trust.common.api import errors, media
from tribe_trust.common.api.paging import KeysetPagination
from tribe_trust.common.api.permissions import MayCall, holds, is_member
from tribe_trust.common.api.throttling import RateThrottle
from tribe_trust.common.people import user_key


class KeyConverter(StringConverter):
    """A key may hold slashes, so it comes last in its route."""

    regex = r"[\s\S]+"


register_converter(KeyConverter, "trust_key")


class ApiView(GenericAPIView[Any]):
    """Closed to strangers, unless an operation is `public`."""

    permission_classes = [MayCall]
    throttle_classes = [RateThrottle]
    pagination_class: type[BasePagination] = KeysetPagination
    filter_backends = []
    parser_classes = [media.Parser]
    renderer_classes = [media.Renderer]
    content_negotiation_class = media.AlwaysJson
    versioning_class = None
    # Keeps these views out of the host's own schema.
    schema = None
    http_method_names = ["get", "head", "post", "put", "patch", "delete"]
    # Its holders are trusted back ends, and write at their higher rate.
    backend_permission: str | None = None

    # Whether it replies with scores, which may be waiting for a refit.
    shows_scores = False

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
        return self.request.user if is_member(self.request) else None

    @property
    def me(self) -> str:
        """The caller's key as a source, an advisee or a moderator."""
        self.require()
        return user_key(self.user.pk)

    def can(self, permission: str) -> bool:
        return holds(self.request, permission)

    def require(self, permission: str | None = None) -> None:
        if self.user is None:
            raise NotAuthenticated
        if permission and not self.can(permission):
            raise PermissionDenied(f"This needs the permission {permission}.")

    def get_authenticators(self) -> list[BaseAuthentication]:
        return [each() for each in api_settings.DEFAULT_AUTHENTICATION_CLASSES]

    def get_exception_handler(self) -> Any:
        return errors.as_response

    def page(self, rows: QuerySet[Any, Any] | Sequence[Any]) -> list[Any]:
        return list(self.paginate_queryset(rows) or ())

    def is_behind(self) -> bool:
        return jobs.is_behind(type(self).__module__.partition(".")[0], only_heavy=True)

    @cached_property
    def is_stale(self) -> bool:
        """Asked once, so that a reply's tag and its header agree."""
        return self.shows_scores and self.is_behind()

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        # Before authentication, whose CSRF check reads the body.
        media.check_length(request)
        super().initial(request, *args, **kwargs)

    def finalize_response(self, request: Request, response: Any, *args: Any, **kwargs: Any) -> Any:
        # A site-wide cache knows nothing of tokens, and would hand one caller's reply to the next.
        if not response.has_header("Cache-Control"):
            patch_cache_control(response, private=True, no_store=True)
        if response.status_code in (200, 304) and self.is_stale:
            response["Scores-Stale"] = "true"
        return super().finalize_response(request, response, *args, **kwargs)
