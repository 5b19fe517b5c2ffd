import numpy as np
import pytest

from tests.core.votes import World, accounts, fused, outcome, row_of, rulings, table, trust
from tribe_trust.common.keys import ANONYMOUS
from tribe_trust.core import Adaptive, fuse

DAY = 86_400
PAST = [(str(item), "xy"[item % 2]) for item in range(20)]


def record(source, *, right=True, items=PAST, time=()):
    return [
        (source, item, answer if right else {"x": "y", "y": "x"}[answer], *time) for item, answer in items
    ]


def proven(count):
    return [row for number in range(count) for row in record(f"p{number}")]


def test_one_vote_gives_its_answer_with_real_doubt():
    found = outcome(fused(accounts("a", 1, "x")))
    assert (found["answer"], found["status"]) == ("x", "insufficient")
    assert 0.55 < found["probability"] < 0.8
    assert found["uncertainty"] > 0.5


@pytest.mark.parametrize(("history", "status"), [([], "decided"), (proven(5), "insufficient")])
def test_five_new_accounts_that_agree_decide_only_where_newcomers_are_usual(history, status):
    found = outcome(fused(history + accounts("a", 5, "y")))
    assert (found["answer"], found["status"]) == ("y", status)


def test_new_accounts_are_still_heard_where_others_like_them_have_lied():
    lies = [row for item, answer in PAST for row in accounts(f"l{item}-", 5, "z", proposition=item)]
    found = outcome(fused(lies + accounts("a", 5, "y"), PAST))
    assert (found["answer"], found["status"]) == ("y", "insufficient")


@pytest.mark.parametrize(
    ("history", "each", "status"),
    [([], 1, "insufficient"), ([], 10, "contested"), (proven(2), 1, "contested")],
)
def test_contested_needs_weight_on_both_sides(history, each, status):
    votes = [(f"p{number}", "target", "xy"[number % 2]) for number in range(2 * each)]
    assert outcome(fused(history + votes, PAST))["status"] == status


def test_an_answer_that_a_source_never_used_keeps_some_probability():
    result = fused([*proven(1), ("p0", "target", "z")], PAST)
    assert outcome(result)["answer"] == "z"
    assert (result.distribution[-1] > 0.001).all()


@pytest.mark.parametrize("answers", [2, 4, 30])
def test_it_comes_close_to_knowing_every_accuracy(answers):
    world = World(1000, answers)
    accuracies = {"good": 0.9, "fair": 0.7, "idle": 1 / answers}
    rows = [row for name, level in accuracies.items() for row in world.crowd(name, 8, level, 0.25)]
    oracle = world.rng.random((1000, answers)) * 1e-6
    for source, item, answer in rows:
        level = accuracies[source[:4]]
        oracle[int(item), int(answer)] += np.log(level * (answers - 1) / (1 - level))
    result = fused(rows)
    assert world.error(result) < (oracle.argmax(1) != world.truth).mean() + 0.02
    assert trust(result, "good0") == pytest.approx(0.9, abs=0.07)
    assert result.groups == []


def test_probabilities_match_hit_rates():
    world = World(4000)
    right, stated = world.scored(fused(world.crowd("a", 40, 0.72, 0.12), world.verdicts(400)))
    for band in np.array_split(np.argsort(stated), 4):
        assert stated[band].mean() == pytest.approx(right[band].mean(), abs=0.06)


def test_a_source_that_always_says_the_same_counts_for_nothing():
    world = World()
    result = fused(world.crowd("a", 5, 0.85) + [("parrot", str(item), "1") for item in range(300)])
    assert row_of(result.opinions, source="parrot", proposition="0")["weight"] < 0.15


def test_a_known_liar_cannot_steer():
    rows = [*proven(1), *record("liar", right=False), ("p0", "target", "x")]
    results = [fused([*rows, ("liar", "target", answer)], PAST) for answer in "xy"]
    assert outcome(results[0])["probability"] == pytest.approx(outcome(results[1])["probability"], abs=0.01)
    found = row_of(results[0].opinions, source="liar", proposition="target")
    assert (found["weight"], found["reason"]) == (0, "unreliable")
    assert trust(results[0], "liar") < 0.1 < 0.9 < trust(results[0], "p0")


@pytest.mark.parametrize("anchor", ["verdicts", "vouched"])
@pytest.mark.parametrize("answers", [2, 5])
def test_a_small_anchor_beats_a_lying_majority(anchor, answers):
    world = World(100, answers)
    honest = world.crowd("h", 5, 0.85)
    liars = [
        (source, item, str((int(said) + 1) % answers)) for source, item, said in world.crowd("l", 15, 0.93)
    ]
    options = {"verdicts": world.verdicts(4)} if anchor == "verdicts" else {"vouched": ["h0"]}
    assert world.error(fused(honest + liars, **options)) < 0.08


def test_a_vouched_source_outweighs_a_rush():
    assert outcome(fused([("v", "target", "x"), *accounts("a", 50, "y")], vouched=["v"]))["answer"] == "x"


@pytest.mark.parametrize("scale", [None, (0, 1)])
def test_banned_sources_change_nothing(scale):
    world = World(60)
    honest, banned = world.crowd("h", 6, 0.8, 0.7), world.crowd("b", 12, 0.1, 0.7)
    keys = {row[0] for row in banned}
    result = fused(honest + banned, world.verdicts(6), banned=keys, vouched=["b0"], scale=scale)
    expected = fused(honest, world.verdicts(6), scale=scale)
    column = "score" if scale else "probability"
    assert result.propositions[column] == pytest.approx(expected.propositions[column])
    assert set(result.opinions["reason"][np.isin(result.opinions["source"], list(keys))]) == {"banned"}
    assert result.groups == []


def test_a_record_elsewhere_is_borrowed_cautiously():
    elsewhere = {"source": ["good", "bad"], "hits": [500, 0], "misses": [0, 500]}
    rows = [*proven(1), ("good", "target", "x"), ("bad", "target", "y"), ("new", "other", "x")]
    result = fused(rows, PAST, elsewhere=elsewhere)
    assert outcome(result)["answer"] == "x"
    assert trust(result, "bad") < trust(result, "new") < trust(result, "good") < trust(result, "p0")


def test_a_source_with_a_record_of_its_own_borrows_nothing():
    rows = [*proven(1), *(("p0", f"more{number}", "x") for number in range(20))]
    elsewhere = {"source": ["p0"], "hits": [0], "misses": [500]}
    assert trust(fused(rows, PAST, elsewhere=elsewhere), "p0") == trust(fused(rows, PAST), "p0")


def test_the_anonymous_source_never_outranks_a_newcomer():
    result = fused([*record(ANONYMOUS), (ANONYMOUS, "target", "x"), ("new", "other", "x")], PAST)
    weights = [
        row_of(result.opinions, source=source, proposition=item)["weight"]
        for source, item in ((ANONYMOUS, "target"), ("new", "other"))
    ]
    assert weights[0] < 1.1 * weights[1]


def test_claiming_huge_evidence_buys_one_vote():
    opinions = {"source": [*"abcd"], "proposition": ["target"] * 4}
    result = fuse(opinions | {"positive": [5, 5, 5, 0], "negative": [0, 0, 0, 1e12]})
    assert outcome(result)["answer"] == "yes"


def test_an_unsure_opinion_counts_for_less():
    result = fuse(
        {"source": [*"ab"], "proposition": ["target"] * 2, "belief": [0.2, 0], "disbelief": [0, 0.96]}
    )
    assert outcome(result)["answer"] == "no"
    assert list(result.opinions["reason"]) == ["uncertain", ""]


def test_an_old_record_fades():
    def life(source, right_first):
        early = record(source, right=right_first, items=PAST[:10], time=[0])
        return early + record(source, right=not right_first, items=PAST[10:], time=[1500 * DAY])

    rows = life("lapsed", True) + life("reformed", False)
    result = fused(rows, PAST)
    assert trust(result, "lapsed") < 0.2 < 0.8 < trust(result, "reformed")
    timeless = fused(rows, PAST, method=Adaptive(half_life_days=None))
    assert trust(timeless, "reformed") == pytest.approx(0.5, abs=0.02)


def test_a_long_good_record_does_not_cover_a_sudden_run_of_lies():
    items = [(str(hour), "xy"[hour % 2]) for hour in range(200)]
    rows = [
        row
        for hour, item in enumerate(items)
        for source, right in (("turned", hour < 185), ("steady", hour % 13 > 0))
        for row in record(source, right=right, items=[item], time=[hour * 3600])
    ]
    result = fused([*rows, ("turned", "target", "x", 1e6), ("steady", "target", "y", 1e6)], items)
    assert trust(result, "turned") < 0.35 < 0.9 < trust(result, "steady")
    assert outcome(result)["answer"] == "y"


def test_one_wrong_clock_does_not_age_the_others():
    rows = [row for number in range(15) for row in record(f"p{number}", time=[DAY])]
    assert trust(fused([*rows, ("odd", "target", "x", 9e9)], PAST), "p0") == pytest.approx(
        trust(fused(rows, PAST), "p0"), abs=0.005
    )


def test_new_accounts_cannot_age_established_opinions():
    rows = [row for number in range(10) for row in record(f"p{number}", time=[0])] + accounts("p", 10, "x", 0)
    assert outcome(fused(rows + accounts("new", 500, "y", 5000 * DAY), PAST))["answer"] == "x"


def test_only_what_stood_at_the_verdict_is_judged():
    wrong = {name: record(name, right=False, time=[10]) for name in ("stays", "hides", "turns")}
    rows = [*record("copies", time=[30]), *wrong["stays"], *wrong["hides"], *wrong["turns"]]
    rows += [("hides", item, "", 30) for item, _ in PAST] + record("turns", time=[30])
    result = fuse(table(rows), rulings([(*verdict, 20) for verdict in PAST]))
    assert trust(result, "hides") == trust(result, "turns") == trust(result, "stays") < 0.1
    copier = row_of(result.sources, source="copies")
    assert (copier["hits"], copier["tier"], copier["uncertainty"]) == (0, 0, 1)
