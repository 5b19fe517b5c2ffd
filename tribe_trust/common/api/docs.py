"""The schema and its docs page. They need no template, static file or network from the host."""

from collections.abc import Callable, Mapping, Sequence
from importlib.resources import files
from typing import Any, cast

from django.conf import global_settings, settings
from django.http import Http404, HttpResponse
from django.middleware.csrf import get_token
from django.shortcuts import resolve_url
from django.urls import NoReverseMatch, URLPattern, is_valid_path, path, reverse
from django.utils.html import format_html, format_html_join
from django.utils.http import urlencode
from rest_framework.authentication import BaseAuthentication, SessionAuthentication
from rest_framework.exceptions import NotAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from tribe_trust.common.api.base import ApiView

SWAGGER = ("drf_spectacular_sidecar", "static/drf_spectacular_sidecar/swagger-ui-dist")
OURS = ("tribe_trust.common.api", "page")
FILES = {
    "start.js": (OURS, "text/javascript"),
    "swagger-ui-bundle.js": (SWAGGER, "text/javascript"),
    "swagger-ui.css": (SWAGGER, "text/css"),
}
PAGES = {"tribe_trust:docs": "Trust API", "consuasor_advice:docs": "Advice API"}
POLICY = "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"
CONVENTIONS = """

**Signing in.** Requests from this page use your session. A client with a token sends that instead: press
*Authorize* to try one.

**CSRF.** With a session, every request but GET needs a CSRF token. `GET csrf/` answers
`{"header": ..., "token": ...}`; send that token in that header. This page does so for you.

**Examples** are filled in from this site's data where you have any. An operation that needs a permission says
so, and the others are open to every member."""

# Values that work for the caller, by the name of a field or parameter.
Examples = Callable[[ApiView], Mapping[str, object]]


class BrowserView(ApiView):
    def get_authenticators(self) -> list[BaseAuthentication]:
        """A browser has a session, even where the host's API takes only tokens."""
        return [*super().get_authenticators(), SessionAuthentication()]


class Schema(BrowserView):
    info: dict[str, str] = {}
    patterns: Sequence[URLPattern] = ()
    examples: Examples = cast(Any, None)

    def get(self, request: Request, **prefix: Any) -> Response:
        from tribe_trust.common.api.schema import document

        server = request.get_full_path().partition("?")[0].removesuffix("/schema/")
        return Response(document(self.info, self.patterns, server, self.examples(self)))


class Csrf(BrowserView):
    """The host may rename its CSRF cookie and header, or hide the cookie from scripts."""

    def get(self, request: Request, **prefix: Any) -> Response:
        header = settings.CSRF_HEADER_NAME.removeprefix("HTTP_").replace("_", "-")
        return Response({"header": header, "token": get_token(request)})


class Docs(BrowserView):
    """A stranger is refused with a page that leads to the sign-in."""

    title = ""

    def get(self, request: Request, **prefix: Any) -> HttpResponse:
        return self._page("index.html", user=self.user)

    def handle_exception(self, exc: Exception) -> Any:
        refusal = super().handle_exception(exc)
        if not isinstance(exc, NotAuthenticated):
            return refusal
        address = f"{_sign_in_page()}?{urlencode({'next': self.request.get_full_path()})}"
        page = self._page("stranger.html", sign_in=address)
        page.status_code = refusal.status_code
        if challenge := refusal.get("WWW-Authenticate"):
            page["WWW-Authenticate"] = challenge
        return page

    def _page(self, file: str, **parts: object) -> HttpResponse:
        pages = [(url, title) for name, title in PAGES.items() if (url := _address(name, self.kwargs))]
        links = format_html_join(" ", '<a href="{}">{}</a>', pages)
        html = format_html(_read(OURS, file).decode(), title=self.title, links=links, **parts)
        return HttpResponse(html, headers={"Content-Security-Policy": POLICY})


class DocsFile(BrowserView):
    def get(self, request: Request, file: str, **prefix: Any) -> HttpResponse:
        if file not in FILES:
            raise Http404(f"The docs page has no file {file!r}")
        place, kind = FILES[file]
        headers = {"Cache-Control": "private, max-age=3600"}
        return HttpResponse(_read(place, file), f"{kind}; charset=utf-8", headers=headers)


def documented(
    patterns: Sequence[URLPattern], title: str, description: str, examples: Examples
) -> list[URLPattern]:
    """These routes, with `schema/`, `docs/` and `csrf/`."""
    info = {"title": title, "description": description + CONVENTIONS}
    return [
        *patterns,
        path("schema/", Schema.as_view(info=info, patterns=patterns, examples=examples), name="schema"),
        path("csrf/", Csrf.as_view(), name="csrf"),
        path("docs/", Docs.as_view(title=title), name="docs"),
        path("docs/<str:file>", DocsFile.as_view(), name="docs-file"),
    ]


def _read(place: tuple[str, str], file: str) -> bytes:
    package, folder = place
    return files(package).joinpath(f"{folder}/{file}").read_bytes()


def _address(name: str, arguments: dict[str, Any] | None = None) -> str | None:
    try:
        return reverse(name, kwargs=arguments)
    except NoReverseMatch:
        return None


def _sign_in_page() -> str:
    """A site that never set LOGIN_URL may have nothing at Django's default."""
    own = resolve_url(settings.LOGIN_URL)
    if own != global_settings.LOGIN_URL or is_valid_path(own):
        return own
    return _address("rest_framework:login") or _address("admin:login") or own
