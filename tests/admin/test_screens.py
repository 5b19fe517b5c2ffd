"""Whether each screen answers its question, and tells no more than its reader may know."""

import re
from html import unescape

import pytest
from django.contrib.auth.models import User

from tribe_trust import queries, services
from tribe_trust.common import jobs
from tribe_trust.common.people import person_key
from tribe_trust.models import Appeal, AuditEntry, Proposition, Source, Topic, Verdict
from tribe_trust.queries import targets

NAMES = ("view_group", "view_source", "view_proposition", "view_auditentry", "moderate_source")


def listed(client, address, **query):
    return client.get(address, query).context["cl"].result_list


def test_a_stale_page_neither_changes_nor_removes_a_colleagues_verdict(spam, admin_client, url):
    services.settle(spam, "post0", "no")
    address = url("proposition_change", Proposition.objects.get(key="post0").pk)
    seen = admin_client.get(address).context["seen"]
    services.settle(spam, "post0", "yes")
    for form in ({"answer": "no"}, {"unsettle": ""}):
        assert "in the meantime" in admin_client.post(address, form | {"seen": seen}, follow=True).text
    assert (Verdict.objects.get().answer, AuditEntry.objects.count()) == ("yes", 2)


def test_removing_verdicts_on_two_topics_is_one_row_and_one_undo(spam, admin_client, url, submit):
    services.settle(services.create_topic("stars", scale=(1, 5)), "shop", 3)
    services.record_verdicts(spam, {"proposition": ["post0", "post1"], "answer": ["no", "no"]})
    chosen = list(Verdict.objects.values_list("pk", flat=True))
    form = {"action": "unsettle", "_selected_action": chosen, "reason": "Wrong"}
    entry = submit(admin_client, url("proposition_changelist"), form).url
    assert [row.size for row in listed(admin_client, url("auditentry_changelist"))] == [3, 2, 1]
    admin_client.post(entry)
    assert Verdict.objects.count() == 3


def test_the_log_is_searched_and_filtered(spam, admin_client, staff, url):
    colleague = staff("moderate_source")
    verdict = services.settle(spam, "post0", "no", by="robot", reason="Checked")
    ban = services.ban("ann", "eve", by=colleague.user, reason="Lies")
    address = url("auditentry_changelist")
    for query, found in (
        ({"q": "eve"}, ban),
        ({"q": colleague.user.username}, ban),
        ({"q": "checked"}, verdict),
        ({"topic": spam.pk}, verdict),
        ({"moderator": "robot"}, verdict),
    ):
        assert listed(admin_client, address, **query) == [found]
    assert listed(colleague, address) == [ban]


def test_people_are_found_by_name_and_email(spam, admin_client, url):
    user = User.objects.create(username="z1", first_name="Zelda", last_name="Link", email="hero@example.org")
    services.cast(spam, user, "post0", "yes")
    for term in ("zelda link", "HERO@example"):
        assert [each.key for each in listed(admin_client, url("source_changelist"), q=term)] == [
            person_key(user)
        ]


def test_without_the_permission_no_page_ties_a_burst_to_its_votes(burst, staff, url):
    target, member = Proposition.objects.get(key="bombed"), burst.members.first()
    blind, seeing = staff(*NAMES), staff(*NAMES, "view_opinion")
    for address, secret in (
        (url("group_change", burst.pk), "bombed"),
        (url("group_change", burst.pk), "would change on"),
        (url("group_change", burst.pk), "Hits"),
        (url("group_change", burst.pk), "Their opinions there"),
        (url("proposition_change", target.pk), str(burst)),
        (url("proposition_change", target.pk), "rush of unproven"),
        (url("source_change", member.pk), "Confirmed by a verdict"),
    ):
        assert (secret in blind.get(address).text, secret in seeing.get(address).text) == (False, True), (
            secret
        )
    tally = blind.get(url("proposition_change", target.pk)).context["weighed"].tally
    assert 1 not in [row.answer for row in tally]
    services.cast("stars", member, "lonely", 5)
    entry = url("auditentry_change", services.ban(*burst.members.all()).pk)
    assert ("lonely" in blind.get(entry).text, "lonely" in seeing.get(entry).text) == (False, True)


def test_a_timeline_has_each_vote_of_the_burst(burst):
    (target,) = targets.footprint(burst).targets
    found = targets.timeline(burst, target.pk)
    assert found.whole.group == {1.0: burst.size}
    assert sum(step.group.total() for step in found.steps) == burst.size
    assert found.whole.others.total() == 20


def test_a_ban_that_is_sent_twice_leads_to_its_entry_both_times(burst, admin_client, url):
    address = url("group_change", burst.pk)
    form = {"seen": admin_client.get(address).context["seen"], "reason": "Bomb"}
    first, second = (admin_client.post(address, form).url for _ in range(2))
    jobs.drain()
    assert first == second == admin_client.post(address, form).url
    assert first == url("auditentry_change", AuditEntry.objects.get(leads=True).pk)


def test_a_dismissed_group_gets_its_weight_back_and_stays_dismissed(burst, admin_client, url):
    address, before = url("group_change", burst.pk), queries.result("stars", "bombed").score
    form = {"seen": admin_client.get(address).context["seen"], "reason": "A class", "dismiss": ""}
    entry = admin_client.post(address, form).url
    services.revise()
    assert queries.result("stars", "bombed").score < before - 1
    assert not burst.topic.groups.current().exists()
    admin_client.post(entry)
    services.revise()
    assert queries.result("stars", "bombed").score == pytest.approx(before)
    assert burst.topic.groups.current().get() == burst


def test_a_sources_page_says_what_their_votes_weigh_and_why(burst, admin_client, url):
    newcomer = admin_client.get(url("source_change", burst.members.first().pk))
    (row,) = newcomer.context["topics"]
    assert float(row["votes"].lstrip("<")) < 0.1
    assert "rush of unproven accounts" in newcomer.text
    assert "Trust is <strong>" not in newcomer.text
    regular = admin_client.get(url("source_change", Source.objects.get(key="regular0").pk))
    assert float(regular.context["topics"][0]["votes"]) > 0.5


def test_deciding_an_appeal_needs_the_permission_and_a_reason(spam, staff, url, submit):
    services.ban("eve")
    address = url("appeal_change", services.appeal(spam, "eve", "Why?").pk)
    assert staff("view").post(address, {"act": "accept", "reason": "x"}).status_code == 403
    moderator = staff("moderate_source")
    assert moderator.post(address, {"act": "decline"}).context["form"].errors
    entry = submit(moderator, address, {"act": "decline", "reason": "Lies"}).url
    assert Appeal.objects.get().status == "declined"
    moderator.post(entry)
    assert Appeal.objects.get().status == "open"


@pytest.mark.parametrize("permission", ["settle_proposition", "moderate_source", "write_for_others"])
def test_whoever_may_act_has_a_start_with_no_dead_link(burst, staff, url, permission):
    client = staff(permission)
    for start in (url("dashboard_changelist"), url("dashboard_change", burst.topic_id)):
        text = client.get(start).text
        assert 'href=""' not in text
        for address in set(re.findall(r'href="(/admin/tribe_trust/[^"]*)"', text)):
            assert client.get(unescape(address)).status_code == 200, address


def test_a_wrong_option_is_named_with_the_right_ones(admin_client, url):
    form = {
        "name": "new",
        "kind": "choice",
        "answers": "b\na",
        "method": "adaptive",
        "options": '{"colour": 1}',
    }
    errors = admin_client.post(url("topic_add"), form).context["adminform"].form.errors
    assert errors == {
        "options": [
            "the adaptive method has no option 'colour'; its options are half_life_days, vouching_traits"
        ]
    }
    assert not Topic.objects.exists()
