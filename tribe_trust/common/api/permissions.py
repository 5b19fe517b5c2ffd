"""Who may call an operation."""

from django.conf import settings
from django.contrib.auth.backends import RemoteUserBackend
from django.utils.module_loading import import_string
from rest_framework.authentication import BasicAuthentication, SessionAuthentication, TokenAuthentication
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.settings import api_settings
from rest_framework.views import APIView

from tribe_trust.common.api.operations import operation_of


def signs_in_by_usual_headers() -> bool:
    """Whether only `Cookie` and `Authorization` can say who calls, so that a cache can tell callers apart.

    A class of the host's own, even a subclass, may read any header, and so may a remote-user backend.
    """
    usual = {SessionAuthentication, BasicAuthentication, TokenAuthentication}
    remote = any(
        issubclass(import_string(each), RemoteUserBackend) for each in settings.AUTHENTICATION_BACKENDS
    )
    return not remote and usual.issuperset(api_settings.DEFAULT_AUTHENTICATION_CLASSES)


def is_member(request: Request) -> bool:
    """Signed in and active. A host's authentication may hand over an inactive user, or none at all."""
    user = request.user
    return bool(user and user.is_authenticated and getattr(user, "is_active", True))


def holds(request: Request, permission: str | None) -> bool:
    has_perm = getattr(request.user, "has_perm", None)
    return bool(permission and is_member(request) and has_perm and has_perm(permission))


class MayCall(BasePermission):
    """Members, unless the operation is public or needs a permission."""

    def has_permission(self, request: Request, view: APIView) -> bool:
        declared = operation_of(view)
        if declared and declared.needs:
            self.message = f"This needs the permission {declared.needs}."
            return holds(request, declared.needs)
        return is_member(request) or bool(declared and declared.public)
