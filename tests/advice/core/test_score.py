import dataclasses
import json
import random

import numpy as np
import pytest

from benchmarks.advice_quality import measure
from benchmarks.advice_worlds import Shape
from consuasor_advice.core import Adaptive, Parameters, Vocabulary, promise_trust, score
from consuasor_advice.core.experiences import read_experiences
from tests.advice.core.histories import DAY, START, declined, done, offers, ontology, random_domain, table
from tribe_trust.exceptions import InvalidInput

ACTIONS = ontology(
    *("all", "sport<all", "art<all", "feet<sport", "run<feet", "walk<feet", "hike<feet"),
    *("hands<art", "draw<hands", "paint<hands"),
)
both_methods = pytest.mark.parametrize("method", ["adaptive", "consuasor"])


def for_ann(*plans, goal="fit"):
    return offers(*(("coach", "ann", goal, plan) for plan in plans))


def scored(rows, asked, **options):
    return score(table(rows), asked, **options)


def test_with_nothing_known_the_given_order_stays():
    result = scored([], for_ann("run|draw|paint", "art", "walk"), actions=ACTIONS)
    assert result["rank"].tolist() == [1, 2, 3]
    assert len(set(result["priority"])) == 1
    assert (result["high"] - result["low"] > 0.4).all()


@both_methods
@pytest.mark.parametrize("explain", [False, True])
def test_no_offers_give_an_empty_table(method, explain):
    result = scored([done("run", "fit")], offers(), method=method, explain=explain)
    assert {len(column) for column in result.values()} == {0}


@both_methods
def test_each_factor_learns_from_its_own_stage(method):
    gave_up = ("coach", "ann", "fit", "c", "c", "-", "")
    rows = [done("a", "fit"), declined("b"), gave_up, done("d", "-")] * 9
    result = scored(rows, for_ann(*"abcd"), method=method)
    assert result["trust"].argmax() == 0
    assert result["honour"][2] < result["honour"][0]
    assert result["causality"].argmin() == 3
    assert method == "consuasor" or result["compliance"].argmin() == 1


def test_not_known_yet_is_not_failure_where_failures_get_reported():
    gave_up = ("coach", "ann", "fit", "run", "run", "-", "")
    rows, asked = [done("run", "fit"), declined("run"), gave_up, done("run", "-")] * 5, for_ann("run")
    before = scored(rows, asked)
    assert (
        scored(rows + [("coach", "ann", "fit", "run", "", None, "")] * 50, asked)["trust"] == before["trust"]
    )
    accepted = scored(rows + [("coach", "ann", "fit", "run", "run", "", "")] * 9, asked)
    assert accepted["compliance"] > before["compliance"]
    assert (accepted["honour"], accepted["causality"]) == (before["honour"], before["causality"])


def test_a_site_that_records_only_outcomes_gets_its_success_rate():
    rows = [("coach", f"u{n}", "fit", "run", "", "", "fit" if n % 4 else "-") for n in range(400)]
    assert scored(rows, for_ann("run"))["trust"] == pytest.approx([0.75], abs=0.02)


def test_an_aversion_carries_to_related_plans_and_not_to_other_people():
    rows = [declined("run"), declined("walk"), done("draw", "fit")] * 4 + [
        done("run", "fit", advisee="bob")
    ] * 9
    asked = offers(*(("coach", who, "fit", plan) for who in ("ann", "bob") for plan in ("hike", "paint")))
    ann_hike, ann_paint, bob_hike, _ = scored(rows, asked, actions=ACTIONS)["compliance"]
    assert ann_hike + 0.2 < min(ann_paint, bob_hike)


def test_a_sites_table_decides_which_plans_teach_each_other():
    rows, asked = [done("run", "fit"), done("swim", "-"), done("draw", "-")] * 10, for_ann("walk")

    def causality(base, value=None):
        own = None if value is None else {"term": ["walk"], "other": ["run"], "value": [value]}
        return scored(rows, asked, actions=Vocabulary(base, similarity=own), strict=False)["causality"][0]

    unrelated = causality(None)
    assert unrelated < causality(ACTIONS) < causality(ACTIONS, 1)
    assert causality(ACTIONS, 0) < unrelated + 0.05
    assert causality(None, 1) > unrelated + 0.2


def test_a_plan_that_serves_two_goals_is_not_halved():
    rows = [done("run", goal, goal=goal, advisee=f"u{n}") for n in range(50) for goal in ("fit", "calm")]
    assert scored(rows, for_ann("run"))["trust"] > 0.9


def test_a_persons_usual_substitute_counts():
    def swaps(who, other, outcome):
        return [("coach", who, "fit", "run", other, other, outcome)] * 8

    rows = [done("walk", "fit", advisee="cy"), done("nap", "-", advisee="cy")] * 9
    asked = offers(("coach", "ann", "fit", "run"), ("coach", "bob", "fit", "run"))
    ann, bob = scored(rows + swaps("ann", "walk", "fit") + swaps("bob", "nap", "-"), asked)["trust"]
    assert ann > bob + 0.2


def test_the_advisers_record_speaks_for_a_new_plan():
    rows = [done(f"p{n}", "fit" if n % 2 else "-", adviser="good" if n % 2 else "bad") for n in range(30)]
    asked = offers(*((adviser, "ann", "fit", "new") for adviser in ("bad", "unknown", "good")))
    assert scored(rows, asked)["rank"].tolist() == [3, 2, 1]


def test_old_experiences_fade():
    rows = [(*done("run", "-"), START)] * 20 + [(*done("run", "fit"), START + 2000 * DAY)] * 10
    # Another plan goes the other way, so that the adviser as a whole has not changed.
    rows += [(*done("swim", "fit"), START)] * 20 + [(*done("swim", "-"), START + 2000 * DAY)] * 10
    asked = for_ann("run")
    assert (
        scored(rows, asked, half_life_days=None)["causality"] < 0.4 < 0.8 < scored(rows, asked)["causality"]
    )


def test_one_time_far_in_the_future_does_not_fade_the_rest():
    rows = [(*done("run", "fit"), START)] * 30 + [(*done("run", "-"), 9e9)]
    assert scored(rows, for_ann("run"), half_life_days=3650)["causality"] > 0.7


def test_the_less_tried_of_two_plans_gets_the_larger_bonus():
    rows = [done(plan, outcome) for plan in ["old"] * 15 + ["new"] for outcome in ("fit", "-")]
    result = scored(rows, for_ann("old", "new"))
    assert np.diff(result["priority"] - result["trust"]) > 0
    assert np.diff(result["high"] - result["low"]) > 0


def test_row_order_spelling_and_dataframes_change_nothing():
    pd = pytest.importorskip("pandas")
    rows, asked, vocabularies = random_domain(0, 90)
    rows = [row[:7] for row in rows]
    respelled = [
        (*row[:3], "|".join(row[3].split("|")[::-1]), *row[4:]) for row in random.Random(0).sample(rows, 90)
    ]
    frame = pd.DataFrame(table(respelled)).replace("", None)
    assert score(frame, pd.DataFrame(asked), **vocabularies)["trust"] == pytest.approx(
        scored(rows, asked, **vocabularies)["trust"], abs=1e-6
    )


@both_methods
@pytest.mark.parametrize("seed", range(3))
def test_trust_is_one_less_the_distance_of_the_outcomes_from_the_goal(method, seed):
    rows, asked, vocabularies = random_domain(seed, 12 * 4**seed)
    result = scored(rows, asked, **vocabularies, method=method, explain=True)
    assert (
        (result["low"] >= 0) & (result["low"] <= result["trust"]) & (result["trust"] <= result["high"])
    ).all()
    for goal, trust, outcomes in zip(asked["goal"], result["trust"], result["outcomes"], strict=True):
        assert sum(outcomes.values()) == pytest.approx(1)
        assert promise_trust({goal: 1}, outcomes, vocabularies["goals"]) == pytest.approx(trust)


@both_methods
def test_evidence_cites_the_closest_experiences(method):
    rows = [done("draw", "fit"), done("walk", "fit"), done("run", "-", advisee="bob"), done("run", "fit")]
    [cited] = scored(rows, for_ann("run"), actions=ACTIONS, method=method, explain=True)["evidence"]
    assert [each["row"] for each in cited if each["factor"] == "honour"][:1] == [3]
    assert next(each["row"] for each in cited if each["factor"] == "causality") == 3
    causality = [each["row"] for each in cited if each["factor"] == "causality"]
    assert causality.index(1) < [*causality, 0].index(0)


def test_fitted_parameters_can_be_stored_and_follow_the_data():
    rng = random.Random(0)

    def fitted(success):
        plans = rng.choices(range(30), k=600)
        return Adaptive().fit(
            table(done(f"p{n}", "fit" if rng.random() < success(n) else "-") for n in plans)
        )

    plans_differ, plans_alike = fitted(lambda n: n % 2), fitted(lambda n: 0.5)
    differ, alike = (each.variances["causality"]["everyone: term"] for each in (plans_differ, plans_alike))
    assert alike < 0.15 < 2 < differ
    assert Parameters(**json.loads(json.dumps(dataclasses.asdict(plans_differ)))) == plans_differ


def test_beats_simpler_choices_with_honest_intervals_in_a_simulated_world():
    runs = [measure(Shape(experiences=3_000, plans=40, people=15), seed) for seed in range(5)]
    result = {name: np.mean([run[name] for run in runs]) for name in runs[0]}
    assert result["adaptive"] < min(result["consuasor"], result["record"], result["neighbours"])
    assert 0.85 <= result["coverage"] <= 0.95


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"executed": ["fly"]}, {"actions": ACTIONS}, "row 1, executed: unknown term 'fly'"),
        ({"plan": ["run||walk"]}, {}, "plan: has the term ''"),
        ({"plan": [""]}, {}, "plan: must not be empty"),
        ({"goal": ["-"]}, {}, "goal: must not be '-'"),
        ({"outcome": None}, {}, "no column 'outcome'"),
        ({"outcome": []}, {}, "has 0 rows"),
        ({"time": ["soon"]}, {}, "time: 'soon'"),
        ({"prior": ["high"]}, {}, "prior: 'high' is not a number"),
        ({}, {"reporters": {"ann": 2}}, "weight of a reporter"),
        ({}, {"method": "best"}, "unknown method 'best'"),
        ({}, {"half_life_days": 0}, "half_life_days"),
        ({}, {"now": float("nan")}, "now must be"),
    ],
)
def test_bad_input_is_named(change, options, message):
    past = {
        name: cells for name, cells in (table([done("run", "fit")]) | change).items() if cells is not None
    }
    with pytest.raises(InvalidInput, match=message):
        score(past, for_ann("run"), **options)


@pytest.mark.parametrize("bad", [0, float("nan"), "1"])
def test_bad_parameters_are_refused(bad):
    with pytest.raises(InvalidInput, match="above 0"):
        Parameters(dispersions={"honour": bad})


def test_expired_is_read_as_yes_or_no_whatever_its_spelling():
    def expired(cells):
        return read_experiences(
            table([done("run", "fit")] * len(cells)) | {"expired": cells}
        ).expired.tolist()

    assert expired([True, "TRUE", 1, False, "False", "no", "0", "", None, float("nan")]) == [1] * 3 + [0] * 7
    with pytest.raises(InvalidInput, match="row 1, expired: must be yes or no"):
        expired(["soon"])
