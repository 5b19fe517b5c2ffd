"""The schema and its docs page. They need no template, static file or network from the host."""

from collections.abc import Sequence
from importlib.resources import files
from typing import Any

from django.conf import settings
from django.http import FileResponse, Http404
from django.middleware.csrf import get_token
from django.urls import URLPattern, path
from rest_framework.authentication import BaseAuthentication, SessionAuthentication
from rest_framework.request import Request
from rest_framework.response import Response

from tribe_trust.common.api.base import ApiView

SWAGGER = ("drf_spectacular_sidecar", "static/drf_spectacular_sidecar/swagger-ui-dist")
OURS = ("tribe_trust.common.api", "page")
FILES = {
    "index.html": (OURS, "text/html"),
    "start.js": (OURS, "text/javascript"),
    "swagger-ui-bundle.js": (SWAGGER, "text/javascript"),
    "swagger-ui.css": (SWAGGER, "text/css"),
}
POLICY = "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"


class BrowserView(ApiView):
    def get_authenticators(self) -> list[BaseAuthentication]:
        """A browser has a session, even where the host's API takes only tokens."""
        return [*super().get_authenticators(), SessionAuthentication()]


class Schema(BrowserView):
    title = ""
    description = ""
    patterns: Sequence[URLPattern] = ()

    def get(self, request: Request, **prefix: Any) -> Response:
        from tribe_trust.common.api.schema import document

        server = request.get_full_path().partition("?")[0].removesuffix("/schema/")
        return Response(
            document({"title": self.title, "description": self.description}, self.patterns, server, {})
        )


class Csrf(BrowserView):
    """The host may rename its CSRF cookie and header, or hide the cookie from scripts."""

    def get(self, request: Request, **prefix: Any) -> Response:
        header = settings.CSRF_HEADER_NAME.removeprefix("HTTP_").replace("_", "-")
        return Response({"header": header, "token": get_token(request)})


class Docs(BrowserView):
    def get(self, request: Request, file: str = "index.html", **prefix: Any) -> FileResponse:
        if file not in FILES:
            raise Http404(f"The docs page has no file {file!r}")
        (package, folder), kind = FILES[file]
        return FileResponse(
            files(package).joinpath(f"{folder}/{file}").open("rb"),
            content_type=f"{kind}; charset=utf-8",
            headers={"Cache-Control": "private, max-age=3600", "Content-Security-Policy": POLICY},
        )


def documented(patterns: Sequence[URLPattern], title: str, description: str) -> list[URLPattern]:
    """These routes, with `schema/`, `docs/` and `csrf/`."""
    schema = Schema.as_view(title=title, description=description, patterns=patterns)
    return [
        *patterns,
        path("schema/", schema, name="schema"),
        path("csrf/", Csrf.as_view(), name="csrf"),
        path("docs/", Docs.as_view(), name="docs"),
        path("docs/<str:file>", Docs.as_view(), name="docs-file"),
    ]
