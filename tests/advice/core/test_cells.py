"""Scores from stored cells equal scores from the experiences, however the cells came about."""

import numpy as np
import pytest

from consuasor_advice.core import Adaptive, Parameters, Vocabulary, leaderboard, score
from tests.advice.core.histories import DAY, START, done, offers, random_domain, table
from tribe_trust.exceptions import InvalidInput

NOW = START + 1000 * DAY
NUMBERS = ("trust", "low", "high", "compliance", "honour", "causality", "priority", "rank")


class Store(dict):
    def __init__(self, model):
        self.model, self.reads = model, []

    def add(self, rows, subtract=False):
        for key, cell in self.model.tally(table(rows), subtract=subtract).items():
            self[key] = self.model.merge([self.get(key), cell])
            if self[key] is None:
                del self[key]
        return self

    def read(self, keys):
        self.reads.append(keys)
        return {key: memoryview(self[key]) for key in keys if key in self}

    def score(self, asked, **options):
        return self.model.score(asked, self.read, now=NOW, **options)


def assert_same(first, second):
    for name in NUMBERS:
        np.testing.assert_allclose(first[name], second[name], atol=1e-8, err_msg=name)


@pytest.mark.parametrize("half_life", [None, 365, 0.5])
@pytest.mark.parametrize("seed", range(3))
def test_stored_cells_give_the_numbers_of_score(seed, half_life):
    rows, asked, vocabularies = random_domain(seed, 150)
    overrides = {"term": ["a5", "a13", "a3"], "other": ["a6", "a2", "a0"], "value": [0, 0.9, 0.5]}
    vocabularies["actions"] = Vocabulary(vocabularies["actions"], similarity=overrides)
    model = Adaptive(**vocabularies, half_life_days=half_life)
    model.parameters = model.fit(table(rows))
    stored = Store(model).add(rows).score(asked, explain=True)
    direct = score(table(rows), asked, **vocabularies, half_life_days=half_life, now=NOW, explain=True)
    assert_same(stored, direct)
    for one, other in zip(stored["outcomes"], direct["outcomes"], strict=True):
        assert all(one.get(goal, 0) == pytest.approx(other.get(goal, 0), abs=1e-7) for goal in one | other)


@pytest.mark.parametrize("seed", range(3))
def test_stage_by_stage_updates_equal_a_rebuild_in_shares(seed):
    rows, asked, vocabularies = random_domain(seed, 40)
    model = Adaptive(**vocabularies)
    updated = Store(model)
    for row in reversed(rows[:12]):
        early = (*row[:5], "", "", row[7] - DAY)
        updated.add([early]).add([row]).add([early], subtract=True)
    updated.add(rows[12:])
    rebuilt = Store(model).add(rows[::2]).add(rows[1::2])
    assert updated.keys() == rebuilt.keys()
    assert_same(updated.score(asked), rebuilt.score(asked))


def test_erasing_a_person_leaves_no_trace():
    rows, asked, vocabularies = random_domain(5, 80)
    model = Adaptive(**vocabularies)
    hers, others = ([row for row in rows if (row[1] == "ann") is keep] for keep in (True, False))
    store, without = Store(model).add(rows).add(hers, subtract=True), Store(model).add(others)
    assert store.keys() == without.keys()
    assert_same(store.score(asked), without.score(asked))
    assert store.add(others, subtract=True) == {}


def test_changes_can_be_merged_with_each_other_first():
    model = Adaptive()
    old, new = (*done("run", "-"), START), (*done("run", "fit"), START)
    store, minus, plus = (
        Store(model).add([old]),
        model.tally(table([old]), subtract=True),
        model.tally(table([new])),
    )
    for key in minus | plus:
        store[key] = model.merge([model.merge([minus.get(key), plus.get(key)]), store.get(key)])
    asked = offers(("coach", "ann", "fit", "run"))
    assert_same(store.score(asked), Store(model).add([new]).score(asked))


def test_scoring_reads_three_times_and_no_more_keys_from_a_long_history():
    rows, asked, vocabularies = random_domain(1, 3000)
    model = Adaptive(**vocabularies)
    short, long = Store(model).add(rows[:100]), Store(model).add(rows)
    short.score(asked), long.score(asked)
    assert len(short.reads) == len(long.reads) == 3
    assert sum(map(len, long.reads)) <= sum(map(len, short.reads)) + 3 * len(asked["plan"])


def test_an_offer_scores_the_same_alone_and_among_others():
    rows, asked, vocabularies = random_domain(2, 200)
    store = Store(Adaptive(**vocabularies, parameters=Parameters(compliance_aversion=0.75))).add(rows)
    alone = [store.score(offers(row))["priority"][0] for row in zip(*asked.values(), strict=True)]
    np.testing.assert_allclose(alone, store.score(asked)["priority"], atol=1e-8)


def test_stored_standing_equals_the_leaderboard():
    rows, _, vocabularies = random_domain(3, 100)
    store = Store(Adaptive(**vocabularies)).add(rows)
    board = leaderboard(table(rows), **vocabularies, now=NOW)
    stored = store.model.advisers(board["adviser"], store.read, now=NOW)
    for name in ("weight", "trust", "low", "high"):
        np.testing.assert_allclose(stored[name], board[name])


def test_odd_keys_survive_storage():
    rows = [(*done("é ÿ\n,", "ÿ", goal="ÿ", advisee="007"), START)] * 5
    asked = offers(("coach", "007", "ÿ", "é ÿ\n,"), ("coach", "7", "ÿ", "é ÿ\n,"))
    stored = Store(Adaptive()).add(rows).score(asked)
    assert_same(stored, score(table(rows), asked, now=NOW))
    assert stored["compliance"][0] > stored["compliance"][1]


def test_nothing_to_learn_gives_no_cells():
    assert Adaptive().tally(table([])) == {}
    assert Adaptive().tally(table([("coach", "ann", "fit", "run", "", "", "", START)])) == {}


def test_fading_needs_times():
    with pytest.raises(InvalidInput, match="needs a time"):
        Adaptive().tally(table([done("run", "fit")]))
