"""Priors, shadow mode, the holdout and exploration, through the database."""

import random
from collections import Counter
from io import BytesIO, StringIO

import numpy as np
import pytest
from django.core import signing
from django.core.management import call_command

from consuasor_advice import queries, services
from consuasor_advice.core.backtest import backtest
from consuasor_advice.exchange.facts import export_facts, import_facts
from consuasor_advice.models import Domain, Experience, Fit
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


def overview(client):
    return client.get(f"/admin/consuasor_advice/domain/{Domain.objects.get().pk}/overview/").text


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


def test_shadow_mode_estimates_the_gain_from_offers_that_were_not_shown_in_their_place(admin_client):
    services.save_domain("shop", mode="shadow")
    lists = [offered(f"u{person}", ("ab", "xab", "xb")[person % 3])[0] for person in range(90)]
    for person, first in enumerate(lists):
        services.record_stages(first.token, outcome=first.plan == "x" and person % 2 == 0)
    services.catch_up()
    achieved = queries.holdout("shop").stages[2]
    # Reranking would always have shown b, which always works, in place of x, which does half the time, or a.
    assert (achieved.site, achieved.call) == (pytest.approx(1 / 3), None)
    assert 0 < achieved.low < achieved.gain < 2 / 3
    assert "Estimate" in overview(admin_client)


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
    [past] = queries.past_trials("shop")
    assert (past.stages[2].gain, past.lost_at, past.falls_back) == (-1, "achieved", False)
    assert "-100.0 points" in admin_client.get(page).text
    assert "-1.000" in printed("advice_holdout", "--past")


def clicks_fall():
    """The site's order gets twice the clicks, and it falls back. Returns the tokens clicked on each side."""
    services.save_domain("shop", holdout=0.5)
    firsts, clicked = [offered(f"u{person}")[0] for person in range(160)], {"a": [], "b": []}
    for person, first in enumerate(firsts):
        accepted = person % 10 < (8 if first.plan == "a" else 3)
        services.record_stages(first.token, committed=accepted)
        clicked[first.plan] += [first.token] * accepted
    services.catch_up()
    assert (queries.holdout("shop").lost_at, offered()[0].arm) == ("committed", "fallback")
    return clicked["b"], clicked["a"]


def test_one_later_order_does_not_end_a_fallback_and_many_do_and_say_so(admin_client, caplog):
    ours, _ = clicks_fall()
    services.record_stages(ours[0], executed=True)
    services.catch_up()
    assert (queries.holdout("shop").falls_back, offered()[0].arm) == (True, "fallback")
    for token in ours:
        services.record_stages(token, executed=True)
    services.catch_up()
    report = queries.holdout("shop")
    assert (report.falls_back, report.resumed > report.fell_back) == (False, True)
    assert offered()[0].arm != "fallback"
    assert "reranks again" in caplog.text
    assert "reranking resumed" in overview(admin_client)


def test_a_fallback_outlasts_exploration_a_rebuild_a_backup_and_the_loss_of_its_evidence():
    clicks_fall()
    services.save_domain("shop", exploration=0.02)
    assert (queries.holdout("shop").people, queries.past_trials("shop")) == (160, [])
    services.delete_experiences(Experience.objects.filter(arm="holdout"))
    Fit.objects.all().delete()
    export = "".join(export_facts()).encode()
    services.delete_domain("shop")
    import_facts(BytesIO(export))
    services.catch_up()
    assert offered()[0].arm == "fallback"


def test_a_change_of_settings_keeps_the_trial_and_its_late_news_but_no_empty_trial(admin_user):
    _, theirs = clicks_fall()
    for share in (0.2, 0.3, 0):
        services.save_domain("shop", holdout=share)
    for token in theirs:
        services.record_stages(token, executed=True)
    services.catch_up()
    (caller := Caller()).force_authenticate(admin_user)
    [past] = caller.rows("domains/shop/past-trials/")
    assert (past["share"], past["people"], past["stages"][1]["call"]) == (0.5, 160, "worse")
    assert (queries.holdout("shop").since, offered()[0].arm) == (None, "reranked")


@pytest.mark.parametrize(("good", "call"), [("b", "better"), ("a", "worse")])
def test_interleaving_shows_everyone_both_orders_and_calls_the_better(good, call, admin_client):
    services.save_domain("shop", mode="interleave")
    for each in [offer for person in range(20) for offer in offered(f"u{person}")]:
        services.record_stages(each.token, outcome=each.plan == good)
    services.catch_up()
    logged = Experience.objects.filter(arm="interleaved").values_list("plan__key", "team", "position")
    assert set(logged) == {("a", "site", 1), ("a", "site", 2), ("b", "reranked", 1), ("b", "reranked", 2)}
    report = queries.holdout("shop")
    assert (report.people, report.stages[2].call, report.falls_back) == (20, call, call == "worse")
    assert call.title() in overview(admin_client)


def test_a_close_trial_says_how_many_more_people_it_needs(admin_client):
    services.save_domain("shop", holdout=0.5)
    for person, first in enumerate([offered(f"u{person}")[0] for person in range(60)]):
        services.record_stages(first.token, outcome=person % 10 < (5 if first.plan == "b" else 4))
    services.catch_up()
    achieved = queries.holdout("shop").stages[2]
    assert (achieved.call, achieved.more_people > 60) == (None, True)
    assert f"about {achieved.more_people:,} more people" in printed("advice_holdout")
    assert "more people" in overview(admin_client)


def test_ranking_by_value_reports_value_per_person_and_may_give_up_successes(admin_client):
    services.save_domain("shop", holdout=0.5, rank_by="value")
    offers = [{"plan": "b", "value": 1}, {"plan": "a", "value": 1000}]
    lists = [services.rerank("shop", offers, advisee=n // 2, **ASKING) for n in range(200)]
    for visit, (first, _) in enumerate(lists):
        services.record_stages(first.token, outcome=first.plan == "b" or visit % 2 == 0)
    services.catch_up()
    report = queries.holdout("shop")
    assert (report.value.reranked, report.value.site) == pytest.approx((1000, 2))
    assert (report.value.call, report.stages[2].call, report.falls_back) == ("better", "worse", False)
    assert "Value per person" in overview(admin_client)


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
