import pytest
from django.utils.html import strip_tags

from consuasor_advice import queries, services
from consuasor_advice.models import Experience, Override, Plan
from tests.advice.test_advice_api import Caller
from tribe_trust.exceptions import InvalidInput

pytestmark = pytest.mark.django_db

IRI = "https://example.org/"
TERMS = {
    "term": [f"{IRI}{n}" for n in range(5)],
    "parent": ["", *[f"{IRI}0"] * 4],
    "label": ["Sport", "Running", "Swimming", "Ball", "ball"],
}
WHO = {"adviser": "coach", "advisee": "ann"}


@pytest.fixture(autouse=True)
def domain():
    services.save_ontology("sport", TERMS)
    return services.save_domain("gym", actions="sport", goals="sport")


def test_every_write_and_read_takes_a_label():
    offer = WHO | {"goal": "sport", "plan": "swimming|Running"}
    services.record_experiences("gym", {name: [cell] for name, cell in offer.items()})
    services.record_stages(services.advise("gym", **offer), executed="Running")
    services.rerank("gym", [offer], show=1)
    services.register("gym", plans=["Swimming"])
    services.set_promise("gym", "coach", "Sport", {"Running": 1})
    services.set_overrides("sport", {"term": ["Running"], "other": ["Swimming"], "value": [0.9]})
    assert set(Plan.objects.values_list("key", flat=True)) == {f"{IRI}1|{IRI}2", f"{IRI}1", f"{IRI}2"}
    assert set(Experience.objects.values_list("goal__key", flat=True)) == {f"{IRI}0"}
    assert queries.score_advice("gym", **offer).plan == f"{IRI}1|{IRI}2"
    assert queries.promises("gym", "coach")[0].promised == {f"{IRI}1": 1}
    assert (queries.similarity("sport", f"{IRI}1", "swimming"), len(queries.children("sport", "Sport"))) == (
        0.9,
        4,
    )
    assert services.remove_override("sport", "Swimming", "Running")
    assert not Override.objects.exists()


def test_an_ambiguous_label_is_refused_with_its_keys():
    with pytest.raises(
        InvalidInput, match=f"several terms have the label 'Ball'. Give a key: '{IRI}3', '{IRI}4'"
    ):
        services.advise("gym", **WHO, goal="Sport", plan="Ball")


def test_pages_show_labels_offer_them_and_name_who_is_unknown(admin_client, domain):
    services.record_stages(services.advise("gym", **WHO, goal="Sport", plan="Running"), outcome=True)
    services.set_overrides("sport", {"term": ["Running"], "other": ["Swimming"], "value": [0.9]})
    services.catch_up()
    root = "/admin/consuasor_advice/"
    for page in ("experience/", "override/", f"adviser/{queries.get_adviser('gym', 'coach').pk}/change/"):
        assert IRI not in strip_tags(admin_client.get(root + page).text)
    asked = {"adviser": "caoch", "advisee": "ann", "goal": "Sport", "plan": "Running"}
    text = admin_client.get(f"{root}domain/{domain.pk}/score/", asked).text
    assert '<option value="Swimming">' in text
    assert f'<option value="{IRI}3">Ball' in text
    assert f"{IRI}1" not in text
    assert "no adviser “caoch”" in text
    assert "new person" not in text


def test_rest_drops_terms_in_use_only_once_that_is_confirmed(admin_user):
    (caller := Caller()).force_authenticate(admin_user)
    body = {"terms": [{"term": f"{IRI}0"}]}
    assert caller.put("ontologies/sport/terms/", body).status_code == 409
    assert caller.ok("put", "ontologies/sport/terms/", body | {"drop": True})["size"] == 1


@pytest.mark.parametrize("labels_come_last", [False, True])
def test_a_history_by_label_stays_attached_when_its_ontology_comes_later(labels_come_last):
    table = {
        "adviser": ["coach"] * 200,
        "advisee": list(range(200)),
        "goal": ["Sport", "sport"] * 100,
        # Two spellings of one term, and one that is by key already.
        "plan": ["Running"] * 60 + ["running"] * 40 + ["Swimming"] * 90 + [f"{IRI}2"] * 10,
        "outcome": [n % 10 < (7 if n < 100 else 3) for n in range(200)],
    }
    services.record_experiences("late", table)
    services.set_promise("late", "coach", "sport", {"Sport": 0.25, "sport": 0.5})
    offer = WHO | {"goal": "Sport", "plan": "Running"}
    shown, unshown = services.rerank("late", [offer, offer], show=1)
    if labels_come_last:
        services.save_ontology("sport", {name: TERMS[name] for name in ("term", "parent")})
    services.save_domain("late", actions="sport", goals="sport")
    services.save_ontology("sport", TERMS)
    services.catch_up()
    trust = [queries.score_advice("late", **offer | {"plan": plan}).trust for plan in ("Running", "Swimming")]
    assert trust == pytest.approx([0.7, 0.3], abs=0.05)
    assert services.record_experiences("late", table) == services.Recorded(rows=200)
    assert [services.record_stages(each.token, committed=True).new for each in (shown, unshown)] == [0, 1]
    assert set(Experience.objects.values_list("plan__key", flat=True)) == {f"{IRI}1", f"{IRI}2"}
    [promise] = queries.promises("late", "coach")
    assert (promise.promised, promise.count) == ({f"{IRI}0": 0.75, "-": 0.25}, 200)
