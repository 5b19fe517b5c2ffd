import json
import random
import time

import pytest
from django.core.serializers.json import DjangoJSONEncoder

from config import demo_advice
from consuasor_advice import core, queries, services
from consuasor_advice.models import Advisee, Adviser, Experience, Profile, Promise
from tribe_trust.common.db import bulk
from tribe_trust.exceptions import InvalidInput, NotFound
from tribe_trust.models import Source
from tribe_trust.services import erase_person, export_person

pytestmark = pytest.mark.django_db


def record(adviser, *stages, advisee="bob"):
    rows = [(adviser, advisee, "fit", "run", *each) for each in stages]
    columns = ("adviser", "advisee", "goal", "plan", "committed", "executed", "outcome")
    services.record_experiences("shop", bulk.as_columns(columns, rows))
    services.catch_up()


def test_the_funnel_counts_each_stage():
    record("ann", ("", "", ""), ("-", "", ""), ("run", "", ""), ("run", "-", ""), ("run", "swim", "-"))
    record("cat", ("", "", "fit|slim"), ("run", "run", "slim"))
    assert list(vars(queries.funnel("shop", "ann")).values()) == [5, 3, 1, 0, 2, 0]
    assert list(vars(queries.funnel("shop")).values()) == [7, 5, 3, 1, 2, 0]
    with pytest.raises(NotFound, match="no adviser 'dan'"):
        queries.funnel("shop", "dan")


def test_leaderboard_comparison_and_drift_equal_the_library(world):
    table = world.table(250)
    services.record_experiences("coach", table)
    services.catch_up()
    expected = core.leaderboard(table, actions=world.actions, goals=world.goals, now=time.time())
    board = queries.leaderboard("coach")
    assert [each.adviser for each in board] == list(expected["adviser"])
    assert [each.trust for each in board] == pytest.approx(list(expected["trust"]), abs=1e-5)

    names = ["a2", "a0", "a1"]
    distances = core.compare_advisers(table, goals=world.goals, advisers=names)["distances"]
    assert queries.compare("coach", names).distances == [pytest.approx(row) for row in distances]

    moves = core.drift(table, goals=world.goals)
    own = [
        distance for name, distance in zip(moves["adviser"], moves["distance"], strict=True) if name == "a1"
    ]
    assert [each.distance for each in queries.drift("coach", "a1") if each.outcomes] == pytest.approx(own)


def test_drift_says_how_much_of_a_distance_is_luck():
    rng, size = random.Random(0), 24 * 80
    table = {name: [name] * size for name in ("adviser", "advisee", "goal", "plan")}
    table["outcome"] = rng.choices(["goal", "other", "-"], [3, 1, 2], k=size)
    table["time"] = [(600 + row % 24) * 30 * 86_400 for row in range(size)]
    services.record_experiences("shop", table)
    services.catch_up()
    steady = queries.drift("shop", "adviser")[1:]
    assert sum(each.noise for each in steady) == pytest.approx(
        sum(each.distance for each in steady), rel=0.25
    )


@pytest.mark.parametrize("windows", [0, -1])
def test_drift_refuses_fewer_than_one_window(world, windows):
    with pytest.raises(InvalidInput, match="windows must be"):
        queries.drift("coach", "a0", windows=windows)


def test_a_promise_is_kept_as_far_as_outcomes_match_it():
    record("ann", ("", "", "fit"), *[("-", "", "")] * 3)
    services.set_promise("shop", "ann", "fit", {"fit": 0.75})
    services.set_promise("shop", "ann", "slim", {"slim": 1})
    fit, slim = queries.promises("shop", "ann")
    assert (fit.promised, fit.observed, fit.count) == ({"fit": 0.75, "-": 0.25}, {"fit": 0.25, "-": 0.75}, 4)
    assert (fit.kept, slim.kept) == (pytest.approx(0.5), None)
    for wrong in ({"fit": 0.7, "slim": 0.7}, {"fit": float("nan")}, {"fit": True}, {}):
        with pytest.raises(InvalidInput):
            services.set_promise("shop", "ann", "fit", wrong)
    services.set_promise("shop", "ann", "fit", None)
    assert [each.goal for each in queries.promises("shop", "ann")] == ["slim"]


@pytest.mark.parametrize("method", ["adaptive", "consuasor"])
def test_a_score_is_explained(world, method):
    services.record_experiences("coach", world.table(100))
    services.catch_up()
    offer = {"adviser": "a0", "advisee": "p0", "goal": "fit", "plan": "run", "method": method}
    score = queries.score_advice("coach", **offer, own_evidence=False)
    assert core.promise_trust({"fit": 1}, score.outcomes, world.goals) == pytest.approx(score.trust)
    assert {each.factor for each in score.evidence} == {"compliance", "honour", "causality"}
    assert all(Experience.objects.get(pk=each.experience).plan.key == each.plan for each in score.evidence)
    assert {each.advisee for each in score.evidence} > {"p0"}
    own = queries.score_advice("coach", **offer)
    assert {each.advisee for each in own.evidence} == {"p0"}


def test_a_person_is_exported_without_others_and_erased_with_their_user(admin_user):
    key = f"user:{admin_user.pk}"
    record("ann", ("", "", "fit"))
    before = queries.leaderboard("shop")[0].trust
    record("ann", *[("-", "", "")] * 5, advisee=admin_user)
    token = services.advise("shop", adviser=admin_user, advisee="bob", goal="slim", plan="soup")
    services.set_promise("shop", admin_user, "slim", {"slim": 1})
    held = export_person(admin_user)
    assert [len(held[part]) for part in ("advice_received", "advice_given", "promises")] == [5, 1, 1]
    assert not any(name in json.dumps(held, cls=DjangoJSONEncoder) for name in ('"ann"', '"bob"'))

    admin_user.delete()
    services.catch_up()
    assert queries.leaderboard("shop", ["ann"])[0].trust == pytest.approx(before)
    services.record_stages(token, committed=True)
    assert not Advisee.objects.filter(key=key)
    assert not Adviser.objects.filter(key=key)
    assert not Promise.objects.all()
    assert Profile.objects.count() == 1
    assert Experience.objects.count() == 2


def test_an_old_token_does_not_bring_an_erased_person_back():
    offer = {"adviser": "ann", "advisee": "bob", "goal": "fit"}
    used, unused = services.rerank("shop", ["run", "swim"], **offer, show=1)
    erase_person("bob")
    for each in (used, unused):
        assert services.record_stages(each.token, outcome=True).new == 0
    assert not Advisee.objects.exists()
    assert services.record_stages(services.advise("shop", plan="run", **offer), outcome=True).changed == 1


def test_an_adviser_linked_to_a_source_is_that_person():
    record("ann", ("", "", "fit"))
    services.link_adviser("shop", "ann", "reviewer-7")
    assert queries.leaderboard("shop")[0].source == "reviewer-7"
    assert len(export_person("reviewer-7")["advice_given"]) == 1
    erase_person("reviewer-7")
    services.catch_up()
    [left] = queries.leaderboard("shop")
    assert (left.adviser.startswith("erased:"), left.source, left.funnel.achieved) == (True, None, 1)


def test_deleting_many_sources_takes_no_query_for_each(django_assert_max_num_queries):
    Source.objects.bulk_create(Source(key=f"unused{number}") for number in range(100))
    with django_assert_max_num_queries(50):
        Source.objects.all().delete()


def test_deleting_an_adviser_forgets_their_advice():
    record("ann", ("", "", "fit"))
    record("cat", ("-", "", ""))
    assert services.delete_advisers(Adviser.objects.filter(key="cat")) == 1
    services.catch_up()
    assert queries.funnel("shop").advised == 1


def test_the_demo_tells_good_advisers_from_bad_and_shows_drift():
    assert "has got worse" in demo_advice.populate()
    board = [each.adviser for each in queries.leaderboard(demo_advice.DOMAIN)]
    assert (board[0], set(board[-2:])) == ("personal coach", {"influencer", "partner app"})
