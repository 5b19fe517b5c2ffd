"""The docs page and the manual's `fetch` example, in a real browser."""

import re
import shutil
from pathlib import Path

import pytest
from django.db import connections

from tribe_trust.models import Opinion

browsing = pytest.importorskip("playwright.sync_api")

MANUAL = Path(__file__).parents[2] / "docs/reference/rest.md"

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def page(need, live_server, spam, member, settings, monkeypatch):
    """A member's tab, on a site that hides and renames its CSRF token. It may reach nothing but that site."""
    chromium = need(shutil.which("chromium"), "Chromium")
    settings.CSRF_COOKIE_HTTPONLY, settings.CSRF_HEADER_NAME = True, "HTTP_X_OWN_TOKEN"
    # Playwright runs an event loop in this thread.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    faults = []
    with browsing.sync_playwright() as playwright:
        context = playwright.chromium.launch(executable_path=chromium).new_context(base_url=live_server.url)
        context.add_cookies(
            [{"name": "sessionid", "value": member.session.session_key, "url": live_server.url}]
        )
        context.route(
            lambda url: not url.startswith(live_server.url),
            lambda route: (faults.append(route.request.url), route.abort()),
        )
        tab = context.new_page()
        tab.on("console", lambda message: message.type == "error" and faults.append(message.text))
        yield tab
        # Inside the event loop, Django opens a connection of its own.
        connections.close_all()
    assert faults == []


def test_the_docs_page_casts_a_vote(page, member):
    page.goto("/api/trust/v1/docs/")
    page.get_by_text("Cast or change my opinion.").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    browsing.expect(page.locator(".live-responses-table tbody .response-col_status")).to_have_text(
        "200", timeout=30_000
    )
    assert page.title() == "Trust API"
    assert Opinion.objects.get(source__key=member.key).answer == "no"


def test_the_fetch_example(page, votes):
    votes("spam", **{"post/42": ["yes"] * 4})
    (example,) = re.findall(r"```js\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    page.goto("/api/trust/v1/docs/")
    result, top = page.evaluate(f"async () => {{ {example}; return [result, top]; }}")
    assert (result["answer"], result["opinions"]) == ("yes", 5)
    assert [row["proposition"] for row in top["results"]][-1] == "clean"
