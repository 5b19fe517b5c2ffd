from random import Random

import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import User

from tribe_trust import queries, services
from tribe_trust.common import jobs
from tribe_trust.common.people import person_key
from tribe_trust.models import (
    AuditEntry,
    Group,
    Opinion,
    Proposition,
    Result,
    Source,
    SourceScore,
    Topic,
    Verdict,
)
from tribe_trust.queries import conduct, previews
from tribe_trust.queries.reviewing import next_to_review


def post(key):
    return Proposition.objects.get(key=key)


def source(key):
    return Source.objects.get(key=key)


def trust(key):
    jobs.drain()
    return queries.source_scores("spam", [key]).get().trust


def banned():
    return set(Source.objects.filter(banned=True).values_list("key", flat=True))


@pytest.fixture
def ring(spam):
    group = Group.objects.create(topic=spam, kind="ring", size=3, evidence={"agreement": 0.97})
    group.members.set(Source.objects.exclude(key="eve"))
    return group


def test_a_verdict_is_logged_and_its_undo_restores_trust(spam, staff, url):
    client, before = staff("settle_proposition"), trust("eve")
    client.post(url("proposition_change", post("post0").pk), {"answer": "no", "reason": "Read it"})
    entry = AuditEntry.objects.get()
    assert (entry.actor, entry.reason, entry.after["answer"]) == (person_key(client.user), "Read it", "no")
    assert trust("eve") < before
    client.post(url("auditentry_change", entry.pk))
    assert not Verdict.objects.exists()
    assert trust("eve") == pytest.approx(before)


def test_a_refused_verdict_says_why(spam, admin_client, url):
    response = admin_client.post(
        url("proposition_change", post("post0").pk), {"answer": "maybe"}, follow=True
    )
    assert "maybe" in str(*response.context["messages"])
    assert not Verdict.objects.exists()


def test_verdicts_are_removed_singly_and_in_bulk(spam, admin_client, url, submit):
    for key in ("post0", "post1", "post2"):
        services.settle(spam, key, "no")
    address = url("proposition_change", post("post0").pk)
    admin_client.post(address, {"unsettle": "", "seen": admin_client.get(address).context["seen"]})
    bulk = {"action": "unsettle", "_selected_action": post("post1").pk, "reason": "Wrong"}
    submit(admin_client, url("proposition_changelist"), bulk)
    assert Verdict.objects.get().proposition.key == "post2"


def test_each_power_needs_its_own_permission(spam, staff, url):
    verdict, ban = services.settle(spam, "post0", "no"), services.ban("eve")
    settler, banner = staff("view", "settle_proposition"), staff("view", "moderate_source")
    assert settler.post(url("auditentry_change", ban.pk)).status_code == 403
    assert (
        settler.post(url("source_change", source("ann").pk), {"act": "ban", "reason": "x"}).status_code == 403
    )
    assert banner.post(url("auditentry_change", verdict.pk)).status_code == 403
    assert banner.post(url("proposition_review", spam.pk), {"undo": verdict.pk}).status_code == 403
    assert staff("settle_proposition").get(url("auditentry_change", verdict.pk)).status_code == 403


def test_who_voted_needs_the_permission_to_view_opinions(spam, staff, url):
    services.settle(spam, "post0", "no")
    for address, secret in (
        (url("proposition_change", post("post0").pk), ">eve<"),
        (url("source_change", source("eve").pk), "post0"),
    ):
        assert secret not in staff("view_proposition", "view_source").get(address).text
        assert secret in staff("view_proposition", "view_source", "view_opinion").get(address).text


def test_users_are_shown_and_found_by_name(spam, admin_client, url):
    user = User.objects.create(username="zelda")
    services.cast(spam, user, "post0", "yes")
    jobs.drain()
    assert ">zelda</a>" in admin_client.get(url("proposition_change", post("post0").pk)).text
    found = admin_client.get(url("source_changelist"), {"q": "ZEL"}).context["cl"].result_list
    assert [each.key for each in found] == [person_key(user)]


def test_the_proposition_page_has_the_tally_and_the_weights(spam, admin_client, url):
    services.ban("ann")
    jobs.drain()
    context = admin_client.get(url("proposition_change", post("post0").pk)).context
    assert [(row.answer, row.votes) for row in context["weighed"].tally] == [("yes", 1), ("no", 3)]
    last = context["opinions"][-1]
    assert (last["source"].key, last["weight"], "banned" in last["why"]) == ("ann", 0, True)


def test_evidence_and_abstentions_are_shown(spam, admin_client, url):
    services.cast(spam, "ann", "post0", positive=3, negative=3)
    services.cast(spam, "bob", "post0", belief=0.7, disbelief=0.1)
    services.withdraw(spam, "cat", "post0")
    jobs.drain()
    tally = admin_client.get(url("proposition_change", post("post0").pk)).context["weighed"].tally
    assert [(row.answer, row.votes) for row in tally] == [("yes", 2), ("no", 0), (None, 1)]
    text = admin_client.get(url("opinion_changelist"), {"proposition": post("post0").pk}).text
    assert "3 for, 3 against" in text
    assert "70% yes, 10% no" in text


def test_a_crowded_proposition_is_weighed_on_request(spam, admin_client, url, monkeypatch):
    monkeypatch.setattr("tribe_trust.admin.result_page.WEIGHED_AT_ONCE", 3)
    address = url("proposition_change", post("post0").pk)
    assert "Show how its opinions are weighed" in admin_client.get(address).text
    assert "Who said what" in admin_client.get(address, {"weigh": 1}).text


def test_the_queue_moves_on_before_a_worker_has_run(spam, admin_client, url):
    address, seen = url("proposition_review", spam.pk), []
    while proposition := admin_client.get(address).context.get("proposition"):
        seen.append(proposition.key)
        admin_client.post(address, {"proposition": proposition.pk, "answer": "no"})
    assert sorted(seen) == [f"post{n}" for n in range(6)]


def test_the_queue_never_overwrites_a_colleagues_verdict(spam, admin_client, url):
    services.settle(spam, "post0", "no")
    admin_client.post(url("proposition_review", spam.pk), {"proposition": post("post0").pk, "answer": "yes"})
    assert Verdict.objects.get().answer == "no"


def test_the_queue_offers_no_one_key_undo_of_an_import(spam, admin_client, admin_user, url):
    services.record_verdicts(spam, {"proposition": ["post0", "post1"], "answer": ["no", "no"]}, by=admin_user)
    assert 'name="undo"' not in admin_client.get(url("proposition_review", spam.pk)).text


def test_a_fifth_of_picks_are_an_even_sample(spam):
    services.add_propositions(services.create_topic("other"), range(50))
    services.cast(spam, "ann", "after-a-gap", "no")
    jobs.drain()
    queries.results(spam, ["post3"]).update(priority=99)
    rng = Random(0)
    picks = [next_to_review(spam, rng) for _ in range(400)]
    drawn = [pick.result.key for pick in picks if pick.at_random]
    assert {pick.result.key for pick in picks if not pick.at_random} == {"post3"}
    assert 55 < len(drawn) < 105
    assert len(set(drawn)) == 7
    assert drawn.count("after-a-gap") < len(drawn) / 3


def test_a_ban_needs_a_reason(spam, admin_client, url):
    address = url("source_change", source("eve").pk)
    assert admin_client.post(address, {"act": "ban", "reason": " "}).context["form"].errors
    assert banned() == set()
    admin_client.post(address, {"act": "ban", "reason": "Lies"})
    assert banned() == {"eve"}


def test_a_bulk_ban_asks_why_and_is_one_undo(spam, admin_client, url):
    chosen = {"action": "ban", "_selected_action": [source("ann").pk, source("bob").pk]}
    names = admin_client.post(url("source_changelist"), chosen).context["names"]
    assert [each.strip() for each in names] == ["bob", "ann"]
    assert banned() == set()
    entry = admin_client.post(url("source_changelist"), chosen | {"confirmed": "", "reason": "Lies"}).url
    assert banned() == {"ann", "bob"}
    admin_client.post(entry)
    assert banned() == set()


def test_a_group_ban_does_what_its_preview_said(ring, admin_client, url):
    address = url("group_change", ring.pk)
    page = admin_client.get(address)
    assert "agreed with each other there: 97%" in page.text
    promised = {
        str(Proposition.objects.get(pk=pk)): after.main for pk, _, after, _ in page.context["preview"].changes
    }
    admin_client.post(address, {"seen": page.context["seen"], "reason": "Ring"})
    jobs.drain()
    assert (
        promised
        == dict(queries.results("spam").values_list("key", "answer"))
        == {f"post{n}": "yes" for n in range(6)}
    )


def test_a_group_ban_leaves_out_the_spared_and_the_vouched_for(ring, admin_client, url):
    services.vouch("ann")
    address = url("group_change", ring.pk)
    form = {
        "seen": admin_client.get(address).context["seen"],
        "reason": "Ring",
        "spare": source("bob").pk,
    }
    assert admin_client.post(address, form | {"look": 1}).context["chosen"] == 1
    assert banned() == set()
    admin_client.post(address, form)
    assert banned() == {"cat"}


def test_nobody_is_banned_who_joined_the_group_unseen(ring, admin_client, url):
    address = url("group_change", ring.pk)
    digest = admin_client.get(address).context["seen"]
    ring.members.add(source("eve"))
    assert (
        "members have changed"
        in admin_client.post(address, {"seen": digest, "reason": "x"}, follow=True).text
    )
    assert banned() == set()


def test_a_ban_is_previewed_on_the_other_topics_too(ring, admin_client, url):
    stars = services.create_topic("stars", scale=(1, 5), method="tribe", reviewed=True)
    for who, rating in (("ann", 1), ("bob", 1), ("eve", 5)):
        services.cast(stars, who, "shop", rating)
    services.revise(stars)
    address = url("group_change", ring.pk)
    assert admin_client.get(address).context["other_topics"] == [stars]
    preview = admin_client.get(address, {"topic": stars.pk}).context["preview"]
    ((shop, before, after, _),) = preview.changes
    assert shop == post("shop").pk
    assert before.main < 3 < after.main


def test_a_partial_preview_says_so(ring, spam):
    ids = list(ring.members.values_list("id", flat=True))
    preview = previews.preview_group_ban(ring, spam, ids, budget=20)
    assert (preview.checked, preview.complete) == (3, False)


def test_a_source_is_judged_by_what_it_said_before_the_verdict(spam):
    services.settle(spam, "post0", "no")
    services.settle(spam, "post1", "yes")
    services.settle(spam, "late", "no")
    services.cast(spam, "eve", "post0", "no")
    services.cast(spam, "eve", "late", "no")
    judged = conduct.hits_and_misses(source("eve"), 10)
    assert {each.proposition.key: each.hit for each in judged} == {
        "post0": False,
        "post1": True,
        "late": None,
    }


def test_look_alikes_share_mistakes_and_not_just_the_truth(spam):
    for n in range(6):
        services.cast(spam, "eve2", f"post{n}", "yes")
    jobs.drain()
    assert [(each.source.key, each.same) for each in conduct.look_alikes(source("eve"), 10)] == [("eve2", 6)]
    assert conduct.look_alikes(source("ann"), 10) == []


def test_topics_are_made_and_changed_by_the_services(spam, admin_client, url):
    form = {"method": "adaptive", "options": "{}"}
    admin_client.post(url("topic_add"), form | {"name": "stars", "scale_low": 1, "scale_high": 5})
    assert Topic.objects.get(name="stars").fit.version == 0
    for fault, field in (
        ({"name": "a/b", "answers": "x\ny"}, "name"),
        ({"name": "c", "scale_low": 1}, "scale_high"),
    ):
        assert list(admin_client.post(url("topic_add"), form | fault).context["adminform"].form.errors) == [
            field
        ]
    address = url("topic_change", spam.pk)
    assert "does not fit" in admin_client.post(address, form | {"answers": "a\r\nb"}).text
    admin_client.post(address, form | {"answers": "yes\r\nno"})
    jobs.drain()
    assert Topic.objects.get(pk=spam.pk).fit.signature["method"] == "adaptive"


@pytest.mark.parametrize(
    ("model", "chosen", "opinions"),
    [
        (Opinion, {"source__key": "eve"}, 18),
        (Source, {"key": "eve"}, 18),
        (Proposition, {"key": "post0"}, 20),
        (Topic, {}, 0),
    ],
)
def test_a_bulk_delete_leaves_no_stale_result(spam, admin_client, url, model, chosen, opinions):
    address = url(f"{model._meta.model_name}_changelist")
    form = {
        "action": "delete_selected",
        "_selected_action": [each.pk for each in model.objects.filter(**chosen)],
    }
    assert "Opinions: " in admin_client.post(address, form).text
    admin_client.post(address, form | {"post": "yes"})
    jobs.drain()
    assert sum(Result.objects.values_list("opinions", flat=True)) == opinions
    assert sum(SourceScore.objects.values_list("opinions", flat=True)) == opinions
    assert not LogEntry.objects.filter(object_repr="eve").exists()


def test_a_refused_delete_keeps_nothing(spam, admin_client, url):
    services.configure_topic(spam, bound_to="shop.Vote")
    response = admin_client.post(
        url("opinion_delete", Opinion.objects.first().pk), {"post": "yes"}, follow=True
    )
    assert "follows shop.Vote" in response.text
    assert (Opinion.objects.stated().count(), LogEntry.objects.count()) == (24, 0)


def test_deleting_a_source_needs_the_permissions_for_all_that_goes(spam, staff, url):
    address = url("source_delete", source("eve").pk)
    assert staff("delete_source").get(address).status_code == 403
    assert staff("delete_source", "erase_person").post(address, {"post": "yes"}).status_code == 403
    staff("delete_source", "erase_person", "delete_opinion").post(address, {"post": "yes"})
    assert not Source.objects.filter(key="eve").exists()


def test_deleting_a_banned_source_takes_the_permission_to_unban(spam, staff, url, submit):
    services.ban("eve")
    eve, needed = Source.objects.filter(key="eve"), ("delete_source", "delete_opinion", "erase_person")
    for more, stays in (((), True), (("moderate_source",), False)):
        submit(staff("view", *needed, *more), url("source_delete", eve.get().pk), {"post": "yes"})
        assert eve.exists() == stays
