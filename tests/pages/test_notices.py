import io
import sys
import time
from datetime import date, timedelta
from unittest import mock

import pytest
from django.core.mail.backends import locmem
from django.core.management import call_command
from django.utils import timezone

from tribe_trust import queries, services, signals
from tribe_trust.common import jobs
from tribe_trust.exceptions import Conflict, InvalidInput
from tribe_trust.exchange.facts import export_facts, import_facts
from tribe_trust.models import CaseAppeal, Event, Mark, Notice, ReportDetail, Source
from tribe_trust.services import events


def told(member):
    return [(each.kind, each.automatic) for each in reversed(queries.notices(member))]


def in_days(days):
    return timezone.now() + timedelta(days=days)


def hide_automatically(post):
    reporters = [f"keen{number}" for number in range(5)]
    services.vouch(*reporters)
    for reporter in reporters:
        services.report("reports", reporter, post)


def test_each_change_of_a_case_is_told_once(author):
    assert told(author) == []
    hide_automatically("a")
    services.settle("reports", "a", "yes")
    services.revise()
    services.settle("reports", "b", "no")
    assert told(author) == [("hidden", True), ("hidden", False)]
    assert [each.key for each in queries.upheld_cases(author, since=in_days(-1))] == ["a"]
    assert not queries.upheld_cases(author, since=in_days(1))
    services.undo(services.settle("reports", "a", "no"))
    assert told(author)[2:] == [("shown", False), ("hidden", False)]


def test_an_old_verdict_is_no_news_but_its_correction_is(author):
    old = {"proposition": ["a", "b"], "answer": ["yes", "no"], "time": [time.time() - 1e6] * 2}
    services.record_verdicts("reports", old)
    assert told(author) == []
    services.settle("reports", "b", "yes")
    assert told(author) == [("hidden", False)]


def test_a_declined_appeal_upholds_the_case_and_must_wait(author):
    with pytest.raises(Conflict, match="not a hidden item of yours"):
        services.appeal_case("reports", author, "a", "Please")
    hide_automatically("a")
    with pytest.raises(Conflict, match="not a hidden item of yours"):
        services.appeal_case("reports", "ann", "a", "Please")
    services.appeal_case("reports", author, "a", "Please")
    appeal = services.appeal_case("reports", author, "a", "Please do")
    assert CaseAppeal.objects.get().message == "Please do"
    services.decide_case_appeal(appeal, restore=False, by="mod", reply="No")
    assert (queries.result("reports", "a").answer, told(author)[1:]) == ("yes", [("appeal_declined", False)])
    with pytest.raises(Conflict, match="decided already"):
        services.decide_case_appeal(appeal, restore=True)
    with pytest.raises(Conflict, match="Another can be made"):
        services.appeal_case("reports", author, "a", "Again")


def test_dismissing_a_case_grants_its_appeal(author):
    services.settle("reports", "a", "yes")
    services.appeal_case("reports", author, "a", "Please")
    services.settle("reports", "a", "no")
    assert (CaseAppeal.objects.get().status, told(author)[-1]) == ("restored", ("appeal_accepted", False))


def test_a_ban_ends_by_itself_unless_it_is_a_fakes(author):
    with pytest.raises(InvalidInput, match="future"):
        services.ban(author, until=in_days(-1))
    services.ban(author, "ann", "bob", by="mod", until=in_days(2))
    services.undo(services.ban(author, by="mod"), by="mod")
    services.mark_fake("bob")
    assert dict(Source.objects.filter(banned=True).values_list("key", "banned_until"))["bob"] is None
    Source.objects.exclude(banned_until=None).exclude(key="ann").update(banned_until=time.time() - 1)
    jobs.schedule()
    jobs.drain()
    assert set(Source.objects.filter(banned=True).values_list("key", flat=True)) == {"ann", "bob"}
    assert told(author) == [("banned", False)] * 3 + [("unbanned", True)]


def test_a_notice_is_signalled_and_mailed_despite_an_outage(author, settings, mailoutbox):
    heard = []

    def hear(source, notice, **kwargs):
        heard.append((source, notice.kind))

    signals.notice_created.connect(hear)
    settings.TRIBE_TRUST = settings.TRIBE_TRUST | {"NOTICE_EMAILS": True, "SITE_URL": "https://forum.example"}
    with mock.patch.object(locmem.EmailBackend, "send_messages", side_effect=ConnectionRefusedError):
        services.settle("reports", "a", "yes", reason="Private")
    assert (heard, mailoutbox) == ([(f"user:{author.pk}", "hidden")], [])
    Mark.objects.update(due=0)
    jobs.drain()
    [mail] = mailoutbox
    assert (mail.to, mail.subject) == ([author.email], "Something of yours was hidden")
    assert "https://forum.example/trust/appeal/reports/a/" in mail.body
    assert "reported as: Spam" in mail.body
    assert "Private" not in mail.body
    assert "note" not in mail.body


def test_delivering_notices_takes_no_query_for_each(transactional_db, django_assert_max_num_queries):
    heard = []

    def hear(source, notice, **kwargs):
        heard.append((source, notice.source.key))

    signals.notice_created.connect(hear)
    keys = [f"spammer{number}" for number in range(60)]
    with jobs.postponed():
        services.ban(*keys)
    # All in one turn. On PostgreSQL, a worker would take them lane by lane.
    with django_assert_max_num_queries(30):
        events.deliver(list(Event.objects.values_list("stream", flat=True)))
    assert sorted(heard) == sorted(zip(keys, keys, strict=True))


def test_the_new_facts_are_exported_restored_and_erased(author):
    services.settle("reports", "a", "yes")
    services.decide_case_appeal(
        services.appeal_case("reports", author, "a", "Please"), restore=False, reply="No"
    )
    services.ban(author, message="Calm down", until=in_days(2))
    saved, held = "".join(export_facts()), services.export_person(author)
    assert (len(held["notices"]), held["case_appeals"][0]["reply"]) == (3, "No")
    assert services.export_person("ann")["reports"][0]["note"] == "<b>ann's note</b>"
    services.delete_topic("reports")
    Source.objects.all().delete()
    for _ in range(2):
        import_facts(io.BytesIO(saved.encode()))
        services.revise()
        assert "".join(export_facts()) == saved
    for person in (author, "ann", "bob"):
        services.erase_person(person)
    assert not any(model.objects.exists() for model in (Notice, CaseAppeal, ReportDetail))


def test_the_report_and_the_digest_count_what_happened(author, admin_client, admin_user, mailoutbox):
    hide_automatically("a")
    services.appeal_case("reports", author, "a", "Please")
    [waiting] = queries.digest()
    assert (waiting.cases, waiting.hidden_cases, waiting.appeals) == (2, 1, 1)
    call_command("trust_digest", "--email", stdout=io.StringIO())
    assert (mailoutbox[0].to, "Cases to review: 2" in mailoutbox[0].body) == ([admin_user.email], True)
    services.decide_case_appeal(CaseAppeal.objects.get(), restore=True, by="mod")
    services.settle("reports", "b", "no", time=time.time())
    services.settle("reports", "b", "yes")
    services.ban("ann", by="mod")
    report = admin_client.get("/api/trust/v1/moderation-report/").json()
    assert {name: value for name, value in report.items() if isinstance(value, int) and value} == {
        "reports": 9,
        "cases": 2,
        "upheld": 1,
        "dismissed": 1,
        "verdicts_reversed": 1,
        "hidden_automatically": 1,
        "automatic_hidings_reversed": 1,
        "bans_by_people": 1,
        "appeals": 1,
        "appeals_accepted": 1,
    }
    assert queries.moderation_report(until=date(2020, 1, 1)).reports == 0
    assert admin_client.get("/api/trust/v1/digest/").json() == {"topics": []}
    upheld = admin_client.get("/api/trust/v1/topics/reports/upheld-cases/", {"author": f"user:{author.pk}"})
    assert [each["proposition"] for each in upheld.json()["results"]] == ["b"]
    backwards = {"since": "2021-01-02", "until": "2021-01-01"}
    assert "must not be later" in admin_client.get("/admin/tribe_trust/moderationreport/", backwards).text


def test_the_time_to_decide_runs_from_the_first_report(db):
    now = time.time()
    services.create_topic("reports", kind="flag")
    for post, hours in (("a", 1), ("b", 3), ("c", 20)):
        services.cast("reports", "ann", post, "yes", time=now - hours * 3600)
        services.cast("reports", "bob", post, "yes", time=now - 60)
        services.settle("reports", post, "yes", time=now)
    output = io.StringIO()
    call_command("trust_report", stdout=output)
    assert (
        "Median hours from first report to verdict: 3.0\nMost hours from first report to verdict: 20.0"
        in output.getvalue()
    )


def test_on_a_large_site_the_page_counts_the_reports_afterwards(author, admin_client, monkeypatch):
    monkeypatch.setattr(sys.modules["tribe_trust.queries.moderation_report"], "MANY_REPORTS", 0)
    services.revise()
    address = "/admin/tribe_trust/moderationreport/"
    first, second = (admin_client.get(address, query) for query in ({}, {"count": 1}))
    assert ('data-complete="?count=1"' in first.text, first.context["report"].reports) == (True, None)
    assert second.context["report"] == queries.moderation_report()
