import shutil

import pytest
from django.contrib.staticfiles.handlers import StaticFilesHandler
from django.test.testcases import LiveServerThread
from playwright.sync_api import sync_playwright

from consuasor_advice import services as advice
from tests.hosts.themed.models import Member
from tests.hosts.touring import browse_admin
from tests.trust_fixtures import crowd  # noqa: F401
from tribe_trust import services
from tribe_trust.models import Source, Topic, Verdict

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def moderator(crowd):  # noqa: F811
    services.create_topic("t")
    services.record_opinions("t", crowd()[0])
    services.revise()
    advice.save_domain("d")
    return Member.objects.create(email="moderator@example.com", is_staff=True)


@pytest.fixture
def page(client, moderator, monkeypatch):
    # Playwright's event loop runs in this thread, but never during a query.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    client.force_login(moderator)
    server = LiveServerThread("127.0.0.1", StaticFilesHandler)
    server.daemon = True
    server.start()
    server.is_ready.wait()
    address = f"http://127.0.0.1:{server.port}"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(base_url=address)
        page.set_default_timeout(20_000)
        page.route(lambda url: not url.startswith(address), lambda route: route.abort())
        page.context.add_cookies(
            [{"name": "sessionid", "value": client.cookies["sessionid"].value, "url": address}]
        )
        yield page
    server.terminate()


def test_every_page_of_a_second_site_opens_and_stays_on_that_site(client, moderator):
    assert '"/admin/' not in browse_admin(client, moderator, "/office/")


def test_a_moderator_can_page_act_in_bulk_and_review(page):
    page.goto("/admin/tribe_trust/proposition/")
    page.get_by_role("link", name="Next page").click()
    page.get_by_role("link", name="Previous page").click()

    page.goto("/admin/tribe_trust/topic/")
    page.get_by_role("link", name="Upload and download").click()

    page.goto("/admin/tribe_trust/source/")
    page.locator("input.action-select").first.check()
    page.locator("select[name=action]").select_option("ban")
    page.locator("[name=index]").click()
    page.get_by_label("Reason").fill("A test")
    with page.expect_navigation():
        page.locator(".tt button.tt-button").first.click()
    assert Source.objects.filter(banned=True).count() == 1

    page.goto("/admin/tribe_trust/dashboard/")
    page.locator(".tt-top .tt-button").first.wait_for()
    page.locator(".tt a[href*=review]").first.click()
    page.locator(".tt [data-key='1']").click()
    page.locator(".tt [data-undoes]").wait_for()
    assert Verdict.objects.count() == 1


def test_the_themes_forms_carry_the_state_that_was_seen(page):
    page.goto(f"/admin/tribe_trust/topic/{Topic.objects.get().pk}/change/")
    assert page.locator("#topic_form [name=seen]").input_value()
    page.goto("/admin/tribe_trust/source/")
    assert page.locator("form [name^=seen-]").count() == page.locator("input.action-select").count() > 0


def test_a_deletion_is_confirmed_on_our_own_page(page):
    page.goto(f"/admin/tribe_trust/source/{Source.objects.first().pk}/delete/")
    before = Source.objects.count()
    with page.expect_navigation():
        page.get_by_role("button", name="Yes").click()
    assert Source.objects.count() == before - 1
