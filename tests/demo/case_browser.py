"""A visitor's tour of what `make demo` sets up."""

import shutil
from copy import deepcopy

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse

from config.forum.brigades import SIZE
from config.forum.models import Post, Vote

browsers = pytest.importorskip("playwright.sync_api")
expect = browsers.expect

PHONE = {"width": 375, "height": 700}

expect.set_options(timeout=30_000)


@pytest.fixture
def page(live_server, transactional_db, monkeypatch):
    """With scripts that fail, or requests that leave the site, the test fails."""
    # Playwright's event loop runs in this thread, but never during a query.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    with browsers.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, faults = browser.new_page(base_url=live_server.url, viewport=PHONE), []
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.startswith(live_server.url) or faults.append(sent.url))
        yield page
        browser.close()
    assert faults == []


def test_a_visitor_joins_votes_reports_and_starts_a_brigade(page, command):
    assert "The forum: " in command("demo", "--no-serve")
    page.goto("/api/trust/v1/docs/")
    page.get_by_role("link", name="Sign in").click()
    page.get_by_role("button", name="Join").click()
    expect(page.locator(".opblock").first).to_be_visible()

    page.goto("/")
    expect(page.locator("#hidden li b").first).to_be_visible()
    first, plain = page.locator("#ours li").first, page.locator("#plain")
    title, points = first.locator("h3").inner_text(), int(first.get_by_title("Points").inner_text())
    first.get_by_label("Vote up").click()
    expect(first.get_by_title("Points")).to_have_text(str(points + 1))
    expect(first.get_by_label("Vote up")).to_have_attribute("aria-pressed", "true")
    first.get_by_role("button", name="Report").click()
    expect(first).to_contain_text("Reported")

    page.get_by_role("button", name="Bury it").click()
    expect(page.locator(".outcome")).to_contain_text(f"{points + 1} → {points + 1 - SIZE}")
    expect(plain).not_to_contain_text(title)
    expect(first).to_contain_text(title)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    page.get_by_role("button", name="Call off").click()
    expect(plain).to_contain_text(title)


def test_both_halves_of_a_visitors_double_click_make_one_member_and_one_vote(db):
    post = Post.objects.create(author=User.objects.create(username="writer"), title="A bridge")
    first, address = Client(enforce_csrf_checks=True), reverse("forum:vote", args=[post.pk])
    form = {"value": 1, "csrfmiddlewaretoken": str(first.get(reverse("forum:join")).context["csrf_token"])}
    # The second half leaves either before the first one's cookies arrive, or after.
    early = Client(enforce_csrf_checks=True)
    early.cookies = deepcopy(first.cookies)
    assert [each.post(address, form).status_code for each in (first, early, first)] == [302] * 3
    assert (Vote.objects.count(), User.objects.filter(username__startswith="visitor").count()) == (1, 1)
