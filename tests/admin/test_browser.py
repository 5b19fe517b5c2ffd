"""A moderator at work, in headless Chromium under a strict content security policy."""

import shutil

import pytest
from django.contrib.auth.models import User
from django.contrib.staticfiles.handlers import StaticFilesHandler
from django.test.testcases import LiveServerThread

from benchmarks import admin_pages
from tribe_trust import queries, services
from tribe_trust.common import jobs
from tribe_trust.models import Opinion, Proposition, Source, Verdict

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


@pytest.fixture(scope="module")
def browser(need):
    chromium = need(shutil.which("chromium"), "Chromium")
    with pytest.MonkeyPatch.context() as patch, browsers.sync_playwright() as playwright:
        # Playwright's event loop runs in this thread, but never during a query.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, staff):
    """Signed in. A script error or a breach of the policy fails the test."""
    acts = ("settle_proposition", "moderate_source", "write_for_others", "add_topic")
    session = staff("view", *acts).cookies["sessionid"]
    server = LiveServerThread("127.0.0.1", StrictHandler)
    server.daemon = True
    server.start()
    server.is_ready.wait()
    address, faults = f"http://127.0.0.1:{server.port}", []
    page = browser.new_page(base_url=address)
    page.context.add_cookies([{"name": "sessionid", "value": session.value, "url": address}])
    page.on("pageerror", faults.append)
    page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
    yield page
    page.close()
    server.terminate()
    assert faults == []


def says(page, text):
    expect(page.locator("main")).to_contain_text(text)


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).click()


def banned():
    return set(Source.objects.filter(banned=True))


def test_look_into_a_burst_ban_it_see_what_moved_and_undo(page, burst, url):
    services.cast(services.create_topic("other"), "bomber0", "thing", "a")
    services.cast("stars", "bomber1", "lonely", 5)
    jobs.drain()
    before = queries.result("stars", "bombed").score
    page.goto(url("dashboard_changelist"))
    expect(page.get_by_role("link", name="Trust API")).to_have_attribute("href", "/api/trust/v1/docs/")
    page.get_by_role("link", name="Look into it").click()
    page.get_by_role("link", name=str(burst)).click()
    expect(page.get_by_role("img", name="Votes over time")).to_be_visible()

    expect(page.locator("#preview")).not_to_contain_text("where they voted")
    page.get_by_role("checkbox", name="Spare bomber7").check()
    press(page, "other")
    says(page, "What a ban would change on other")
    expect(page.get_by_role("checkbox", name="Spare bomber7")).to_be_checked()
    page.get_by_role("checkbox", name="Spare bomber7").uncheck()
    page.get_by_role("button", name="Ban these accounts").dblclick(delay=30)
    says(page, "Was it a mistake?")
    assert banned() == set(Source.objects.filter(key__startswith="bomber"))

    jobs.drain()
    page.reload()
    says(page, "results changed")
    assert {"thing", "lonely"} <= set(page.locator(".tt-flips tbody a").all_inner_texts())
    services.unban("bomber3")
    services.ban("bomber3")
    press(page, "Undo")
    says(page, "acted on “bomber3” in the meantime")
    press(page, "Undo")
    assert [each.key for each in banned()] == ["bomber3"]
    jobs.drain()
    assert queries.result("stars", "bombed").score == pytest.approx(before, abs=0.05)

    page.goto(url("auditentry_changelist"))
    expect(page.locator("#result_list tbody tr")).to_have_count(4)
    says(page, "and 39 more")


def test_from_a_target_to_its_burst_and_dismiss_it(page, burst, url):
    page.goto(url("proposition_change", Proposition.objects.get(key="bombed").pk))
    page.get_by_role("link", name=str(burst)).click()
    press(page, "Dismiss as harmless")
    says(page, "Cleared")
    jobs.drain()
    page.get_by_role("link", name="bomber0").click()
    says(page, "Cleared here")
    says(page, "Their vote typically weighs")


def test_an_appeal_is_cleared_on_one_topic(page, spam, url):
    services.cast(spam, "eve", "lonely", "yes")
    services.ban("eve")
    services.appeal(spam, "eve", "I meant well")
    page.goto(url("proposition_change", Proposition.objects.get(key="lonely").pk))
    says(page, "Not rated yet")
    page.goto(url("dashboard_changelist"))
    page.get_by_role("link", name="Decide").click()
    page.get_by_role("link", name="eve").click()
    says(page, "I meant well")
    page.get_by_label("Reason").fill("Fair enough")
    press(page, "Clear on this topic")
    jobs.drain()
    assert queries.result(spam, "lonely").opinions == 1


def test_review_by_keyboard_alone(page, spam, url):
    page.goto(url("proposition_review", spam.pk))
    subject = page.locator(".tt-subject")
    skipped = subject.inner_text()
    page.keyboard.press("s")
    expect(subject).not_to_have_text(skipped)
    settled = subject.inner_text()

    page.get_by_label("Reason").press_sequentially("1 look\n")
    page.keyboard.press("Tab")
    page.keyboard.press("2")
    says(page, f"You settled {settled}")
    verdict = Verdict.objects.get()
    assert (verdict.proposition.key, verdict.answer) == (settled, "no")
    assert verdict.proposition.audit_entries.get().reason == "1 look"

    slip = subject.inner_text()
    page.keyboard.type("1u")
    says(page, f"Your verdict on “{slip}” was undone")
    assert Verdict.objects.get() == verdict

    taken = subject.inner_text()
    services.settle(spam, taken, "no")
    page.keyboard.press("1")
    says(page, "in the meantime")
    assert Verdict.objects.get(proposition__key=taken).answer == "no"


def test_ten_is_typed_as_ten_and_enter_gives_an_exact_score(page, url):
    topic = services.create_topic("films", scale=(0, 10), reviewed=True)
    for film in "abc":
        services.cast(topic, "ann", film, 5)
    page.goto(url("proposition_review", topic.pk))
    page.keyboard.type("10", delay=200)
    says(page, "as “10”")
    page.get_by_label("Exact score").fill("7.5")
    page.keyboard.press("Enter")
    says(page, "as “7.5”")
    page.keyboard.type("1\n")
    says(page, "as “1”")
    assert sorted(Verdict.objects.values_list("rating", flat=True)) == [1, 7.5, 10]


def test_a_rating_with_decimals_settles_one_item_however_slowly_it_is_typed(page, url):
    topic = services.create_topic("films", scale=(0, 10), reviewed=True)
    for film in "abc":
        services.cast(topic, "ann", film, 5)
    page.goto(url("proposition_review", topic.pk))
    page.keyboard.type("7.5\n", delay=100)
    says(page, "as “7.5”")
    page.keyboard.type("6")
    says(page, "as “6”")
    page.keyboard.type(".5")
    expect(page.get_by_label("Exact score")).to_be_focused()
    assert sorted(Verdict.objects.values_list("rating", flat=True)) == [6, 7.5]


def test_the_queue_says_when_a_verdict_was_lost_overtaken_or_on_a_deleted_item(page, spam, url):
    def shown():
        return Proposition.objects.filter(pk=page.locator("[name=proposition]").input_value())

    page.goto(url("proposition_review", spam.pk))
    expect(page.get_by_role("alert")).to_be_hidden()
    page.route("**/review/**", lambda route: route.abort(), times=1)
    page.keyboard.press("1")
    expect(page.get_by_role("alert")).to_contain_text("may not have been saved")
    page.keyboard.press("1")
    says(page, "You settled")
    services.settle(spam, shown().get(), "no", by="a colleague")
    page.keyboard.press("1")
    says(page, "because a colleague acted on")
    expect(page.get_by_role("button", name="Undo")).to_have_count(0)
    services.delete_propositions(shown())
    page.keyboard.press("1")
    says(page, "was deleted in the meantime")
    assert Verdict.objects.count() == 2


def test_a_stale_page_changes_nothing_and_a_bulk_removal_is_one_undo(page, spam, url):
    page.goto(url("proposition_change", Proposition.objects.get(key="post0").pk))
    services.record_verdicts(spam, {"proposition": ["post0", "post1"], "answer": ["no", "no"]})
    press(page, "yes")
    says(page, "in the meantime")
    page.goto(url("proposition_changelist"))
    page.locator("#action-toggle").check()
    page.locator("[name=action]").select_option("unsettle")
    press(page, "Go")
    page.get_by_label("Reason").fill("Wrong list")
    press(page, "Remove verdicts")
    press(page, "Undo")
    assert list(Verdict.objects.values_list("answer", flat=True)) == ["no", "no"]


def test_who_may_only_ban_finds_the_group_and_its_members_but_not_their_votes(page, burst, staff):
    session = staff("moderate_source").cookies["sessionid"].value
    page.context.add_cookies([page.context.cookies()[0] | {"value": session}])
    user = User.objects.create(username="z1", email="hero@example.org")
    services.cast("stars", user, "shop1", 3)
    page.goto("/")
    page.get_by_role("link", name="Look into it").click()
    page.get_by_role("link", name=str(burst)).click()
    says(page, "bomber0")
    expect(page.locator("main")).not_to_contain_text("bombed")
    page.get_by_role("link", name="Sources").click()
    page.locator("#searchbar").fill("hero@")
    page.keyboard.press("Enter")
    expect(page.locator("#result_list tbody th")).to_have_text(["z1"])


def test_flags_are_upheld_and_dismissed_by_key_with_the_worst_first(page, reports, url, monkeypatch):
    monkeypatch.setattr("tribe_trust.queries.sampling.RANDOM_SHARE", 0)
    page.goto(url("proposition_review", reports.pk))
    page.keyboard.press("1")
    says(page, "You settled harmful as “upheld”")
    page.keyboard.press("2")
    says(page, "You settled petty as “dismissed”")


def test_check_accounts_by_keyboard_on_a_phone(page, shills, url):
    page.set_viewport_size(PHONE)
    page.goto(url("dashboard_changelist"))
    page.get_by_role("link", name="Check accounts").click()
    subject = page.locator(".tt-subject")
    skipped = subject.inner_text()
    page.keyboard.press("s")
    expect(subject).not_to_have_text(skipped)
    first, (spared, ticked) = subject.inner_text(), page.locator(".tt-linked a").all_inner_texts()
    page.get_by_role("checkbox", name=spared).press("Space")
    page.keyboard.press("3")
    says(page, "You marked 2 accounts as fake")
    assert {each.key for each in banned()} == {first, ticked}

    slip = subject.inner_text()
    page.keyboard.type("2u")
    says(page, "Your decision was undone")
    expect(subject).to_have_text(slip)
    services.mark_genuine(slip, by="colleague")
    page.keyboard.press("1")
    says(page, f"colleague acted on “{slip}”")
    assert {each.key for each in banned()} == {first, ticked}
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.get_by_role("link", name="How well risk predicts").click()
    says(page, "Not yet")


def test_answers_on_one_line_keep_their_order_and_a_long_key_wraps(page, url):
    page.goto(url("topic_add"))
    page.get_by_label("Name").fill("labels")
    page.get_by_label("Answers:", exact=True).fill("spam, ham, eggs")
    page.get_by_text("Advanced").click()
    page.get_by_label("Method options").fill('{"colour": 1}')
    page.locator("[name=_save]").click()
    says(page, "has no option 'colour'")
    page.get_by_label("Method options").fill("{}")
    with page.expect_navigation():
        page.locator("[name=_save]").click()
    services.cast("labels", "s" * 200, "p" * 200, "ham")
    services.vouch("s" * 200)
    jobs.drain()
    page.goto(url("proposition_review", queries.get_topic("labels").pk))
    expect(page.locator("[name=answer]")).to_have_text(["spam 1", "ham 2", "eggs 3"])
    addresses = [url(f"{name}_changelist") for name in ("proposition", "source", "auditentry")]
    for address in [*addresses, url("proposition_change", Proposition.objects.get().pk)]:
        page.goto(address)
        assert page.locator(".results, .tt-scroll").first.evaluate(
            "box => box.scrollWidth <= box.clientWidth"
        )


def test_check_a_file_and_import_it_without_choosing_it_again(page, spam, url):
    page.goto(f"{url('topic_files')}?of={spam.pk}")
    for answer, report in (("maybe", "Fix these lines"), ("yes", "ready to import")):
        text = f"source,proposition,answer\ndan,post0,{answer}\n"
        choose_file(page, text)
        expect(page.locator("#report")).to_have_text("")
        page.get_by_role("button", name="Check the file").click()
        expect(page.locator("#report")).to_contain_text(report)
    assert Opinion.objects.count() == 24
    page.get_by_role("button", name="Import").click()
    expect(page.locator(".messagelist")).to_contain_text("1 new")
    assert Opinion.objects.count() == 25


def choose_file(page, text):
    page.locator("[type=file]").set_input_files(
        {"name": "a.csv", "mimeType": "text/csv", "buffer": text.encode()}
    )


def test_match_a_files_own_columns_and_values_by_choosing_them(page, spam, url):
    page.goto(f"{url('topic_files')}?of={spam.pk}")
    choose_file(page, "Member,Post,Call\ndan,post0,junk\n,post0,fine\ndan,,fine\n")
    for report, choices in [
        (
            "no column",
            {"Column for source": "Member", "Column for proposition": "Post", "Column for answer": "Call"},
        ),
        (
            "“Rows with no source: Take as anonymous”",
            {"Rows with no source": "Take as anonymous", "Rows with no proposition": "Skip them"},
        ),
        ("“junk means: yes”", {"junk means": "yes", "Any other value means": "no"}),
        ("2 sources, 1 proposition and 2 answers", {}),
    ]:
        page.get_by_role("button", name="Check the file").click()
        expect(page.locator("#report")).to_contain_text(report, ignore_case=True)
        for label, choice in choices.items():
            page.get_by_label(label).select_option(label=choice)
    cells = page.locator("#preview tbody td")
    expect(cells).to_have_text(["2", "dan", "post0", "yes", "3", "anonymous", "post0", "no"])
    page.get_by_role("button", name="Import").click()
    expect(page.locator(".messagelist")).to_contain_text("2 new")
    assert Opinion.objects.get(source__key="dan").answer == "yes"


@pytest.mark.parametrize("status", [None, 502])
def test_an_import_shows_progress_and_if_it_fails_says_so_and_sends_nothing_more(page, spam, url, status):
    page.goto(f"{url('topic_files')}?of={spam.pk}")
    held = []
    page.route("**/files/*", lambda route: held.append(route))
    choose_file(page, "source,proposition,answer\ndan,post0,yes\n")
    with page.expect_request("**/files/*"):
        page.get_by_role("button", name="Import").click()
    expect(page.locator("progress")).to_be_visible()
    expect(page.get_by_role("button", name="Check the file")).to_be_disabled()
    if status:
        held[0].fulfill(status=status, content_type="text/html", body="Bad gateway")
    else:
        held[0].abort()
    expect(page.get_by_role("alert")).to_contain_text("may or may not have been kept")
    expect(page.get_by_role("button", name="Import")).to_be_enabled()
    assert len(held) == 1


def test_every_page_fits_a_phone(page):
    admin_pages.fill(1000)
    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme="dark")
    for name, address in admin_pages.pages().items():
        page.goto(address)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], name


def test_an_import_is_replaced_and_undone(page, url):
    def choose(*sources):
        text = "source,proposition,answer\n" + "".join(f"{source},post,yes\n" for source in sources)
        page.locator("[name=file]").set_input_files(
            {"name": "march.csv", "mimeType": "text/csv", "buffer": text.encode()}
        )
        page.get_by_role("button", name="Import", exact=True).click()

    topic = services.create_topic("votes")
    page.goto(f"{url('topic_files')}?of={topic.pk}")
    choose("ann", "bob", "typo")
    expect(page.get_by_text("This is import")).to_be_visible()
    choose("ann", "bob", "cy")
    expect(page.locator("#report")).to_contain_text("The file looks like import")
    page.get_by_role("link", name="Earlier imports").click()
    page.get_by_role("link", name=f"Import {topic.imports.get().pk}").click()
    page.get_by_role("link", name="Replace with another file").click()
    choose("ann", "bob", "cy")
    expect(page.locator("#report")).to_contain_text("1 would be removed")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("1 was removed")).to_be_visible()
    page.get_by_role("link", name="Earlier imports").click()
    page.get_by_role("link", name=f"Import {topic.imports.latest('pk').pk}").click()
    page.get_by_role("link", name="Undo").click()
    assert sorted(Opinion.objects.values_list("source__key", flat=True)) == ["ann", "bob", "cy"]
    page.get_by_role("button", name="Undo import").click()
    expect(page.get_by_text("3 removed")).to_be_visible()
    assert not Opinion.objects.exists()
