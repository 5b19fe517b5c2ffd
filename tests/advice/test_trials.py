"""Priors, shadow mode, the holdout and exploration, through the database."""

import random
from collections import Counter
from io import StringIO

import numpy as np
import pytest
from django.core import signing
from django.core.management import call_command

from consuasor_advice import queries, services
from consuasor_advice.core.backtest import backtest
from consuasor_advice.models import Domain, Experience
from consuasor_advice.queries import ranking
from tests.advice.test_advice_api import Caller
from tribe_trust.exceptions import InvalidInput

pytestmark = pytest.mark.django_db

ASKING = {"adviser": "site", "goal": "kept"}


@pytest.fixture(autouse=True)
def shop(monkeypatch):
    """Its history says that b is far better than a."""
    monkeypatch.setattr(ranking, "chance", random.Random(0))
    table = {name: [cell] * 60 for name, cell in ASKING.items()} | {"advisee": [f"old{n}" for n in range(60)]}
    services.record_experiences("shop", table | {"plan": ["a", "b"] * 30, "outcome": [False, True] * 30})
    Domain.objects.update(secret="fixed")
    services.catch_up()


def offered(person="ann", plans="ab", **options):
    return services.rerank("shop", list(plans), advisee=person, **ASKING, **options)


def visits(count, good):
    for person in range(count):
        first, _ = offered(f"u{person}")
        services.record_stages(first.token, outcome=first.plan == good)
    services.catch_up()


def printed(*arguments):
    call_command(*arguments, "--domain=shop", stdout=(out := StringIO()))
    return out.getvalue()


def test_a_token_carries_the_prior_and_where_the_offer_stood():
    offers = [{"plan": "x", "prior": 0.5}, {"plan": "y", "prior": 7}]
    first, _ = services.rerank("shop", offers, advisee="ann", **ASKING)
    services.record_stages(first.token, committed=True)
    log = Experience.objects.values_list("plan__key", "prior", "place", "rank", "position", "chance", "arm")
    assert log.latest("id") == ("y", 7, 2, 1, 1, None, "reranked")


def test_a_sites_first_report_can_change_the_order():
    asking = {
        "offers": {"adviser": ["coach", "app"], "plan": ["run", "swim"]},
        "advisee": "ann",
        "goal": "fit",
    }
    first, _ = services.rerank("new", **asking, show=1)
    services.record_stages(first.token, committed=True, executed=False)
    services.catch_up()
    assert (first.plan, services.rerank("new", **asking)[0].plan) == ("run", "swim")


def test_a_token_of_the_first_release_still_records():
    signer = signing.Signer(key="fixed", salt="consuasor_advice.token", fallback_keys=[])
    token = f"{Domain.objects.get().pk}.{signer.sign_object(['k', 'site', 'ann', 'kept', 'a', 1.7e9])}"
    assert services.record_stages(token, outcome=True).new == 1


@pytest.mark.parametrize(
    ("offers", "message"),
    [
        ([{"plan": "a", "score": 1}], "row 1, score: is not one of"),
        ({"plan": ["a"], "priors": [1]}, "priors is not one of"),
        ([{"plan": "a", "prior": "1"}], "prior: must be a finite number"),
        ([{"plan": "a", "prior": float("inf")}], "prior: must be a finite number"),
    ],
)
def test_unknown_keys_and_bad_priors_are_refused(offers, message):
    with pytest.raises(InvalidInput, match=message):
        services.rerank("shop", offers, advisee="ann", **ASKING)


def test_shadow_mode_keeps_the_order_and_a_backtest_shows_what_it_would_gain():
    services.save_domain("shop", mode="shadow", exploration=1)
    for person in range(30):
        shown = offered(f"u{person}")
        assert [(each.plan, each.arm) for each in shown] == [("a", "shadow"), ("b", "shadow")]
        for each in shown:
            services.record_stages(each.token, outcome=each.plan == "b")
    assert backtest(queries.history("shop").experiences).picks["adaptive"].gain == pytest.approx(1, abs=0.1)
    assert "each method's first" in printed("advice_backtest")


def test_the_holdout_keeps_its_share_of_people_on_the_sites_order():
    services.save_domain("shop", holdout=0.3)
    firsts = [next((each.plan, each.arm) for each in offered(f"u{person}")) for person in range(200)]
    assert firsts[:20] == [(offered(f"u{n}")[0].plan, offered(f"u{n}")[0].arm) for n in range(20)]
    assert Counter(firsts) == pytest.approx({("a", "holdout"): 60, ("b", "reranked"): 140}, abs=20)


def test_a_gain_is_reported_at_each_stage_in_every_interface(admin_user, admin_client):
    services.save_domain("shop", holdout=0.4)
    visits(40, good="b")
    report = queries.holdout("shop")
    assert [(each.stage, each.gain) for each in report.stages] == [
        ("committed", 0),
        ("executed", 0),
        ("achieved", 1),
    ]
    assert (report.reranked_people + report.held_out_people, report.falls_back) == (40, False)
    assert "achieved        1.000   0.000  +1.000" in printed("advice_holdout")
    (caller := Caller()).force_authenticate(admin_user)
    assert caller.ok("get", "domains/shop/holdout/")["stages"][2]["low"] == report.stages[2].low > 0
    assert (
        "+100.0"
        in admin_client.get(f"/admin/consuasor_advice/domain/{Domain.objects.get().pk}/overview/").text
    )


def test_a_losing_ranking_falls_back_and_says_so_until_a_new_trial(admin_client):
    services.save_domain("shop", holdout=0.4)
    visits(40, good="a")
    assert {(offered(f"v{n}", "ba")[0].plan, offered(f"v{n}")[0].arm) for n in range(9)} == {
        ("b", "fallback")
    }
    assert "Reranking was losing" in printed("advice_holdout")
    page = f"/admin/consuasor_advice/domain/{Domain.objects.get().pk}/overview/"
    assert "everyone now gets that order" in admin_client.get(page).text
    admin_client.post(page)
    assert {offered(f"v{n}")[0].arm for n in range(20)} == {"holdout", "reranked"}
    assert queries.holdout("shop").stages == []


def test_logged_chances_are_true_and_give_the_gain_of_the_policy():
    services.save_domain("shop", holdout=0.2, exploration=0.6)
    for person in range(400):
        offered(f"u{person}", "axb", show=1)
    shown = Experience.objects.filter(position=1)
    for plan, chance in (("a", 0.2 + 0.16), ("x", 0.16), ("b", 0.32 + 0.16)):
        own = list(shown.filter(plan__key=plan).values_list("chance", flat=True))
        assert (own[0], len(own) / 400) == (pytest.approx(chance), pytest.approx(chance, abs=0.06))
    past = queries.history("shop").experiences
    worked = np.random.default_rng(0).random(460) < [
        {"a": 0.2, "x": 0.9, "b": 0.6}[plan] for plan in past["plan"]
    ]
    policy = backtest(past | {"outcome": np.where(worked, "kept", "-")}, methods=[]).policy
    assert 0 < policy.low < 0.4 < policy.high


def test_a_rest_rerank_takes_priors_and_makes_no_domain(admin_user):
    (caller := Caller()).force_authenticate(admin_user)
    body = ASKING | {"offers": [{"plan": "x", "prior": 1}, {"plan": "y", "prior": 2}]}
    assert [each["plan"] for each in caller.ok("post", "domains/shop/rerank/", body)["offers"]] == ["y", "x"]
    assert caller.post("domains/shpo/rerank/", body).status_code == 404
    assert Domain.objects.count() == 1


@pytest.mark.parametrize("wrong", [{"holdout": 1.5}, {"exploration": float("nan")}, {"mode": "off"}])
def test_wrong_settings_are_refused(wrong):
    with pytest.raises(InvalidInput, match=next(iter(wrong))):
        services.save_domain("shop", **wrong)
