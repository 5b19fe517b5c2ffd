"""A page that a colleague has overtaken. tests/faults has each pair of actions at the same moment."""

from html.parser import HTMLParser

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from consuasor_advice import services as advice
from tribe_trust import services
from tribe_trust.common import jobs
from tribe_trust.models import Clearance, Group, Import, Reservation, Source, Topic, Verdict


def hidden_fields(response):
    fields = {}

    def note(tag, attributes):
        if (found := dict(attributes)).get("type") == "hidden":
            fields[found["name"]] = found.get("value", "")

    parser = HTMLParser()
    parser.handle_starttag = note
    parser.feed(response.text)
    return fields


def test_an_action_from_a_stale_list_gets_no_further(spam, admin_client, url):
    post, address = services.settle(spam, "post0", "no").proposition, url("proposition_changelist")
    form = hidden_fields(admin_client.get(address)) | {"action": "unsettle", "_selected_action": post.pk}
    assert "post0: no" in admin_client.post(address, form).text
    services.settle(spam, "post0", "yes", by="bob")
    told = admin_client.post(address, form, follow=True).text
    assert "because bob acted on “post0” in the meantime: Settled as “yes”." in told
    assert Verdict.objects.get().answer == "yes"


def test_a_bulk_ban_of_a_whole_list_ends_no_clearing_unseen(spam, admin_client, url):
    address = url("source_changelist")
    chosen = {"action": "ban", "_selected_action": Source.objects.first().pk, "select_across": "1"}
    stale = hidden_fields(admin_client.post(address, chosen)) | {"confirmed": "", "reason": "Ring"}
    services.clear(spam, "cat", "eve", by="bob")
    assert "because bob acted" in admin_client.post(address, stale, follow=True).text
    assert (Clearance.objects.count(), Source.objects.filter(banned=True).count()) == (2, 0)
    assert "This also ends 2 clearings" in admin_client.post(address, chosen).text


def test_a_stale_settings_form_does_not_make_a_topic_public_again(spam, admin_client, url):
    services.configure_topic(spam, public=True)
    address = url("topic_change", spam.pk)
    form = hidden_fields(admin_client.get(address)) | {"public": "on", "method": "adaptive", "options": "{}"}
    services.configure_topic(spam, public=False)
    assert "Nothing was changed" in admin_client.post(address, form, follow=True).text
    assert Topic.objects.values_list("public", "method").get() == (False, "tribe")


def test_a_colleagues_action_is_not_taken_for_a_double_click(spam, admin_client, url, submit):
    ann, eve = (url("source_change", Source.objects.get(key=key).pk) for key in ("ann", "eve"))
    form = {"act": "ban", "reason": "Spam"}
    stale = hidden_fields(admin_client.get(eve)) | form
    submit(admin_client, ann, form)
    services.vouch("eve", by="bob", reason="Spam")
    assert "because bob acted on “eve”" in admin_client.post(eve, stale, follow=True).text


def test_the_spared_are_recorded_and_do_not_come_back(burst, admin_client, url, submit):
    spared = list(burst.members.order_by("id").values_list("pk", flat=True)[:15])
    entry = submit(admin_client, url("group_change", burst.pk), {"spare": spared, "reason": "Bomb"}).url
    jobs.drain()
    assert sorted(Clearance.objects.values_list("source", flat=True)) == spared
    assert not Group.objects.current().filter(members__in=spared).exists()
    assert "Banned: <strong>25</strong> · Cleared: <strong>15</strong>" in admin_client.get(entry).text
    submit(admin_client, entry, {})
    assert (Clearance.objects.count(), Source.objects.filter(banned=True).count()) == (0, 0)


def test_the_logs_topic_filter_keeps_a_ban_that_was_decided_on_its_group(burst, spam, admin_client, url):
    entry = services.decide_group(burst, "ban")
    listed = [
        admin_client.get(url("auditentry_changelist"), {"topic": topic.pk}).context["cl"].result_list
        for topic in (burst.topic, spam)
    ]
    assert listed == [[entry], []]


def test_moderators_get_different_items_until_a_reservation_ends(spam, staff, url):
    def shown(client):
        return client.get(url("proposition_review", spam.pk)).context.get("proposition")

    assert shown(staff("view"))
    *team, late = (staff("settle_proposition") for _ in range(7))
    assert len({shown(each) for each in team} - {None}) == 6
    assert "Colleagues are looking" in late.get(url("proposition_review", spam.pk)).text
    assert shown(team[0]) == shown(team[0])
    Reservation.objects.update(until=timezone.now())
    assert shown(late)


def test_moderators_get_different_accounts(shills, staff, url):
    pages = [staff("view", "moderate_source").get(url("source_check", shills.pk)) for _ in range(4)]
    assert len({page.context["pick"].id for page in pages}) == 4


@pytest.mark.parametrize("in_bulk", [False, True])
def test_a_deletion_does_not_take_a_verdict_along_that_was_given_since(spam, admin_client, url, in_bulk):
    def asked():
        chosen = {"action": "delete_selected", "_selected_action": post.pk}
        page = admin_client.post(address, chosen) if in_bulk else admin_client.get(address)
        return hidden_fields(page) | {"post": "yes"}

    post = spam.propositions.get(key="post0")
    address = url("proposition_changelist") if in_bulk else url("proposition_delete", post.pk)
    stale = asked()
    services.settle(spam, post, "yes", by="bob")
    assert "because bob acted on “post0”" in admin_client.post(address, stale, follow=True).text
    assert Verdict.objects.exists()
    admin_client.post(address, asked())
    assert not Verdict.objects.exists()


def test_a_stale_form_does_not_replace_an_override_that_was_set_in_code(admin_client, url):
    ontology, pair = advice.ensure_ontology("actions"), {"term": ["run"], "other": ["swim"]}
    address = url("ontology_change", ontology.pk, app="consuasor_advice")
    form = hidden_fields(admin_client.get(address)) | pair | {"kind": "similarity", "value": 0.2}
    advice.set_overrides(ontology, pair | {"value": [0.9]})
    assert "Nothing was changed" in admin_client.post(address, form, follow=True).text
    assert ontology.overrides.get().value == 0.9


def test_an_upload_does_not_replace_a_verdict_that_was_corrected_since_its_check(spam, admin_client, url):
    def send(button, seen):
        file = SimpleUploadedFile("verdicts.csv", b"proposition,answer,time\npost0,no,2021-01-01\n")
        form = {"kind": "verdicts", "target": spam.pk, "file": file, button: "", "seen": seen}
        return admin_client.post(url("topic_files"), form)

    services.settle(spam, "post0", "no", time=1.5e9)
    seen = hidden_fields(send("check", 0))["seen"]
    services.settle(spam, "post0", "yes", by="bob")
    refused = send("import", seen)
    assert "because bob acted on “post0”" in refused.text
    assert (Verdict.objects.get().answer, Import.objects.count()) == ("yes", 0)
    services.settle(spam, "post1", "yes", by="bob")
    assert send("import", hidden_fields(refused)["seen"]).status_code == 302
    assert Verdict.objects.get(proposition__key="post0").answer == "no"
