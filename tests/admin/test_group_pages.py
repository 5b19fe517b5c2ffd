"""A finding's pages, and marks in the admin."""

from datetime import timedelta

import pytest
from django.utils import timezone

from tribe_trust import services
from tribe_trust.exceptions import InvalidInput
from tribe_trust.models import Notice, Source

MINUTE = timedelta(minutes=1)


def test_a_swing_is_shown_everywhere_and_accuses_nobody(find, admin_client, url):
    (swing,) = find(("swing", [], [1]))
    dashboard = admin_client.get(url("dashboard_changelist")).text
    assert "swung suddenly on 1 proposition." in dashboard
    assert "suspect group needs" not in dashboard
    assert "Sudden swing: p1" in admin_client.get(url("group_changelist"), {"status": "swings"}).text
    proposition = admin_client.get(url("proposition_change", swing.propositions.get().pk)).text
    assert url("group_change", swing.pk) in proposition
    page = admin_client.post(url("group_change", swing.pk), {"reason": "Ban them"}).text
    assert all(words in page for words in ("nobody is accused", ">p1<", "Opinions in the swing: 9"))
    assert not any(words in page for words in (">Ban", ">Members<", "flagged"))
    find()
    assert "swung" not in admin_client.get(url("dashboard_changelist")).text


def test_an_ended_group_shows_its_history_to_those_who_may_read_it(find, admin_client, staff, url):
    (group,) = find(("ring", range(5)))
    address = url("group_change", group.pk)
    form = {"seen": admin_client.get(address).context["seen"], "reason": "One laptop", "mark_fake": ""}
    entry = admin_client.post(address, form | {"spare": Source.objects.get(key="s0").pk}).url
    assert Source.objects.filter(marked="fake", banned=True).count() == 4
    admin_client.post(entry)
    find()
    page, bare = admin_client.get(address).text, staff("view_group").get(address).text
    for words in ("has not been found since", "First found", "Marked fake", "Undone", "No longer found"):
        assert words in page
        assert words in bare
    assert ("One laptop" in page, "One laptop" in bare) == (True, False)
    assert "suspect group needs" not in admin_client.get(url("dashboard_changelist")).text
    listed = [admin_client.get(url("group_changelist"), {"status": each}) for each in ("open", "ended")]
    assert [each.context["cl"].result_list for each in listed] == [[], [group]]


def test_marking_on_a_sources_page_and_in_bulk(spam, staff, url, submit):
    moderator, eve = staff("view_source", "moderate_source"), Source.objects.get(key="eve")
    address, form = url("source_change", eve.pk), {"act": "mark_fake", "reason": "A bot"}
    assert staff("view_source").post(address, form).status_code == 403
    moderator.post(address, form)
    assert "Remove the mark" in moderator.get(address).text
    assert moderator.get(url("source_changelist"), {"standing": "fake"}).context["cl"].result_list == [eve]
    everyone = {"_selected_action": list(Source.objects.values_list("pk", flat=True))}
    submit(moderator, url("source_changelist"), everyone | {"action": "mark_genuine", "reason": "Met them"})
    assert set(Source.objects.values_list("marked", "banned")) == {("genuine", False)}
    assert services.unmark("eve").action == "unmark"


@pytest.mark.parametrize("way", ["group", "list", "REST"])
def test_a_ban_of_many_has_an_end_and_a_message(burst, admin_client, url, submit, way):
    terms, until = {"reason": "Bomb", "message": "Cool off"}, timezone.now() + timedelta(days=3)
    if way == "group":
        submit(admin_client, url("group_change", burst.pk), terms | {"days": 3})
    elif way == "list":
        chosen = {"action": "ban", "_selected_action": [each.pk for each in burst.members.all()]}
        submit(admin_client, url("source_changelist"), terms | chosen | {"days": 3})
    else:
        body = terms | {"decision": "ban", "until": until.isoformat()}
        admin_client.post(
            f"/api/trust/v1/topics/stars/groups/{burst.pk}/decisions/", body, "application/json"
        )
    told = Notice.objects.filter(message="Cool off", until__range=(until - MINUTE, until + MINUTE))
    assert told.count() == burst.members.filter(banned=True, banned_until__isnull=False).count() == 40


@pytest.mark.parametrize(
    ("decision", "terms"),
    [("mark_fake", {"until": timezone.now() + timedelta(days=9)}), ("dismiss", {"message": "Cool off"})],
)
def test_terms_that_a_decision_has_no_use_for_are_refused(burst, decision, terms):
    with pytest.raises(InvalidInput, match="is only for"):
        services.decide_group(burst, decision, **terms)


def test_an_end_that_was_typed_is_not_dropped_for_an_endless_ban(burst, admin_client, url, submit):
    page = submit(admin_client, url("group_change", burst.pk), {"reason": "Bomb", "days": 3, "mark_fake": ""})
    assert (list(page.context["form"].errors), burst.members.filter(banned=True).count()) == (["days"], 0)
