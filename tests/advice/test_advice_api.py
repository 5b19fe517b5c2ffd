import pytest
from django.contrib.auth.models import Permission, User
from django.core.cache import cache
from django.db import connection
from django.test.utils import CaptureQueriesContext
from rest_framework.test import APIClient

from consuasor_advice import queries, services
from consuasor_advice.api import v1
from consuasor_advice.models import Adviser, Domain, Experience, Goal, Plan
from consuasor_advice.models.facts import LOG_FIELDS
from tribe_trust.common import jobs

pytestmark = pytest.mark.django_db

ROOT = "/api/advice/v1/"
OFFER = {"adviser": "a0", "goal": "fit", "plan": "run"}
RERANK = {"adviser": "a0", "goal": "fit", "offers": [{"plan": "run"}, {"plan": "soup", "adviser": "a1"}]}
OPEN_TO_MEMBERS = {
    "score_advice",
    "rerank",
    "record_shown",
    "record_stages",
    "list_my_experiences",
    "export_my_data",
}


class Caller(APIClient):
    default_format = "json"

    def generic(self, method, path, *args, **kwargs):
        return super().generic(method, path if path.startswith("http") else ROOT + path, *args, **kwargs)

    def ok(self, method, path, data=None):
        response = getattr(self, method)(path, data)
        assert response.status_code in (200, 204), response.content
        return response.json() if response.content else None

    def rows(self, path, **query):
        page = self.ok("get", path, query)
        return page["results"] + (self.rows(page["next"]) if page["next"] else [])


def caller(*permissions, **fields):
    cache.clear()
    client, user = Caller(), User.objects.create(username=f"u{User.objects.count()}", **fields)
    user.user_permissions.set(Permission.objects.filter(codename__in=permissions))
    client.force_login(user)
    client.key = f"user:{user.pk}"
    return client


@pytest.fixture
def coach(world):
    services.record_experiences("coach", world.table(60))
    jobs.drain()
    return world


def operations():
    for pattern in v1.urlpatterns:
        view = pattern.callback.cls
        for method in view.http_method_names:
            if declared := getattr(getattr(view, method, None), "operation", None):
                path = (
                    str(pattern.pattern).replace("<str:domain>", "coach").replace("<str:ontology>", "actions")
                )
                yield (
                    method,
                    path.replace("<trust_key:adviser>", "a0").replace("<trust_key:key>", "p0"),
                    declared,
                )


def test_strangers_get_nothing_and_members_only_their_own_routes(coach):
    member, known = caller(), {f"{p.content_type.app_label}.{p.codename}" for p in Permission.objects.all()}
    for method, path, declared in operations():
        assert getattr(Caller(), method)(path).status_code in (401, 403), path
        if declared.name not in OPEN_TO_MEMBERS:
            assert getattr(member, method)(path).status_code == 403, path
            assert declared.needs in known


def test_a_back_end_reranks_and_the_advisee_reports(coach):
    backend, member, other = caller("advise_for_others"), caller(), caller()
    offers = backend.ok("post", "domains/coach/rerank/", RERANK | {"advisee": member.key})["offers"]
    assert {(each["index"], each["adviser"]) for each in offers} == {(0, "a0"), (1, "a1")}
    token, plan = offers[0]["token"], offers[0]["plan"]
    assert other.post("shown/", {"tokens": [token]}).status_code == 404
    assert other.post("stages/", {"token": token, "outcome": False}).status_code == 404
    assert member.ok("post", "shown/", {"tokens": [token]})["new"] == 1
    report = {"token": token, "committed": True}
    assert [member.ok("post", "stages/", report)["changed"] for _ in range(2)] == [1, 0]

    [mine] = member.rows("domains/coach/my-experiences/", has_outcome="false")
    assert (mine["committed"], mine["executed"]) == (plan, None)
    backend.ok("post", "stages/", {"token": mine["token"], "outcome": "slim"})
    assert member.post("stages/", {"token": token, "outcome": True}).status_code == 409
    assert member.rows("domains/coach/my-experiences/", has_outcome="true")[0]["outcome"] == "slim"
    assert other.rows("domains/coach/my-experiences/") == []


def test_a_member_can_neither_invent_advice_nor_fill_the_database(coach):
    member = caller()
    token = services.advise("coach", advisee=member.key, **OFFER)
    before = [model.objects.count() for model in (Domain, Adviser, Plan, Goal, Experience)]
    made_up = {"adviser": "rival", "goal": "rich", "offers": [{"plan": "junk"}]}
    assert "token" not in member.ok("post", "domains/coach/rerank/", made_up)["offers"][0]
    assert member.post("domains/new/rerank/", made_up).status_code == 404
    refused = member.post("stages/", {"token": token, "executed": "lift|soup"})
    assert (refused.status_code, refused.json()["faults"][0]["field"]) == (400, "executed")
    assert [model.objects.count() for model in (Domain, Adviser, Plan, Goal, Experience)] == before


def test_a_member_sees_only_their_own_scores_and_evidence(coach):
    member = caller()
    services.record_stages(services.advise("coach", advisee=member.key, **OFFER), outcome=True)
    jobs.drain()
    score = member.ok("get", "domains/coach/score/", OFFER)
    assert score["trust"] == pytest.approx(queries.score_advice("coach", advisee=member.key, **OFFER).trust)
    assert {each["advisee"] for each in score["evidence"]} == {member.key}
    for extra in ({"advisee": "p0"}, {"method": "consuasor"}):
        assert member.get("domains/coach/score/", OFFER | extra).status_code == 403
        assert member.post("domains/coach/rerank/", RERANK | extra).status_code == 403
    cited = caller("view_experience").ok("get", "domains/coach/score/", OFFER | {"advisee": "p0"})["evidence"]
    assert len({each["advisee"] for each in cited}) > 1


def test_members_are_throttled(coach, settings):
    settings.TRIBE_TRUST = {"RATES": {"costly": 1}}
    member = caller()
    assert 429 in [member.post("domains/coach/rerank/", RERANK).status_code for _ in range(3)]


def test_bulk_ingest_is_all_or_nothing_and_safe_to_repeat():
    backend, row = caller("advise_for_others", "view_experience"), OFFER | {"advisee": 7, "id": "x"}
    refused = backend.post(
        "domains/shop/experiences/", {"experiences": [row, OFFER | {"advisee": "b", "plan": "-"}]}
    )
    assert refused.json()["faults"] == [{"field": "plan", "row": 2, "message": "must name at least one term"}]
    assert not Domain.objects.exists()
    body = {"experiences": [row | {"outcome": "-", "time": "2026-05-17T09:30:00Z"}]}
    assert [backend.ok("post", "domains/shop/experiences/", body)["new"] for _ in range(2)] == [1, 0]
    assert backend.rows("domains/shop/experiences/", advisee="7", id="x") == [
        body["experiences"][0] | {"advisee": "7"} | dict.fromkeys(("committed", "executed", *LOG_FIELDS))
    ]


def test_ontologies_domains_and_overrides_are_managed():
    boss = caller(is_superuser=True)
    terms = [
        {"term": "drink"},
        {"term": "tea", "parent": "drink", "label": "Tea"},
        {"term": 7, "parent": "drink"},
    ]
    assert caller("change_ontology").put("ontologies/menu/terms/", {"terms": terms}).status_code == 403
    assert boss.ok("put", "ontologies/menu/terms/", {"terms": terms})["size"] == 3
    assert [row["label"] for row in boss.rows("ontologies/menu/terms/", parent="drink", limit=1)] == [
        "",
        "Tea",
    ]
    assert caller("change_domain").put("domains/cafe/", {}).status_code == 403
    saved = boss.ok("put", "domains/cafe/", {"actions": "menu", "expiry_days": 7})
    assert saved == {
        "name": "cafe",
        "actions": "menu",
        "goals": None,
        "method": "adaptive",
        "expiry_days": 7,
    } | {"mode": "on", "rank_by": "trust", "holdout": 0, "exploration": 0}
    assert boss.rows("domains/") == [saved]

    pair = {"term": "tea", "other": "7"}
    boss.ok("post", "ontologies/menu/overrides/", {"overrides": [pair | {"value": 0.5}]})
    assert boss.ok("get", "ontologies/menu/similarity/", pair) == {"similarity": 0.5, "empowerment": 0}
    assert boss.rows("ontologies/menu/neighbours/", term="tea")[0]["overridden"]
    assert len(boss.rows("ontologies/menu/overrides/", term="tea")) == 1
    boss.ok("delete", "ontologies/menu/overrides/?term=tea&other=7")
    assert boss.rows("ontologies/menu/overrides/") == []


def test_advisers_are_ranked_linked_compared_and_held_to_promises(coach):
    boss = caller(is_superuser=True)
    board = boss.rows("domains/coach/advisers/", limit=2)
    assert [row["adviser"] for row in board] == [each.adviser for each in queries.leaderboard("coach")]
    assert (
        sum(row["funnel"]["advised"] for row in board)
        == boss.ok("get", "domains/coach/funnel/")["advised"]
        == 60
    )
    boss.ok("put", "domains/coach/advisers/team/new/", {"source": "ann"})
    assert boss.ok("get", "domains/coach/advisers/team/new/")["source"] == "ann"
    compared = boss.ok("get", "domains/coach/comparison/", {"adviser": ["a0", "team/new"]})
    assert compared["distances"] == [[0, None], [None, None]]
    boss.ok("post", "domains/coach/promises/a0/", {"goal": "fit", "outcomes": {"fit": 0.5}})
    assert boss.rows("domains/coach/promises/a0/")[0]["promised"] == {"fit": 0.5, "-": 0.5}
    assert len(boss.rows("domains/coach/drift/a0/")) == len(queries.drift("coach", "a0"))


def test_each_list_takes_a_constant_number_of_queries(coach):
    boss = caller(is_superuser=True)

    def grow(number):
        services.save_domain(f"d{number}", actions=services.ensure_ontology(f"o{number}"))
        services.advise("coach", advisee=boss.key, **OFFER | {"adviser": f"b{number}"})
        services.set_promise("coach", "a0", ["fit", "slim", "calm"][number], {"fit": 1})
        services.set_overrides(
            "actions", {"term": ["run"], "other": [["soup", "lift", "swim"][number]], "value": [0.5]}
        )
        services.save_domain("coach", holdout=0.5)
        services.rerank("coach", [OFFER], advisee="p0", show=1)
        services.restart_trial("coach")
        jobs.drain()

    def count(path):
        query = {"term": "run"} if path.endswith("neighbours/") else None
        boss.ok("get", path, query)
        with CaptureQueriesContext(connection) as made:
            assert boss.ok("get", path, query)["results"]
        return len(made)

    lists = [path for _, path, declared in operations() if declared.paged]
    grow(0)
    few = list(map(count, lists))
    grow(1)
    grow(2)
    assert list(map(count, lists)) == few


def test_the_schema_validates():
    schema = caller().ok("get", "schema/")
    pytest.importorskip("openapi_spec_validator").validate(schema)
    assert sum(map(len, schema["paths"].values())) == len(list(operations()))
