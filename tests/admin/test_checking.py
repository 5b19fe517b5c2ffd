"""The queue of accounts to check, and the page on risk."""

from collections import Counter
from random import Random

import pytest
from django.utils.html import escape

from tribe_trust import queries, services
from tribe_trust.common import jobs
from tribe_trust.core import fuse
from tribe_trust.models import AuditEntry, Fit, Group, Identifier, Source, SourceScore
from tribe_trust.queries import checking
from tribe_trust.queries.checking import cluster_of, next_to_check


@pytest.fixture
def queue(shills, url):
    return url("source_check", shills.pk)


def form_of(response):
    """What the page's form sends, with every box ticked."""
    pick, cluster = response.context["pick"], [each for _, each in response.context["cluster"]]
    linked = [each for each in cluster if each.undecided]
    return {
        "account": pick.score.source_id,
        "linked": [each.source.pk for each in linked],
        f"seen-{pick.score.source_id}": pick.seen,
        **{f"seen-{each.source.pk}": each.seen for each in linked},
    }


def marks():
    return dict(Source.objects.exclude(marked="").values_list("key", "marked"))


def shown(response):
    return response.context["pick"].score.source.key


def test_it_offers_the_undecided_in_order_of_worth_without_waiting_for_a_refit(shills):
    expected = fuse(**queries.facts(shills)).sources
    worth = dict(zip(expected["source"], expected["worth_checking"], strict=True))
    with jobs.postponed():
        services.ban("shill0")
        services.vouch("shill1")
        services.mark_genuine("shill2")
        services.clear(shills, "shill3")
        services.clear(services.create_topic("other"), "shill4")
        offered = []
        while pick := next_to_check(shills, Random(0), [each.pk for each in offered]):
            offered.append(pick.score.source)
    keys = [each.key for each in offered]
    assert worth.keys() - set(keys) == {"shill0", "shill1", "shill2", "shill3"}
    assert [worth[key] for key in keys] == pytest.approx(sorted((worth[key] for key in keys), reverse=True))


def test_a_share_of_the_picks_is_drawn_from_everyone(shills, monkeypatch):
    monkeypatch.setattr("tribe_trust.queries.sampling.RANDOM_SHARE", 0.2)
    picks = [next_to_check(shills, Random(seed)) for seed in range(150)]
    drawn = Counter(each.score.source.key for each in picks if each.at_random)
    assert drawn.total() == pytest.approx(30, abs=12)
    assert len(drawn) > drawn.total() / 2
    assert len({each.score for each in picks if not each.at_random}) == 1


def test_a_cluster_has_rare_identifiers_that_have_not_expired(shills):
    source = Source.objects.get(key="shill0")
    services.mark_fake("shill1")
    for key in ("shill0", "customer0"):
        services.identify(key, ["card:old"])
    Identifier.objects.filter(source__key="customer0", digest__startswith="card").update(seen=0)
    found = {each.source.key: (each.shares, each.undecided) for each in cluster_of(shills, source, [])}
    assert found == {"shill1": (["device"], False), "shill2": (["device"], True)}
    assert cluster_of(shills, Source.objects.get(key="customer1"), []) == []


def test_a_cluster_has_its_groups_up_to_a_limit(burst, monkeypatch):
    source = Source.objects.get(key="bomber0")
    assert {each.source for each in cluster_of(burst.topic, source, [burst])} == {*burst.members.all()} - {
        source
    }
    monkeypatch.setattr(checking, "LARGEST_CLUSTER", 5)
    assert len(cluster_of(burst.topic, source, [burst])) == 5


@pytest.mark.parametrize(("button", "size"), [("mark", 1), ("mark_all", 3)])
@pytest.mark.parametrize("mark", ["fake", "genuine"])
def test_decide_alone_or_with_the_cluster_and_undo(queue, staff, button, size, mark):
    moderator = staff("view_risk", "moderate_source")
    page = moderator.get(queue)
    after = moderator.post(queue, form_of(page) | {button: mark}, follow=True)
    decided = marks()
    assert (list(decided.values()), shown(page) in decided) == ([mark] * size, True)
    assert shown(after) not in decided
    jobs.drain()
    undone = moderator.post(queue, {"undo": after.context["last"]["entry"].pk}, follow=True)
    assert (marks(), Source.objects.filter(banned=True).count()) == ({}, 0)
    assert shown(undone) in decided
    moderator.post(queue, form_of(undone) | {button: mark})
    assert marks() == decided


@pytest.mark.parametrize(
    ("act", "what"),
    [
        (services.mark_genuine, "Marked genuine"),
        (services.mark_fake, "Marked fake"),
        (services.ban, "Banned"),
    ],
)
def test_a_decision_that_a_colleague_has_overtaken_changes_nothing(queue, staff, act, what):
    moderator, colleague = staff("view_risk", "moderate_source"), staff().user
    form = form_of(moderator.get(queue))
    other = Source.objects.get(pk=form["linked"][-1])
    act(other, by=colleague)
    before = marks(), AuditEntry.objects.count()
    text = moderator.post(queue, form | {"mark_all": "fake"}, follow=True).text
    assert f"{colleague} acted on “{other.key}” in the meantime: {what}." in text
    assert (marks(), AuditEntry.objects.count()) == before
    moderator.post(queue, form | {"mark": "fake"})
    assert Source.objects.get(pk=form["account"]).marked == "fake"


def test_an_undo_that_a_colleague_has_overtaken_changes_nothing(queue, staff):
    moderator = staff("view_risk", "moderate_source")
    form = form_of(moderator.get(queue))
    entry = moderator.post(queue, form | {"mark_all": "fake"}, follow=True).context["last"]["entry"]
    services.mark_genuine(Source.objects.get(pk=form["linked"][0]), by="colleague")
    before = marks()
    assert "colleague acted on" in moderator.post(queue, {"undo": entry.pk}, follow=True).text
    assert marks() == before


def test_bad_forms_and_erased_accounts_change_nothing(queue, admin_client):
    form = form_of(admin_client.get(queue))
    for fault in ({"mark": "odd"}, {}):
        assert admin_client.post(queue, form | fault).status_code == 404
    for fault in ({"mark": "fake", "account": "x"}, {"undo": "9" * 30}):
        assert "was deleted" in admin_client.post(queue, form | fault, follow=True).text
    services.erase_person(Source.objects.get(pk=form["linked"][0]).key)
    assert "Nothing was changed" in admin_client.post(queue, form | {"mark_all": "fake"}, follow=True).text
    assert marks() == {}


def test_each_part_needs_its_permission(shills, queue, staff, url):
    for lacking in (staff("view_risk"), staff("view_source", "view_opinion", "moderate_source")):
        for address in (queue, url("source_risk", shills.pk)):
            assert lacking.get(address).status_code == lacking.post(address).status_code == 403
        assert queue not in lacking.get(url("dashboard_changelist")).text
    reader, trusted = staff("view_risk", "view_source"), staff("view")
    assert queue in trusted.get(url("dashboard_changelist")).text
    page = reader.get(queue)
    assert reader.post(queue, form_of(page) | {"mark": "fake"}).status_code == 403
    assert "shop" not in page.text
    assert "shop" in trusted.get(queue).text
    for address in (queue, url("source_change", page.context["pick"].score.source_id)):
        assert "Shares a rare identifier" in reader.get(address).text
        assert "extreme ratings" not in reader.get(address).text
        assert "extreme ratings" in trusted.get(address).text
    assert "Shares a rare" not in staff("view_source", "view_opinion").get(address).text


def test_a_reason_that_the_report_lacks_is_left_out(queue, admin_client):
    SourceScore.objects.update(details={"sign_1": 999})
    assert "Nothing about this account stands out" in admin_client.get(queue).text


def test_the_risk_page_says_what_acting_would_take_until_it_acts(shills, admin_client, url):
    def needs():
        services.revise()
        report, text = queries.risk_report(shills), admin_client.get(url("source_risk", shills.pk)).text
        assert escape(report.advice) in text
        assert ("Not yet" in text) == (report.influence == 0)
        return report.needs

    assert needs() == "decisions"
    services.mark_genuine("customer0", "customer1")
    assert needs() == "fakes"
    services.mark_fake("shill0", "shill1")
    assert needs() == "proof"
    services.mark_fake(*(f"shill{n}" for n in range(11)))
    services.mark_genuine(*(f"customer{n}" for n in range(25)))
    assert needs() == ""
    report, expected = queries.risk_report(shills), fuse(**queries.facts(shills)).risk
    assert (report.fake, report.genuine, report.misordered, report.influence) == (11, 25, 0, 1)
    assert [each.importance for each in report.signs] == pytest.approx(
        sorted(expected.importance, reverse=True), abs=1e-3
    )
    assert "1 account is likely to be fake" in admin_client.get(url("dashboard_changelist")).text
    Group.objects.create(topic=shills, kind="ring", size=1).members.add(Source.objects.get(key="shill11"))
    assert "likely to be fake" not in admin_client.get(url("dashboard_changelist")).text
    Fit.objects.update(summary={"risk": vars(expected) | {"skill": -0.1, "influence": 0}})
    assert queries.risk_report(shills).needs == "evidence"


def test_the_published_method_has_no_risk(spam, admin_client, url):
    assert queries.risk_report(spam) is None
    for view in ("source_check", "source_risk"):
        assert "gives no risk" in admin_client.get(url(view, spam.pk)).text
    assert "Check accounts" not in admin_client.get(url("dashboard_changelist")).text
