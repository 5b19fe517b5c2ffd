import json
import re
import time
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest
from django.core import signing
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from consuasor_advice import queries, services
from consuasor_advice.core.experiences import read_experiences
from consuasor_advice.models import Advisee, Domain, Experience, Plan
from consuasor_advice.services import Recorded
from tribe_trust.common import jobs
from tribe_trust.common.db import bulk
from tribe_trust.exceptions import Conflict, InvalidInput, InvalidRows, NotFound

pytestmark = pytest.mark.django_db

DAY = 86_400
OFFER = {"adviser": "ann", "advisee": "bob", "goal": "fit", "plan": "run"}


def rows(count=1, **columns):
    return {name: [value] * count for name, value in OFFER.items()} | columns


def stages(domain="shop"):
    return [row[4:7] for row in queries.experience_rows(domain)]


def test_a_site_starts_with_bare_keys_and_no_set_up():
    services.record_experiences("shop", rows(20, plan=["007", "7"] * 10, outcome=["-", "fit"] * 10))
    jobs.drain()
    ranked = services.rerank("shop", ["007", "NA", "7"], adviser="ann", advisee="bob", goal="fit")
    assert [(offer.plan, offer.index) for offer in ranked] == [("7", 2), ("NA", 1), ("007", 0)]


@pytest.mark.parametrize("method", ["adaptive", "consuasor"])
def test_the_given_order_is_kept_when_nothing_is_known(method):
    plans = ["z", "b|a", "m", "c"]
    for _ in ("before the domain is built", "and after"):
        ranked = services.rerank("shop", plans, adviser="ann", advisee="bob", goal="fit", method=method)
        assert [offer.plan for offer in ranked] == ["z", "a|b", "m", "c"]
        assert len({offer.token for offer in ranked}) == 4
        jobs.drain()
    assert services.rerank("shop", [], method=method) == []


def test_offers_that_were_never_shown_are_not_failures(monkeypatch):
    first, second, third, _ = services.rerank(
        "shop", list("abcd"), adviser="ann", advisee="bob", goal="fit", show=1
    )
    assert services.record_shown([first.token, second.token]) == Recorded(rows=2, new=1)
    services.record_stages(third.token, committed=True)
    later = time.time() + 91 * DAY
    monkeypatch.setattr(time, "time", lambda: later)
    services.catch_up()
    assert queries.history("shop").experiences["plan"] == ["a", "b", "c"]
    assert vars(queries.funnel("shop")) == {
        "advised": 3,
        "committed": 1,
        "executed": 0,
        "achieved": 0,
        "waiting": 0,
        "expired": 3,
    }


@given(st.permutations(["committed", "executed", "outcome"] * 2))
@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_stages_come_in_any_order_and_twice(order):
    Domain.objects.all().delete()
    token, said = (
        services.advise("shop", **OFFER),
        {"committed": True, "executed": ["swim", "run"], "outcome": False},
    )
    changes = 0
    for stage in order:
        changes += services.record_stages(token, **{stage: said[stage]}).changed
        jobs.drain()
    assert (changes, stages()) == (3, [("run", "run|swim", "-")])
    assert (queries.funnel("shop").advised, queries.funnel("shop").executed) == (1, 1)


def test_waiting_is_not_failure_but_silence_is_and_late_news_still_counts():
    def trust():
        services.catch_up()
        return queries.score_advice("shop", **OFFER).trust

    services.save_domain("shop")
    untried, now = trust(), time.time()
    table = rows(10, time=[now - 30 * DAY] * 10)
    services.record_experiences("shop", table)
    assert trust() == pytest.approx(untried)
    services.save_domain("shop", expiry_days=20)
    assert trust() < untried / 2
    services.save_domain("shop", expiry_days=40)
    assert trust() == pytest.approx(untried)
    services.save_domain("shop", expiry_days=20)
    services.record_experiences("shop", table | {"outcome": ["fit"] * 10})
    assert trust() > untried
    assert queries.funnel("shop").expired == 0


@pytest.mark.parametrize(
    ("reported", "learned"),
    [
        (("", "", ""), ["-", "-", "-"]),
        (("run", "", ""), ["run", "-", "-"]),
        (("", "run", ""), ["run", "run", "-"]),
        (("-", "", ""), ["-", "-", "-"]),
        (("", "", "fit"), ["run", "run", "fit"]),
    ],
)
def test_expiry_fails_the_stage_after_the_last_one_known(reported, learned):
    names = ("committed", "executed", "outcome")
    services.record_experiences("shop", rows(time=["2020-01-01"]) | bulk.as_columns(names, [reported]))
    past = read_experiences(queries.history("shop").experiences).completed()
    stages = past.plans[past.committed[0]], past.plans[past.executed[0]], past.goals[past.outcome[0]]
    assert list(stages) == learned


@pytest.mark.parametrize("extra", [{}, {"time": ["2026-12-01"] * 5}, {"id": list("abcde")}])
def test_a_table_is_safe_to_repeat_and_to_extend_and_equal_rows_all_count(extra):
    table = rows(5, outcome=["fit"] * 5) | extra
    head, tail = ({name: cells[part] for name, cells in table.items()} for part in (slice(3), slice(3, 5)))
    assert services.record_experiences("shop", head) == Recorded(rows=3, new=3)
    assert services.record_experiences("shop", table) == Recorded(rows=5, new=2)
    loader = services.ExperienceLoader("shop")
    assert loader.add(head) + loader.add(tail) == Recorded(rows=5)


def test_another_table_without_ids_is_not_taken_for_a_repeat():
    services.record_experiences("shop", rows(2, outcome=["fit", "-"]))
    assert services.record_experiences("shop", rows(2, outcome=["-", "fit"])).new == 2


def test_an_export_imports_as_no_change(world):
    services.record_experiences("coach", world.table(50))
    exported = bulk.as_columns(queries.EXPERIENCE_COLUMNS, queries.experience_rows("coach"))
    assert services.record_experiences("coach", exported) == Recorded(rows=50)


def test_users_host_objects_lists_and_data_frames_are_understood(admin_user, settings):
    pd = pytest.importorskip("pandas")
    settings.TIME_ZONE = "Asia/Tokyo"
    table = rows(
        advisee=[admin_user], plan=[["b", admin_user]], executed=[None], time=[datetime(2026, 1, 1, 9)]
    )
    services.record_experiences("shop", table)
    frame = pd.DataFrame(
        rows(2, plan=[1, 2], executed=[1, None], time=pd.to_datetime(["2026-01-01T00:00Z", None]))
    )
    services.record_experiences("shop", frame)
    first, second, third = queries.experience_rows("shop")
    assert first[1:4] == (f"user:{admin_user.pk}", "fit", f"{admin_user.pk}|b")
    assert first[7] == second[7] == datetime(2026, 1, 1, tzinfo=UTC)
    assert (second[5], third[5]) == ("1", None)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"plan": ["run", "fly"]}, "row 2, plan: unknown term 'fly'"),
        ({"outcome": ["fit", "fit|rich"]}, "row 2, outcome: unknown term 'rich'"),
        ({"goal": ["fit", "-"]}, "row 2, goal: must name at least one term"),
        ({"adviser": ["ann", None]}, "row 2, adviser: must not be empty"),
        ({"advisee": ["bob", "a\0"]}, "row 2, advisee: contains a NUL"),
        ({"executed": ["run", "run||swim"]}, "row 2, executed: has the term ''"),
        ({"time": [0, "2200-01-01"]}, "row 2, time: is in the future"),
        ({"id": ["x", "x"], "plan": ["run", "swim"]}, "row 2, id: belongs to advice with another plan"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_written(world, change, fault):
    with pytest.raises(InvalidRows, match=fault):
        services.record_experiences("coach", rows(2) | change)
    assert not Experience.objects.exists()
    assert not Advisee.objects.exists()
    assert not Plan.objects.exists()


def test_a_missing_column_is_named_and_no_rows_is_no_error():
    with pytest.raises(InvalidInput, match="no column 'plan'"):
        services.record_experiences("shop", {"adviser": [], "advisee": [], "goal": []})
    assert not Domain.objects.exists()
    assert services.record_experiences("shop", rows(0)) == Recorded()


@pytest.mark.parametrize(
    ("offers", "fault"),
    [
        ("run", "must be a table or a list"),
        ({"goal": ["fit"]}, "no column 'plan'"),
        ({"plan": ["a"], "goal": []}, "differ in length"),
        (["run", None], "row 2, plan: must not be empty"),
        (iter(int, 1), "more than 1,000 offers"),
    ],
)
def test_bad_offers_are_refused(offers, fault):
    with pytest.raises(InvalidInput, match=fault):
        services.rerank("shop", offers, adviser="ann", advisee="bob", goal="fit")


def test_a_token_must_be_genuine_and_outlives_the_secret_key(settings):
    token, other = services.advise("shop", **OFFER), services.advise("other", **OFFER)
    moved = other.split(".")[0] + "." + token.split(".")[1]
    for wrong in ("", "1.x", token[:-2], moved, "9" * 30 + ".x", None):
        with pytest.raises(NotFound):
            services.record_stages(wrong, committed=True)
    settings.SECRET_KEY = "another"
    assert services.record_stages(token, committed=True).changed == 1


def test_an_advisee_reports_only_their_own_advice_once_and_in_known_terms():
    token = services.advise("shop", **OFFER)
    with pytest.raises(NotFound):
        services.record_stages(token, committed=True, advisee="eve")
    with pytest.raises(InvalidInput, match="'swim' is not a plan"):
        services.record_stages(token, committed="swim", advisee="bob")
    services.register("shop", plans=["swim"])
    for _ in range(2):
        services.record_stages(token, committed="swim", advisee="bob")
    with pytest.raises(Conflict, match="committed"):
        services.record_stages(token, committed=False, outcome=False, advisee="bob")
    assert stages() == [("swim", None, None)]


def test_a_plan_that_the_ontology_lacks_can_be_scored_once_it_has_been_shown(world):
    [offer] = services.rerank("coach", ["fly"], adviser="ann", advisee="bob", goal="fit")
    with pytest.raises(InvalidInput, match="unknown term 'fly'"):
        queries.score_advice("coach", **OFFER | {"plan": "fly"})
    services.record_stages(offer.token, executed=True)
    assert stages("coach") == [(None, "fly", None)]
    score = queries.score_advice("coach", **OFFER | {"plan": "fly"})
    assert {each.plan for each in score.evidence} == {"fly"}


@pytest.mark.parametrize(
    ("plan", "said", "stored"),
    [
        ("run", np.True_, "run"),
        ("run", np.False_, "-"),
        ("run", 1, "run"),
        ("run", "0", "-"),
        ("run", "No", "-"),
        ("run", ["no"], "no"),
        ("17", np.True_, "17"),
        ("17", 1, "1"),
        ("x", "n", "n"),
    ],
)
def test_a_stage_is_yes_or_no_in_any_spelling_that_cannot_be_a_key(plan, said, stored):
    services.record_stages(services.advise("shop", **OFFER | {"plan": plan}), committed=said)
    assert stages() == [(stored, None, None)]


def test_a_token_carries_its_prior_and_does_not_show_it():
    offers = [{"plan": "run", "prior": 1234.5}] * 2
    tokens = [each.token for each in services.rerank("shop", offers, adviser="a", advisee="b", goal="fit")]
    first, second = (json.loads(signing.b64_decode(re.split("[.:]", each)[1].encode())) for each in tokens)
    assert 1234.5 not in first
    assert first[6] != second[6]
    services.record_shown(tokens)
    assert [each.prior for each in Experience.objects.all()] == [1234.5] * 2


def test_a_token_does_not_reach_other_advice_that_took_its_id():
    services.record_experiences("shop", rows(id=["x"]))
    token = services.token_for(Experience.objects.get())
    services.delete_experiences(Experience.objects.all())
    services.record_experiences("shop", rows(id=["x"], advisee=["eve"]))
    with pytest.raises(NotFound):
        services.record_stages(token, outcome=True, advisee="bob")
    assert stages() == [(None, None, None)]


def test_a_stage_of_shown_advice_takes_few_queries(django_assert_max_num_queries):
    token = services.advise("shop", **OFFER)
    with jobs.postponed(), django_assert_max_num_queries(9):
        services.record_stages(token, outcome=True)


def test_imported_advice_has_a_token_too():
    services.record_experiences("shop", rows())
    services.record_stages(services.token_for(Experience.objects.get()), outcome=True)
    assert stages() == [(None, None, "fit")]


def test_the_method_page_shows_what_its_example_gives():
    page = (Path(__file__).parents[2] / "docs/methods/consuasor.md").read_text()
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    offers, scores = names["offers"], names["scores"]
    shown = ("compliance", "honour", "causality", "trust", "low", "high")
    for row, (advisee, plan) in enumerate(zip(offers["advisee"], offers["plan"], strict=True)):
        cells = re.search(rf"^\| {advisee} \| {plan} \|(.*)\|$", page, re.MULTILINE)[1].split("|")
        assert list(map(float, cells)) == pytest.approx([scores[name][row] for name in shown], abs=0.01)


def test_the_how_to_runs():
    page = (Path(__file__).parents[2] / "docs/how-to/rerank-advice.md").read_text()
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert queries.funnel("shop").advised == 7
    assert names["score"].evidence
