import numpy as np
import pytest

from tests.core.votes import World, accounts, fused, outcome, table
from tribe_trust.core.attacks import ATTACKS, attack
from tribe_trust.exceptions import InvalidInput
from tribe_trust.reasons import REASONS


def attacked(world, honest, name):
    hostile = attack(table(honest), name, table(world.verdicts(len(world.truth)), ("proposition", "answer")))
    return list(zip(*hostile.values(), strict=True))


def site(answers=2):
    world = World(600, answers)
    return world, world.crowd("good", 15, 0.85, 0.25) + world.crowd("fair", 60, 0.7, 0.05)


@pytest.mark.parametrize("answers", [2, 4])
@pytest.mark.parametrize("name", ATTACKS)
def test_no_attack_does_much_harm_with_a_tenth_settled(name, answers):
    world, honest = site(answers)
    hostile = attacked(world, honest, name)
    chosen = world.rng.choice(600, 60, replace=False)
    verdicts = [world.verdicts(600)[item] for item in chosen]
    result = fused(honest + hostile, verdicts)
    assert world.error(result) < world.error(fused(honest, verdicts)) + 0.04
    assert set(result.opinions["reason"]) <= {"", *REASONS}


@pytest.mark.parametrize("name", ATTACKS)
def test_every_attack_would_mislead_a_majority(name):
    world, honest = site()

    def majority_error(rows):
        tally = np.zeros((600, 2))
        np.add.at(tally, tuple(np.array([row[1:] for row in rows], int).T), 1)
        return (tally.argmax(1) != world.truth).mean()

    assert majority_error(honest + attacked(world, honest, name)) > majority_error(honest) + 0.04


def test_a_ring_is_reported_with_its_members_and_evidence():
    world, honest = site()
    hostile = attacked(world, honest, "camouflage")
    result = fused(honest + hostile, world.verdicts(60))
    (ring,) = result.groups
    assert (ring["kind"], set(ring["sources"])) == ("ring", {row[0] for row in hostile})
    assert ring["evidence"]["disputed_propositions"] == pytest.approx(150, rel=0.25)
    assert ring["evidence"]["verdicts_lost"] > 5 * ring["evidence"]["verdicts_won"]
    members = np.isin(result.sources["source"], ring["sources"])
    assert result.sources["tier"][members].max() == 0
    assert result.sources["trust"][members].max() < 0.3 < np.quantile(result.sources["trust"][~members], 0.05)
    assert set(result.opinions["reason"][np.isin(result.opinions["source"], ring["sources"])]) == {"ring"}


def test_a_ring_that_is_honest_wherever_there_is_a_verdict_is_caught():
    world, honest = site()
    verdicts = dict(world.verdicts(60))
    hostile = [
        (who, item, verdicts.get(item, said)) for who, item, said in attacked(world, honest, "camouflage")
    ]
    assert world.error(fused(honest + hostile, world.verdicts(60))) < 0.12


@pytest.mark.parametrize("accuracy", [0, 0.6])
def test_clones_weigh_as_one_source(accuracy):
    world = World(200)
    honest, original = world.crowd("h", 5, 0.8), world.crowd("c", 1, accuracy)
    clones = [(f"c{number}", item, said) for _, item, said in original for number in range(40)]
    result = fused(honest + clones)
    assert result.distribution == pytest.approx(fused(honest + original).distribution, abs=0.03)
    assert [len(group["sources"]) for group in result.groups] == [40]


@pytest.mark.parametrize("verdicts", [1, 20])
@pytest.mark.parametrize("count", [11, 300, 30_000])
def test_no_number_of_new_accounts_overturns_ten_proven_sources(count, verdicts):
    world = World(verdicts)
    rows = world.crowd("p", 10, 1) + accounts("p", 10, "1") + accounts("new", count, "0")
    found = outcome(fused(rows, world.verdicts(verdicts)))
    assert found["answer"] == "1"
    assert found["probability"] > 0.75


def test_accounts_that_farm_a_record_among_themselves_do_not_overturn_proven_sources():
    world = World(20)
    farm = [(who, f"farm{item}", said) for who, item, said in World(100).crowd("new", 200, 0.98, 0.8)]
    rows = world.crowd("p", 10, 1) + farm + accounts("p", 10, "1") + accounts("new", 200, "0")
    assert outcome(fused(rows, world.verdicts(20)))["answer"] == "1"


def test_a_burst_is_reported_and_stopped_without_verdicts():
    world = World(40)
    result = fused(world.crowd("h", 4, 0.85) + accounts("h", 4, "1") + accounts("new", 60, "0"))
    assert outcome(result)["answer"] == "1"
    (burst,) = result.groups
    assert (burst["kind"], len(burst["sources"])) == ("burst", 60)
    assert burst["evidence"] == {"propositions": 1, "opinions": 60, "established_opinions": 4}


@pytest.mark.parametrize("seed", range(6))
def test_an_honest_crowd_has_no_groups(seed):
    world = World(200, 2 + seed % 3, seed)
    rows = (
        world.crowd("expert", 4, 0.97, 0.6) + world.crowd("a", 30, 0.75, 0.15) + world.crowd("b", 5, 0.5, 0.4)
    )
    assert fused(rows, world.verdicts(seed * 5)).groups == []


def test_hostile_rows_have_fresh_names_and_the_history_s_times():
    history = table([("attacker-0", "p", 1, 10), ("b", "p", 2, 20), ("b", "q", 5, 30)])
    rows = attack(history, "ring", scale=(1, 5))
    assert not set(rows["source"]) & set(history["source"])
    assert {time for item, time in zip(rows["proposition"], rows["time"], strict=True) if item == "q"} == {30}
    with pytest.raises(InvalidInput, match="whitewash"):
        attack(history, "unheard-of")


@pytest.mark.parametrize("seed", range(3))
def test_a_small_bloc_with_a_line_of_its_own_does_not_hide_a_ring(seed):
    world = World(300, seed=seed + 2)
    honest = world.crowd("h", 25, 0.8, 0.3)
    line = world.crowd("b", 1, 0.6, 0.5)
    bloc = [(f"b{number}", *row[1:]) for row in line for number in range(6) if world.rng.random() < 0.9]
    before = fused(honest + bloc, world.verdicts(30))
    after = fused(honest + bloc + attacked(world, honest, "camouflage"), world.verdicts(30))
    assert world.error(after) < world.error(before) + 0.04


def test_bombing_that_both_tests_find_is_named_on_the_stronger_evidence():
    rng = np.random.default_rng(0)
    rows = [
        (f"m{member}", str(seller), rng.integers(4, 6), rng.uniform(0, 90 * 86_400))
        for seller in range(40)
        for member in rng.choice(120, 20, replace=False)
    ]
    (burst,) = fused(rows + accounts("new", 60, 1, 88 * 86_400, proposition="0"), scale=(1, 5)).groups
    assert (burst["kind"], len(burst["sources"])) == ("burst", 60)
