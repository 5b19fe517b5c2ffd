"""A moderator at work on the demo, in headless Chromium under a strict content security policy."""

import re
import shutil

import pytest
from django.contrib.staticfiles.handlers import StaticFilesHandler
from django.test.testcases import LiveServerThread

from benchmarks import admin_pages
from config import demo_trust
from tribe_trust import queries
from tribe_trust.common import jobs
from tribe_trust.models import Group, Opinion, Source, Verdict

browsers = pytest.importorskip("playwright.sync_api")
expect = browsers.expect

POLICY = "default-src 'self'; base-uri 'none'; form-action 'self'; object-src 'none'"
PHONE = {"width": 375, "height": 700}

pytestmark = pytest.mark.django_db(transaction=True)
expect.set_options(timeout=30_000)


class StrictHandler(StaticFilesHandler):
    def __call__(self, environ, start_response):
        def start(status, headers):
            return start_response(status, [*headers, ("Content-Security-Policy", POLICY)])

        return super().__call__(environ, start)


@pytest.fixture
def page(need, staff, monkeypatch):
    """Signed in, on the admin's index. A script error or a breach of the policy fails the test."""
    chromium = need(shutil.which("chromium"), "Chromium")
    # Playwright's event loop runs in this thread, but never during a query.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    session = staff("view", "settle_proposition", "moderate_source", "write_for_others").cookies["sessionid"]
    server = LiveServerThread("127.0.0.1", StrictHandler)
    server.daemon = True
    server.start()
    server.is_ready.wait()
    address, faults = f"http://127.0.0.1:{server.port}", []
    with browsers.sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(base_url=address)
        page.context.add_cookies([{"name": "sessionid", "value": session.value, "url": address}])
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        page.goto("/admin/")
        yield page
    server.terminate()
    assert faults == []


def answers():
    jobs.drain()
    return dict(queries.results(demo_trust.SCAMS).values_list("key", "answer"))


def test_find_the_ring_ban_it_see_results_change_and_undo(page):
    with jobs.postponed():
        demo_trust.populate()
    before = answers()
    ring = Group.objects.get(topic__name=demo_trust.SCAMS, kind="ring")
    members = set(ring.members.all())

    page.get_by_role("link", name="Dashboard").click()
    page.locator("section", has_text=demo_trust.SCAMS).get_by_role("link", name="Look into it").click()
    page.get_by_role("link", name=str(ring)).click()
    preview = page.locator("section", has_text="What a ban would change")
    expect(preview).to_contain_text(re.compile(r"[1-9]\d* results? would change"))
    listing = preview.locator("tbody a").first.inner_text()

    page.get_by_label("Reason").fill("They vote in step")
    page.get_by_role("button", name="Ban these accounts").click()
    expect(page.locator("main")).to_contain_text("They vote in step")
    assert set(Source.objects.filter(banned=True)) == members
    assert answers()[listing] != before[listing]

    page.reload()
    page.locator("section", has_text="Answers overturned since").get_by_role("link", name=listing).click()
    expect(page.locator("main")).to_contain_text("The source is banned")

    page.go_back()
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("main")).to_contain_text("Undone.")
    assert not Source.objects.filter(banned=True).exists()
    assert answers() == before


def test_review_by_keyboard_alone(page, spam, url):
    page.goto(url("proposition_review", spam.pk))
    subject = page.locator(".tt-subject")
    skipped = subject.inner_text()
    with page.expect_navigation():
        page.keyboard.press("s")
    settled = subject.inner_text()
    assert settled != skipped

    page.get_by_label("Reason").press_sequentially("1 look\n")
    page.keyboard.press("Tab")
    with page.expect_navigation():
        page.keyboard.press("2")
    verdict = Verdict.objects.get()
    assert (verdict.proposition.key, verdict.answer) == (settled, "no")
    assert verdict.proposition.audit_entries.get().reason == "1 look"
    assert subject.inner_text() not in (skipped, settled)

    with page.expect_navigation():
        page.keyboard.press("u")
    assert not Verdict.objects.exists()


def test_check_a_file_and_import_it_without_choosing_it_again(page, spam, url):
    page.goto(f"{url('topic_files')}?of={spam.pk}")
    for answer, report in (("maybe", "Fix these lines"), ("yes", "ready to import")):
        text = f"source,proposition,answer\ndan,post0,{answer}\n"
        page.locator("[type=file]").set_input_files(
            {"name": "a.csv", "mimeType": "text/csv", "buffer": text.encode()}
        )
        expect(page.locator("#report")).to_have_text("")
        page.get_by_role("button", name="Check the file").click()
        expect(page.locator("#report")).to_contain_text(report)
    assert Opinion.objects.count() == 24
    page.get_by_role("button", name="Import").click()
    expect(page.locator(".messagelist")).to_contain_text("1 new")
    assert Opinion.objects.count() == 25


def test_every_page_fits_a_phone(page):
    admin_pages.fill(1000)
    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme="dark")
    for name, address in admin_pages.pages().items():
        page.goto(address)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], name
