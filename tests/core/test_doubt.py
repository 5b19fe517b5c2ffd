"""`decided` must be safe to act on, and disagreeing is not collusion."""

import numpy as np
import pytest

from tests.core.votes import World, accounts, encoded, fused, outcome, row_of, rulings, table
from tribe_trust.core import Adaptive
from tribe_trust.core.attacks import attack


def camps(majority=60, minority=40, loyalty=0.9, seed=0):
    """They agree on the first 40 propositions, and differ on the other 40."""
    rng = np.random.default_rng(seed)
    line = rng.integers(2, size=80)
    rows = []
    for name, count, own in (("big", majority, line), ("small", minority, line ^ (np.arange(80) >= 40))):
        said = own ^ (rng.random((count, 80)) > loyalty)
        voted = np.argwhere(rng.random(said.shape) < 0.5)
        rows += [(f"{name}{who}", str(item), str(said[who, item])) for who, item in voted]
    return line, rows


def by_number(result, column):
    found = result.propositions
    return found[column][np.argsort(found["proposition"].astype(int))]


@pytest.mark.parametrize(("majority", "minority"), [(60, 40), (80, 20)])
def test_what_camps_dispute_is_contested_until_verdicts_tell_them_apart(majority, minority):
    line, rows = camps(majority, minority)
    result = fused(rows)
    assert set(by_number(result, "status")[40:]) == {"contested"}
    assert by_number(result, "probability")[40:].max() < 0.75
    assert (by_number(result, "status")[:40] == "decided").mean() > 0.85
    assert result.groups == []
    for right in (line, 1 - line):
        told = fused(rows, [(str(item), str(right[item])) for item in range(40, 50)])
        assert list(by_number(told, "answer")[50:]) == list(map(str, right[50:]))
        assert (by_number(told, "status")[50:] == "decided").mean() > 0.85


@pytest.mark.parametrize("campaign", ["ring", "camouflage", "whitewash"])
def test_a_hostile_majority_does_not_get_lies_decided(campaign):
    world = World(300)
    honest = world.crowd("h", 25, 0.8, 0.3)
    hostile = attack(table(honest), campaign, rulings(world.verdicts(300)))
    result = fused([*honest, *zip(*hostile.values(), strict=True)])
    right, _ = world.scored(result)
    assert (~right & (result.propositions["status"] == "decided")).mean() < 0.05


def test_the_review_queue_asks_for_the_verdicts_that_break_a_tie():
    encoding = encoded(table(camps(80, 20)[1] + accounts("a", 2, "0") + accounts("b", 2, "1")))
    facts, model = encoding.facts(), encoding.kind.model(Adaptive())
    conclusion = model.conclude(facts, model.fit(facts).state, explain=False)
    worth = encoding.kind.priority(facts, conclusion, np.bincount(facts.opinions.proposition))
    assert {encoding.propositions[item] for item in np.argsort(-worth)[:40]} == set(map(str, range(40, 80)))


@pytest.mark.parametrize("loyalty", [0.85, 0.97])
def test_disagreeing_with_vouched_sources_makes_no_ring(loyalty):
    result = fused(camps(600, 400, loyalty)[1], vouched=["big0", "big1", "big2"])
    assert result.groups == []
    assert not {"ring", "suspect"} & set(result.opinions["reason"])


def test_clones_elsewhere_do_not_make_honest_agreement_a_ring():
    clones = [(f"c{who}", f"there{item}", "xy"[item % 2]) for who in range(20) for item in range(30)]
    honest = [(f"h{who}", f"here{item}", "xy"[item % 2]) for who in range(3) for item in range(12)]
    result = fused(clones + honest)
    assert [set(group["sources"]) for group in result.groups] == [{row[0] for row in clones}]
    assert outcome(result, "here0")["status"] == "decided"


@pytest.mark.parametrize("experts", [2, 3, 4])
def test_a_few_flawless_sources_whom_the_others_back_are_no_copies(experts):
    world = World(500)
    result = fused(world.crowd("expert", experts, 1) + world.crowd("h", 6, 0.9))
    assert result.groups == []
    assert set(result.opinions["reason"]) <= {"", "unproven"}
    assert world.error(result) == 0


def test_a_quiz_that_many_get_right_has_no_copies():
    assert fused(World(10).crowd("h", 200, 0.9)).groups == []


@pytest.mark.parametrize("answers", [None, ["yes", "no"], ["yes", "maybe", "never"]])
def test_where_only_one_answer_was_ever_given_one_vote_decides_nothing(answers):
    likes = [(who, item, "yes") for who, item, _ in World(200).crowd("h", 30, 1, 0.2)]
    found = outcome(fused([*likes, ("h0", "target", "yes")], answers=answers))
    assert (found["answer"], found["status"]) == ("yes", "insufficient")
    assert found["probability"] < 0.8


@pytest.mark.parametrize("accuracy", [0, 0.5, 0.8, 1])
@pytest.mark.parametrize("verdicts", [0, 40])
@pytest.mark.parametrize("answers", [2, 4])
def test_vouching_never_lowers_a_weight_or_leaves_none(accuracy, verdicts, answers):
    world = World(200, answers)
    rows = world.crowd("h", 9, 0.8, 0.7) + world.crowd("v", 1, accuracy)
    before, after = (
        result.opinions["weight"][result.opinions["source"] == "v0"]
        for result in (fused(rows, world.verdicts(verdicts), vouched=keys) for keys in ([], ["v0"]))
    )
    assert after.min() > 0.5
    assert (after >= before - 0.02).all()


def test_a_vouched_parrot_keeps_its_weight():
    world = World()
    rows = world.crowd("a", 5, 0.85) + [("parrot", str(item), "1") for item in range(300)]
    result = fused(rows, world.verdicts(100), vouched=["parrot"])
    assert row_of(result.opinions, source="parrot", proposition="200")["weight"] > 0.5


@pytest.mark.parametrize("kind", ["choice", "vote"])
def test_clearing_a_group_restores_its_weight_and_ends_its_report(kind):
    world = World(60)
    rows = [(who, item, ("no", "yes")[int(said)]) for who, item, said in world.crowd("h", 8, 0.8, 0.7)]
    clones = [(f"c{who}", str(item), ("no", "yes")[item % 2]) for who in range(20) for item in range(60)]
    keys = {row[0] for row in clones}
    assert [set(group["sources"]) for group in fused(rows + clones, kind=kind).groups] == [keys]
    result = fused(rows + clones, kind=kind, cleared=keys)
    assert result.groups == []
    assert result.opinions["weight"][np.isin(result.opinions["source"], list(keys))].min() > 0.4
