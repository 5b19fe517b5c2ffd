"""What must hold on every kind of topic: small causes have small effects."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from tests.core.sites import DAY, KINDS, MEMBERS, TODAY, rush, site_of
from tribe_trust.core import Adaptive
from tribe_trust.core.kinds import kind_of
from tribe_trust.core.model import State
from tribe_trust.core.tables.encoding import encode

pytestmark = [pytest.mark.parametrize("kind", KINDS), pytest.mark.parametrize("seed", range(2))]

# What one vote may do to its own proposition, and to any other. On a vote topic, the unit is a point.
# A rating among eight moves their mean by half a star at most.
# A report adds no more than it does with no attack.
OWN = {"choice": 0.5, "vote": 2, "rating": 0.6}
ELSEWHERE = {"choice": 0.05, "vote": 0.5, "rating": 0.05, "flag": 0.05}


@cache
def besieged(kind, seed):
    """A site with a rush, a slow trickle of puppets and a ring on it."""
    site = site_of(kind, seed)
    rushed, trickled, *picks = site.open_items(10)
    site.rows += rush(60, rushed, site.answers[1]) + rush(
        25, trickled, site.answers[0], "slow", span=-90 * DAY
    )
    site.rows += [
        (f"ring{member}", item, site.answers[1], TODAY - site.rng.uniform(0, 100 * DAY))
        for member in range(8)
        for item in picks
        if site.rng.random() < 0.9
    ]
    return site, [rushed, trickled, picks[0]]


def moves(before, after):
    return {item: abs(after[item] - before[item]) for item in before}


def test_a_banned_vote_changes_nothing(kind, seed):
    site, targets = besieged(kind, seed)
    extra = [
        ("out", item, site.answers[0], TODAY + days * DAY)
        for item, days in zip(targets, (-400, 3, 900), strict=True)
    ]
    before, after = site.fused(), site.fused(extra, banned=["out"])
    for name, column in before.propositions.items():
        assert list(after.propositions[name]) == pytest.approx(list(column), abs=1e-7, nan_ok=True)
    others = after.sources["source"] != "out"
    for name in ("trust", "tier", "risk"):
        assert after.sources[name][others] == pytest.approx(before.sources[name], abs=1e-7)
    assert after.groups == before.groups


def test_one_ordinary_vote_moves_results_by_a_bounded_amount(kind, seed):
    site, targets = besieged(kind, seed)
    rng, before = np.random.default_rng(seed), site.results()
    for item in (*targets, *targets, "i3", "i150"):
        voters = {row[0] for row in site.rows if row[1] == item}
        who = rng.choice(sorted({"stranger", *(f"m{number}" for number in range(MEMBERS))} - voters))
        vote = (str(who), item, site.answers[rng.integers(2)], TODAY + rng.uniform(-3, 3) * DAY)
        moved = moves(before, site.results([vote]))
        honest = site_of(kind, seed)
        most = OWN.get(kind) or moves(honest.results(), honest.results([vote]))[item] + ELSEWHERE[kind]
        assert moved.pop(item) <= most
        assert max(moved.values()) <= ELSEWHERE[kind]


@pytest.mark.parametrize("way", [0, 1])
def test_more_votes_from_a_held_group_never_help_it(kind, seed, way):
    site = site_of(kind, seed)
    (item,), gains = site.open_items(1), []
    for size in (10, 20, 50, 200, 1000):
        found = site.fused(rush(size, item, site.answers[way])).opinions
        gains.append(found["votes"][np.char.startswith(found["source"].astype(str), "new")].sum())
    assert gains[0] < 2
    assert (np.diff(gains) <= 1e-9).all()


def test_a_few_contrary_puppets_do_not_free_the_rest(kind, seed):
    site = site_of(kind, seed)
    (item,) = site.open_items(1)
    found = site.fused(rush(200, item, site.answers[1]) + rush(6, item, site.answers[0], "odd")).opinions
    assert found["votes"][np.char.startswith(found["source"].astype(str), "new")].sum() < 0.1


@pytest.mark.parametrize("arriving", [1, 50])
def test_live_results_agree_with_a_refit(kind, seed, arriving):
    site, _ = besieged(kind, seed)
    rules, item = kind_of(kind, scale=site.options.get("scale")), "i158"
    extra = rush(arriving, item, site.answers[1], "late")
    old, new = (
        encode(given["opinions"], given["verdicts"], rules, authors=given["authors"])
        for given in (site.arguments(), site.arguments(extra))
    )
    model, facts = new.kind.model(Adaptive()), new.facts()
    stored = model.fit(old.facts()).state
    rows = {name: column.copy() for name, column in vars(model.newcomers(facts.roster, stored.topic)).items()}
    known = np.isin(new.sources, old.sources)
    # An id names the same source from one fit to the next.
    ids = np.where(known, known.cumsum() - 1, len(known) + np.arange(len(known)))
    for name, column in rows.items():
        column[known] = getattr(stored.sources, name)
    facts = replace(facts, roster=replace(facts.roster, ids=ids))
    live = model.conclude(facts, State(replace(stored.sources, **rows), stored.topic), explain=False)
    found = new.kind.results(facts, live)[site.main][new.propositions.index(item)]
    assert found == pytest.approx(site.results(extra)[item], abs=ELSEWHERE[kind])
