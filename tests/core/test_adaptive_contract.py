"""Properties that must hold on any input: no effect of names, order, shards, or of concluding live."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.core.votes import World, accounts, fused, rulings, table
from tribe_trust.core import Adaptive, fuse
from tribe_trust.core.adaptive import ballots
from tribe_trust.core.attacks import attack
from tribe_trust.core.encoding import encode
from tribe_trust.core.facts import Claims, Shard
from tribe_trust.core.method import Roster, State, fit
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
    rows += accounts("new", 40, "0" if world.truth[99] > 1 else str(answers - 1), proposition="99")
    rows = [(*row, world.rng.random() * 1e8) for row in rows]
    return rows, [(*verdict, 9e7) for verdict in world.verdicts(25)], scale


def part(facts, wanted):
    def within(claims):
        rows = claims[np.isin(claims.proposition, wanted)]
        return replace(rows, proposition=np.searchsorted(wanted, rows.proposition))

    return Shard.of(len(wanted), within(facts.history), within(facts.verdicts))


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


def test_shards_and_blocks_give_the_same_fit(site, monkeypatch):
    rows, verdicts, scale = site
    facts = encode(table(rows), rulings(verdicts), scale)
    whole = fit(METHOD, facts.frame, [facts.shard()])
    monkeypatch.setattr(ballots, "BLOCK", 1)
    shards = [part(facts, np.arange(start, 150, 3)) for start in range(3)] + [part(facts, np.arange(0))]
    pieces = fit(METHOD, facts.frame, shards)
    for name, expected in (whole.sources | whole.topic).items():
        assert np.allclose((pieces.sources | pieces.topic)[name], expected, atol=1e-8), name
    one, two = (METHOD.describe(facts.frame, state).groups for state in (whole, pieces))
    assert [(g.sources.tolist(), g.evidence) for g in one] == [(g.sources.tolist(), g.evidence) for g in two]


def test_one_proposition_concludes_alike_from_its_sources_stored_rows(site):
    rows, verdicts, scale = site
    facts = encode(table(rows), rulings(verdicts), scale)
    shard = facts.shard()
    state = fit(METHOD, facts.frame, [shard])
    expected = METHOD.conclude(facts.frame, state, shard, explain=True)
    for item in (0, 70, facts.propositions.index("99")):
        alone = part(facts, np.array([item]))
        voters, source = np.unique(alone.opinions.source, return_inverse=True)
        frame = replace(facts.frame, roster=Roster.of_strangers(len(voters)))
        stored = State(
            sources={name: column[voters] for name, column in state.sources.items()}, topic=state.topic
        )
        found = METHOD.conclude(
            frame, stored, replace(alone, opinions=replace(alone.opinions, source=source)), explain=True
        )
        assert found.distribution[0] == pytest.approx(expected.distribution[item])
        assert list(found.opinions["reason"]) == list(
            expected.opinions["reason"][shard.opinions.proposition == item]
        )


def test_live_votes_meet_a_brigade_and_a_ban_that_the_fit_never_saw():
    world = World(50)
    facts = encode(table(world.crowd("h", 4, 0.9)), rulings(world.verdicts(5)))
    state = fit(METHOD, facts.frame, [facts.shard()])
    frame = replace(facts.frame, roster=Roster.of_strangers(5000))
    rows = METHOD.newcomers(frame, state.topic)
    for name, column in rows.items():
        column[:4] = state.sources[name]
    source = np.arange(5000)
    votes = Claims(source=source, proposition=0 * source, answer=(source >= 4) * 1, time=source + 4e9)
    shard, live = Shard.of(1, votes, Claims.empty()), State(sources=rows, topic=state.topic)
    found = METHOD.conclude(frame, live, shard, explain=True)
    assert found.distribution[0, 0] > 0.95
    assert set(found.opinions["reason"][4:]) == {"burst"}
    banning = replace(frame, roster=replace(frame.roster, banned=source < 4))
    assert METHOD.conclude(banning, live, shard, explain=False).distribution[0, 0] < 0.5


@pytest.mark.parametrize("answers", [2, 10, 100])
def test_a_source_s_stored_rows_are_small(answers):
    facts = encode(table([("a", str(item), str(item)) for item in range(answers)]))
    assert sum(column.nbytes for column in fit(METHOD, facts.frame, [facts.shard()]).sources.values()) < 128


keys, times = st.sampled_from("abcdefgh"), st.none() | st.floats(0, 1e10)
counts = st.sampled_from([0, 1e-300, 1, 3, 1e12])
FORMS = {
    "choice": {"answer": st.sampled_from(["", "x", "y", "z"])},
    "evidence": {"positive": counts, "negative": counts},
    "scale": {"answer": st.none() | st.floats(1, 5)},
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
        vouched=data.draw(st.sets(keys, max_size=2)),
        banned=data.draw(st.sets(keys, max_size=3)),
    )
    found = result.propositions
    if form == "scale":
        assert (
            np.diff([0 * found["low"] + 1, found["low"], found["score"], found["high"]], axis=0) >= 0
        ).all()
        assert (found["high"] <= 5).all()
    else:
        assert ((found["probability"] > 0.33) & (found["probability"] <= 1)).all()
    for shares in (found["uncertainty"], result.sources["trust"], result.opinions["trust"]):
        assert ((shares >= 0) & (shares <= 1)).all()
    assert (result.opinions["weight"] >= 0).all()
    assert set(result.opinions["reason"]) <= {"", *REASONS}
