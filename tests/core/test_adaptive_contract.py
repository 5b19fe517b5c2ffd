"""Properties that must hold on any input: no effect of names, order, blocks, or of concluding live."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.core.votes import World, accounts, encoded, fused, rulings, table
from tribe_trust.core import Adaptive, fuse
from tribe_trust.core.arrays import ballots
from tribe_trust.core.attacks import attack
from tribe_trust.core.facts import Claims, Facts, Roster
from tribe_trust.core.model import State
from tribe_trust.reasons import REASONS

METHOD = Adaptive()


@pytest.fixture(scope="module", params=[(2, None), (4, None), (15, None), (5, (0, 4))], ids=str)
def site(request):
    """Honest sources, a ring, clones and a burst, with times."""
    answers, scale = request.param
    world = World(150, answers)
    rows = world.crowd("h", 25, 0.8, 0.3)
    rows += zip(*attack(table(rows), "camouflage", scale=scale).values(), strict=True)
    rows += [(f"c{number}", *row[1:]) for row in world.crowd("c", 1, 0.6, 0.5) for number in range(5)]
    rows += accounts("new", 40, "0" if world.truth[99] >= answers / 2 else str(answers - 1), proposition="99")
    rows = [(*row, world.rng.random() * 1e8) for row in rows]
    return rows, [(*verdict, 9e7) for verdict in world.verdicts(25)], scale


def fitted(encoding):
    facts, model = encoding.facts(), encoding.kind.model(METHOD)
    return facts, model, model.fit(facts)


def groups_of(result, name=str):
    return sorted((group["kind"], sorted(map(name, group["sources"]))) for group in result.groups)


def test_names_and_row_order_do_not_matter(site):
    rows, verdicts, scale = site
    expected = fused(rows, verdicts, scale=scale)

    def answer(said):
        return said if scale else str(99 - int(said))

    def flip(key):
        return key[::-1]

    renamed = [(flip(who), flip(item), answer(said), time) for who, item, said, time in rows[::-1]]
    result = fused(renamed, [(flip(item), answer(said), time) for item, said, time in verdicts], scale=scale)
    for found, wanted, key, column in (
        (result.propositions, expected.propositions, "proposition", "score" if scale else "probability"),
        (result.sources, expected.sources, "source", "trust"),
    ):
        assert found[column][np.argsort(list(map(flip, found[key])))] == pytest.approx(
            wanted[column], abs=1e-7
        )
    assert groups_of(result, flip) == groups_of(expected) != []


def test_blocks_and_threads_give_the_same_fit(site, monkeypatch):
    rows, verdicts, scale = site
    whole = fused(rows, verdicts, scale=scale)
    monkeypatch.setattr(ballots, "BLOCK", 1)
    pieces = fused(rows, verdicts, scale=scale)
    assert pieces.sources["trust"] == pytest.approx(whole.sources["trust"], abs=1e-8)
    assert pieces.opinions["weight"] == pytest.approx(whole.opinions["weight"], abs=1e-8)
    assert pieces.groups == whole.groups


def test_one_proposition_concludes_alike_from_its_sources_stored_rows(site):
    rows, verdicts, scale = site
    encoding = encoded(table(rows), rulings(verdicts), scale)
    facts, model, fit = fitted(encoding)
    expected = model.conclude(facts, fit.state, explain=True)
    for item in (0, 70, encoding.propositions.index("99")):
        about = facts.opinions.proposition == item
        voters, source = np.unique(facts.opinions.source[about], return_inverse=True)
        opinions = replace(facts.opinions[about], source=source, proposition=0 * source)
        alone = Facts.of(Roster.of_strangers(len(voters)), 1, opinions, Claims.empty())
        rows = {name: column[voters] for name, column in vars(fit.state.sources).items()}
        found = model.conclude(
            alone, State(replace(fit.state.sources, **rows), fit.state.topic), explain=True
        )
        assert found.distribution[0] == pytest.approx(expected.distribution[item])
        assert list(found.opinions["reason"]) == list(expected.opinions["reason"][about])


def test_live_votes_meet_a_brigade_and_a_ban_that_the_fit_never_saw():
    world = World(50)
    _, model, fit = fitted(encoded(table(world.crowd("h", 4, 0.9)), rulings(world.verdicts(5))))
    roster, source = Roster.of_strangers(5000), np.arange(5000)
    rows = {name: column.copy() for name, column in vars(model.newcomers(roster, fit.state.topic)).items()}
    for name, column in rows.items():
        column[:4] = getattr(fit.state.sources, name)
    votes = Claims(source=source, proposition=0 * source, answer=(source >= 4) * 1, time=source + 4e9)
    facts = Facts.of(roster, 1, votes, Claims.empty())
    live = State(replace(fit.state.sources, **rows), fit.state.topic)
    found = model.conclude(facts, live, explain=True)
    assert found.distribution[0, 0] > 0.95
    assert set(found.opinions["reason"][4:]) == {"burst"}
    banning = replace(facts, roster=replace(roster, banned=source < 4))
    assert model.conclude(banning, live, explain=False).distribution[0, 0] < 0.5


@pytest.mark.parametrize("answers", [2, 10, 100])
def test_a_source_s_stored_rows_are_small(answers):
    *_, fit = fitted(encoded(table([("a", str(item), str(item)) for item in range(answers)])))
    assert sum(column.nbytes for column in vars(fit.state.sources).values()) < 256


keys, times = st.sampled_from("abcdefgh"), st.none() | st.floats(0, 1e10)
counts = st.sampled_from([0, 1e-300, 1, 3, 1e12])
FORMS = {
    "choice": {"answer": st.sampled_from(["", "x", "y", "z"])},
    "evidence": {"positive": counts, "negative": counts},
    "scale": {"answer": st.none() | st.floats(1, 5)},
    "vote": {"answer": st.sampled_from(["", "yes", "no"])},
    "flag": {"answer": st.sampled_from(["", "yes", "no"])},
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(data=st.data())
def test_any_table_gives_sound_numbers(form, data):
    def drawn(columns, most):
        rows = data.draw(st.lists(st.tuples(*columns.values()), max_size=most))
        return {name: [row[place] for row in rows] for place, name in enumerate(columns)}

    columns = {"proposition": keys, "time": times, **FORMS[form]}
    result = fuse(
        drawn(columns | {"source": keys}, 40),
        drawn(columns, 4),
        scale=(1, 5) if form == "scale" else None,
        kind=form if form in ("vote", "flag") else None,
        authors=drawn({"proposition": keys, "source": keys}, 6),
        vouched=data.draw(st.sets(keys, max_size=2)),
        banned=data.draw(st.sets(keys, max_size=3)),
        fake=data.draw(st.sets(keys, max_size=2)),
        traits=drawn({"source": keys, "age": st.none() | counts, "plan": st.sampled_from(["", "x", "y"])}, 6),
        identifiers=drawn({"source": keys, "identifier": keys}, 6),
    )
    found = result.propositions
    if form in ("scale", "vote", "flag"):
        low, high = (1, 5) if form == "scale" else (0, 1)
        for part in (found, result.authors):
            assert (
                np.diff([part["low"], part["score"], part["high"]], axis=0, prepend=low, append=high) >= 0
            ).all()
    else:
        assert ((found["probability"] > 0.33) & (found["probability"] <= 1)).all()
    for shares in (
        found["uncertainty"],
        result.sources["trust"],
        result.sources["risk"],
        result.opinions["trust"],
    ):
        assert ((shares >= 0) & (shares <= 1)).all()
    assert (result.opinions["weight"] >= 0).all()
    assert set(result.opinions["reason"]) <= {"", *REASONS}
