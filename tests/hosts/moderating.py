"""A case's way through a real host, in a browser without JavaScript."""

import shutil
from contextlib import contextmanager

import pytest
from django.conf import settings
from django.test import Client
from django.urls import reverse
from playwright.sync_api import expect, sync_playwright

from tribe_trust import queries

PHONE = {"width": 360, "height": 700}


@pytest.fixture
def visit(live_server, monkeypatch):
    """`visit(user, path)` gives a page on which that user is signed in. Nothing leaves this machine."""
    # Playwright's event loop runs in this thread, but never during a query.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    with _browser() as browser:
        context = browser.new_context(base_url=live_server.url, viewport=PHONE, java_script_enabled=False)
        context.route(lambda url: not url.startswith(live_server.url), lambda route: route.abort())
        page = context.new_page()

        def sign_in(user, path):
            client, name = Client(), settings.SESSION_COOKIE_NAME
            client.force_login(user)
            context.add_cookies([{"name": name, "value": client.cookies[name].value, "url": live_server.url}])
            page.goto(path)
            return page

        yield sign_in


@contextmanager
def _browser():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser
        browser.close()


def uphold(visit, moderator, *shown):
    queue = reverse("admin:tribe_trust_proposition_review", args=[queries.get_topic("reported").pk])
    page = visit(moderator, queue)
    for text in shown:
        expect(page.locator(".tt-card").first).to_contain_text(text)
    page.get_by_role("button", name="Uphold").click()
    expect(page.get_by_text("Nothing to review")).to_be_visible()


def appeal_by_keyboard(visit, author, *shown):
    page = visit(author, "/trust/notices/")
    for text in ("Something of yours was hidden", "A moderator decided this.", *shown):
        expect(page.locator("article")).to_contain_text(text)
    assert page.locator("main").bounding_box()["width"] <= PHONE["width"]
    for heading in ("My notices", "Appeal"):
        expect(page.locator("h1")).to_have_text(heading)
        # Past the three links of the navigation.
        for _ in range(4):
            page.keyboard.press("Tab")
        if heading == "My notices":
            page.keyboard.press("Enter")
    page.keyboard.type("It is my shop's number.")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("Your appeal: Waiting")


def restore(visit, moderator, author):
    page = visit(moderator, reverse("admin:tribe_trust_dashboard_changelist"))
    page.get_by_role("link", name="Decide").click()
    page.locator("#result_list tbody th a").click()
    expect(page.get_by_text("It is my shop's number.")).to_be_visible()
    page.get_by_label("Reason").fill("Shops may give theirs.")
    page.get_by_role("button", name="Show it again").click()
    expect(page.get_by_text("The appeal is decided")).to_be_visible()
    latest = visit(author, "/trust/notices/").locator("article").first
    expect(latest).to_contain_text("Your appeal was accepted")
    expect(latest).to_contain_text("Shops may give theirs.")
