"""What holds for every page."""

import re
from urllib.parse import urlencode

import pytest
from django.apps import apps
from django.contrib import admin
from django.contrib.auth.models import User
from django.db import connection
from django.test.utils import CaptureQueriesContext

from benchmarks import admin_pages
from consuasor_advice import services as advice
from tribe_trust import services
from tribe_trust.common import jobs
from tribe_trust.models import AuditEntry, Group, Proposition, Source, Topic

APPS = ("tribe_trust", "consuasor_advice")
MARKUP = "<script>alert(1)<script>"


def registered():
    return [model for model in admin.site._registry if model._meta.app_label in APPS]


def stored():
    models = [model for app in APPS for model in apps.get_app_config(app).get_models()]
    return {model: list(model.objects.order_by("pk").values()) for model in models}


@pytest.fixture
def pages(db):
    admin_pages.fill(1000)
    return admin_pages.pages()


def test_every_page_is_cheap_strict_and_needs_a_permission(pages, staff, client, subtests):
    moderator, nobody = staff("all"), staff()
    for name, address in pages.items():
        with subtests.test(name):
            with CaptureQueriesContext(connection) as queries:
                response = moderator.get(address)
            assert response.status_code == 200
            assert len(queries) <= admin_pages.MOST_QUERIES
            assert not re.search(
                r'<script(?![^>]* src=)|<style| style="| on\w+="|(src|href)="(https?:)?//', response.text
            )
            assert nobody.get(address).status_code == 403
            assert client.get(address).status_code == 302


def test_every_member_page_is_cheap(pages, client, django_assert_max_num_queries):
    client.force_login(User.objects.get(username="member"))
    for address in admin_pages.MEMBER_PAGES.values():
        with django_assert_max_num_queries(admin_pages.MOST_QUERIES):
            assert client.get(address).status_code == 200


def test_a_view_only_moderator_sees_everything_and_changes_nothing(pages, staff, url):
    viewer, before = staff("view"), stored()
    proposition = Proposition.objects.filter(verdict__isnull=True)[0]
    source = Source.objects.get(key="s0")
    write = {"reason": "because", "confirmed": "", "post": "yes", "proposition": proposition.pk}
    attempts = [
        {"answer": "yes", "act": "ban", "source": "s0", "name": "new", "import": "", "kind": "opinions"},
        {"account": source.pk, f"seen-{source.pk}": 0, "mark": "fake"},
        {"unsettle": "", "undo": AuditEntry.objects.first().pk, "remove": 1},
    ]
    for address in pages.values():
        response = viewer.get(address)
        assert response.status_code == 200
        assert not re.search(
            r'<button class="tt-button[^>]* name=|name="_save"|name="action"', response.text
        ), address
        for attempt in attempts:
            viewer.post(address, write | attempt)
    for model in registered():
        name, app, row = model._meta.model_name, model._meta.app_label, model.objects.first()
        assert viewer.post(url(f"{name}_add", app=app), write).status_code == 403
        assert viewer.post(url(f"{name}_delete", row.pk, app=app), write).status_code == 403
        for action in ("delete_selected", "ban", "vouch", "unsettle"):
            viewer.post(
                url(f"{name}_changelist", app=app), write | {"action": action, "_selected_action": row.pk}
            )
    assert stored() == before


def test_an_empty_site_says_what_to_do_next(admin_client, url):
    for model in registered():
        response = admin_client.get(url(f"{model._meta.model_name}_changelist", app=model._meta.app_label))
        assert str(admin.site._registry[model].when_empty or "No topics yet") in response.text.replace(
            "&#x27;", "'"
        )
    topic, domain = services.create_topic("new"), advice.save_domain("new")
    assert "No opinions have been counted" in admin_client.get(url("dashboard_change", topic.pk)).text
    for view in ("source_check", "source_risk"):
        assert "at the first recalculation" in admin_client.get(url(view, topic.pk)).text
    assert "Nothing to review" in admin_client.get(url("proposition_review", topic.pk)).text
    assert (
        "No advice has been counted" in admin_client.get(url("domain_overview", domain.pk, app=APPS[1])).text
    )


def test_the_index_starts_with_the_dashboard_and_hides_machine_tables(admin_client):
    trust = next(
        app for app in admin_client.get("/admin/").context["app_list"] if app["app_label"] == APPS[0]
    )
    names = [model["name"] for model in trust["models"]]
    assert names == [
        "Dashboard",
        "Hidden items' appeals",
        "Imports",
        "Members' appeals",
        "Moderation log",
        "Moderation report",
        "Propositions",
        "Reputations",
        "Sources",
        "Suspect groups",
        "Topics",
    ]


def test_users_text_stays_text(admin_client, url):
    topic = services.create_topic(MARKUP, answers=[MARKUP, "other"])
    services.cast(topic, MARKUP, MARKUP, MARKUP)
    services.cast(topic, MARKUP, MARKUP * 2, MARKUP)
    services.revise()
    services.settle(topic, MARKUP, "other", by=MARKUP, reason=MARKUP)
    services.add_propositions(services.create_topic("posts", kind="vote"), [MARKUP], author=MARKUP)
    services.cast("posts", "fan", MARKUP, "yes")
    services.ban(MARKUP, reason=MARKUP)
    services.appeal(topic, MARKUP, MARKUP)
    services.add_propositions(services.create_topic("reports", kind="flag"), [MARKUP], author=MARKUP)
    services.report("reports", "fan", MARKUP, reason=MARKUP, note=MARKUP)
    services.settle("reports", MARKUP, "yes")
    services.appeal_case("reports", MARKUP, MARKUP, MARKUP)
    advice.save_ontology(MARKUP, {"term": [MARKUP, "b"], "parent": ["", MARKUP]})
    advice.set_overrides(MARKUP, {"term": [MARKUP], "other": ["b"], "value": [1]})
    domain = advice.save_domain(MARKUP, actions=MARKUP)
    offer = dict.fromkeys(("adviser", "advisee", "goal", "plan", "committed", "executed", "outcome"), MARKUP)
    advice.record_experiences(domain, {name: [value] for name, value in offer.items()})
    for app in APPS:
        fields = dict.fromkeys(("actor", "file_name", "into"), MARKUP)
        log = apps.get_model(app, "Import")
        log.objects.create(what=log.UNDOABLE[0], **fields)
    jobs.drain()
    Group.objects.create(topic=topic, kind="ring", size=1).members.set(Source.objects.all())
    addresses = [url("proposition_review", topic.pk), url("topic_files")]
    addresses += [
        url(f"source_{view}", each.pk) for view in ("check", "risk") for each in Topic.objects.all()
    ]
    addresses += [url(f"domain_{view}", domain.pk, app=APPS[1]) for view in ("overview", "score")]
    for model in registered():
        name, app = model._meta.model_name, model._meta.app_label
        addresses += [
            url(f"{name}_changelist", app=app),
            url(f"{name}_change", model.objects.first().pk, app=app),
        ]
    for address in addresses:
        text = admin_client.get(
            address, offer | {"term": MARKUP} if "score" in address else {}, follow=True
        ).text
        assert "<script>alert" not in text, address
        assert "&amp;lt;" not in text, address


@pytest.mark.parametrize("junk", ["x", "-1", "9" * 30, "\x00", "²"])
def test_junk_in_an_address_is_no_server_error(spam, admin_client, url, junk):
    ontology = advice.save_ontology("terms", {"term": ["a"], "parent": [""]})
    asked = {
        url("proposition_changelist"): ["topic", "status", "p", "q"],
        url("source_changelist"): ["topic", "standing", "q"],
        url("opinion_changelist"): ["source"],
        url("auditentry_changelist"): ["topic", "moderator", "q"],
        url("appeal_changelist"): ["topic", "status__exact"],
        url("source_change", Source.objects.first().pk): ["weigh"],
        url("proposition_review", spam.pk): ["skip"],
        url("proposition_change", Proposition.objects.first().pk): ["page"],
        url("topic_files") + "?download=sources": ["of", "format"],
        url("ontology_change", ontology.pk, app=APPS[1]): ["term", "q"],
    }
    for address, names in asked.items():
        for name in names:
            joined = f"{address}{'&' if '?' in address else '?'}{urlencode({name: junk})}"
            assert admin_client.get(joined).status_code in (200, 302, 404), joined


def test_long_lists_page_on_without_a_full_count(admin_client, url):
    services.add_propositions(services.create_topic("many"), range(1120))
    first, last = (admin_client.get(url("proposition_changelist"), {"p": page}) for page in (1, 45))
    assert "1,000 or more" in first.text
    assert 'rel="next"' in first.text
    assert (len(last.context["cl"].result_list), "1,120 in all" in last.text) == (20, True)
    assert 'rel="next"' not in last.text


def test_numbers_in_forms_and_charts_ignore_the_locale(admin_client, url, settings):
    settings.LANGUAGE_CODE, settings.USE_THOUSAND_SEPARATOR = "de", True
    topic = services.create_topic("stars", scale=(0.5, 5000), reviewed=True)
    Proposition.objects.create(pk=12345, topic=topic, key="seller")
    services.cast(topic, "ann", "seller", 4.5)
    services.revise()
    text = admin_client.get(url("proposition_review", topic.pk)).text
    assert 'value="12345"' in text
    assert 'min="0.5" max="5000.0"' in text
    assert 'width="100.00%"' in text
