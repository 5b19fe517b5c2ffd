import time
from functools import partial

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils.html import strip_tags

from consuasor_advice import queries, services
from consuasor_advice.models import Adviser, Domain, Experience, Ontology, Override

OFFER = {"adviser": "coach", "advisee": "ann", "goal": "fit", "plan": "run"}


@pytest.fixture
def url(url):
    return partial(url, app="consuasor_advice")


@pytest.fixture
def domain(db):
    """The coach's advice always works, and the quack's is always declined."""
    services.save_ontology("actions", {"term": ["move", "run", "swim"], "parent": ["", "move", "move"]})
    domain = services.save_domain("health", actions="actions")
    for adviser, done, outcome in (("quack", "-", "-"), ("coach", "run", "fit")):
        row = OFFER | {"adviser": adviser, "committed": done, "executed": done, "outcome": outcome}
        services.record_experiences(domain, {name: [value] * 10 for name, value in row.items()})
    services.catch_up()
    return domain


def test_the_overview_has_the_funnel_and_the_leaderboard(domain, admin_client, staff, url):
    response = admin_client.get(url("domain_overview", domain.pk))
    assert [row.adviser for _, _, row, _ in response.context["leaderboard"]] == ["coach", "quack"]
    assert response.text.count("10 (50%)") == 3
    assert "quack" not in staff("view_domain").get(url("domain_overview", domain.pk)).text


@pytest.mark.parametrize("method", Domain.Method.values)
def test_the_form_scores_and_records_nothing(domain, admin_client, staff, url, method):
    services.save_domain(domain, method=method)
    address = url("domain_score", domain.pk)
    score = admin_client.get(address, OFFER).context["score"]
    assert score.trust == pytest.approx(queries.score_advice("health", **OFFER).trust)
    assert list(admin_client.get(address, OFFER | {"plan": "fly"}).context["form"].errors) == ["plan"]
    assert Experience.objects.count() == 20
    assert staff("view_domain").get(address, OFFER).status_code == 403


def test_overrides_are_set_and_removed(domain, admin_client, url, submit):
    address, before = url("ontology_change", domain.actions_id), queries.similarity("actions", "run", "swim")
    form = {"term": "swim", "other": "run", "kind": "similarity", "value": 0.95}
    assert "fly" in str(admin_client.post(address, form | {"other": "fly"}).context["form"].errors)
    admin_client.post(address, form)
    assert queries.similarity("actions", "run", "swim") == pytest.approx(0.95)
    assert "Overridden" in admin_client.get(address, {"term": "run"}).text
    submit(admin_client, address, {"remove": Override.objects.get().pk})
    assert queries.similarity("actions", "run", "swim") == before


def test_the_browser_walks_and_searches(domain, admin_client, url):
    def listed(**query):
        return [
            term.key
            for term in admin_client.get(url("ontology_change", domain.actions_id), query).context["page"]
        ]

    assert (listed(), listed(term="move"), listed(q="WI")) == (["move"], ["run", "swim"], ["swim"])


def test_adding_never_changes_what_exists(domain, admin_client, url):
    response = admin_client.post(url("domain_add"), {"name": "health", "method": "consuasor"})
    assert list(response.context["adminform"].form.errors) == ["name"]
    assert Domain.objects.get().method == "adaptive"
    admin_client.post(url("domain_change", domain.pk), {"method": "consuasor", "actions": domain.actions_id})
    assert Domain.objects.get().method == "consuasor"


def test_an_advisers_outcomes_leave_out_what_is_old_or_still_awaited(domain, admin_client, url):
    for days, stages in ((40, {"committed": ["-"] * 30}), (200, {"outcome": ["fit"] * 30}), (0, {})):
        rows = {name: [value] * 30 for name, value in (OFFER | {"time": time.time() - days * 86400}).items()}
        services.record_experiences(domain, rows | stages)
    services.catch_up()
    chart = admin_client.get(url("adviser_change", Adviser.objects.get(key="coach").pk)).context["outcomes"]
    assert strip_tags(chart) == "nothing75%fit25%"


def test_an_adviser_is_linked_to_a_source(domain, admin_client, url):
    address = url("adviser_change", Adviser.objects.get(key="coach").pk)
    assert "This adviser is the source" in admin_client.post(address, {"source": "carl"}, follow=True).text


@pytest.mark.parametrize(
    ("model", "chosen"), [(Adviser, {"key": "quack"}), (Experience, {"adviser__key": "quack"})]
)
def test_a_bulk_delete_is_unlearned(domain, admin_client, url, model, chosen):
    ids = [each.pk for each in model.objects.filter(**chosen)]
    form = {"action": "delete_selected", "_selected_action": ids, "post": "yes"}
    admin_client.post(url(f"{model._meta.model_name}_changelist"), form)
    services.catch_up()
    assert queries.funnel(domain).advised == 10


def test_an_ontology_in_use_is_not_deleted(domain, admin_client, url):
    address = url("ontology_delete", domain.actions_id)
    assert "is used by the domain" in admin_client.post(address, {"post": "yes"}, follow=True).text
    admin_client.post(url("domain_delete", domain.pk), {"post": "yes"})
    admin_client.post(address, {"post": "yes"})
    assert not Ontology.objects.exists()


@pytest.mark.parametrize(
    ("page", "kind", "text", "expected"),
    [
        ("domain", "experiences", "adviser,advisee,goal,plan\nnurse,bob,fit,swim\n", "nurse,bob"),
        ("ontology", "ontology", "term,parent\nmove,\nrow,move\nrun,move\nswim,move\n", "row,move"),
        ("ontology", "similarity", "term,other,value\nrun,swim,0.25\n", "run,swim,0.25"),
    ],
)
def test_what_is_uploaded_can_be_downloaded(domain, admin_client, url, page, kind, text, expected):
    address, target = url(f"{page}_files"), domain.pk if page == "domain" else domain.actions_id
    file = SimpleUploadedFile("rows.csv", text.encode())
    assert (
        admin_client.post(address, {"kind": kind, "target": target, "file": file, "import": ""}).status_code
        == 302
    )
    assert expected in admin_client.get(address, {"download": kind, "of": target}).getvalue().decode()


def test_a_mistyped_plan_is_named_and_stages_that_are_never_reported_get_no_figure(staff, url):
    offer = {"adviser": "site", "advisee": "ann", "goal": "kept", "plan": "tent"}
    services.record_stages(services.advise("clicks", **offer), committed=True)
    services.catch_up()
    client, pk = staff("view"), queries.get_domain("clicks").pk
    address = url("domain_score", pk, app="consuasor_advice")
    assert "has no record" not in client.get(address, offer).text
    page = client.get(address, offer | {"plan": "tnet"}).text
    assert "no record of the plan “tnet”" in page
    assert ("chance that it is taken on" in page, page.count("too few reports")) == (True, 2)
    [record] = queries.leaderboard("clicks")
    assert (record.honour, record.causality) == (None, None)
    assert "<td>–</td><td>–</td>" in client.get(url("domain_overview", pk, app="consuasor_advice")).text


def test_a_stale_page_ends_no_second_trial_and_changes_no_link(domain, admin_client, url):
    services.save_domain(domain, holdout=0.1)
    coach = Adviser.objects.get(key="coach")
    for address in (url("domain_overview", domain.pk), url("adviser_change", coach.pk)):
        form = {"source": "carl", "seen": admin_client.get(address).context["seen"]}
        assert "Nothing was changed" not in admin_client.post(address, form, follow=True).text
        again = admin_client.post(address, form | {"source": "eve"}, follow=True)
        assert "Nothing was changed, because admin acted" in again.text
    assert Adviser.objects.get(key="coach").source.key == "carl"
