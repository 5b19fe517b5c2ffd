"""Reputation, abuse between people, and tiers."""

import numpy as np
import pytest

from tests.core.forum import DAY, END, START, Forum, Network, column, named
from tests.core.votes import World, accounts, fused, outcome, row_of


def karma(result):
    return column(result.authors, "source", "points")


def by(author, count):
    return {f"{author}-{post}": author for post in range(count)}


def authors(written):
    return {"proposition": list(written), "source": list(written.values())}


def test_karma_is_the_net_vote_on_an_author_s_posts():
    rows = accounts("a", 5, "yes", proposition="one") + accounts("b", 2, "no", proposition="two")
    result = fused(rows, kind="vote", authors=authors({"one": "writer", "two": "writer", "three": "quiet"}))
    assert karma(result) == {"quiet": 0, "writer": 3}
    found = row_of(result.authors, source="writer")
    assert found["low"] < found["score"] == pytest.approx(7 / 11)
    assert "writer" not in result.sources["source"]


@pytest.mark.parametrize("answer", ["yes", "no"])
def test_one_fan_or_enemy_counts_for_a_bounded_amount(answer):
    written = by("writer", 200)
    result = fused([("fan", post, answer) for post in written], kind="vote", authors=authors(written))
    assert abs(karma(result)["writer"]) <= 3 + 1e-9


def test_a_seller_s_reputation_comes_from_their_products():
    rng = np.random.default_rng(0)
    quality = rng.normal(3.5, 0.5, 200)
    written = {f"{seller}-{item}": str(seller) for seller in range(200) for item in range(4)}
    rows = [
        (f"c{buyer}", item, np.clip(rng.normal(quality[int(seller)], 0.6), 1, 5))
        for item, seller in written.items()
        for buyer in rng.choice(3000, 10, replace=False)
    ]
    found = fused(rows, scale=(1, 5), authors=authors(written)).authors
    true = quality[found["source"].astype(int)]
    assert np.abs(found["score"] - true).mean() < 0.12
    assert 0.83 < np.mean((found["low"] <= true) & (true <= found["high"])) < 0.98


@pytest.mark.parametrize(
    ("options", "said"), [({"kind": "vote"}, "yes"), ({"scale": (1, 5)}, 5), ({}, "yes")]
)
def test_an_author_s_own_vote_counts_for_nothing(options, said):
    result = fused(
        [("writer", "target", said), ("b", "target", said)], authors=authors({"target": "writer"}), **options
    )
    found = row_of(result.opinions, source="writer")
    assert (found["weight"], found["reason"]) == (0, "own")
    assert result.groups == []


def test_friends_who_trade_votes_on_junk_gain_little_and_lose_trust():
    forum, friends = Forum(), [f"m{number}" for number in range(5)]
    written = {post: friend for friend in friends for post in by(friend, 10)}
    traded = [
        (friend, post, "yes", END - forum.rng.uniform(0, 100 * DAY))
        for post, author in written.items()
        for friend in friends
        if friend != author
    ]
    before, after = forum.fused(written=written), forum.fused(traded, written)
    points = column(after.propositions, "proposition", "points")
    assert sum(points[post] for post in written) < len(traded) / 5
    assert named(after) == named(after, "trading") == set(friends)
    assert all(
        row_of(after.sources, source=each)["trust"] < row_of(before.sources, source=each)["trust"]
        for each in friends
    )


@pytest.mark.parametrize("seconds", [5, 2 * DAY])
def test_a_campaign_against_one_author_is_discounted(seconds):
    forum, written = Forum(), by("victim", 42)
    liked = [
        (f"m{who}", post, "yes", END - 100 * DAY)
        for post in written
        for who in forum.rng.choice(range(1, 150), 3)
    ]
    campaign = [("m0", post, "no", END - seconds * number) for number, post in enumerate(written)]
    before, after = forum.fused(liked, written), forum.fused(liked + campaign, written)
    assert before.propositions["points"].sum() - after.propositions["points"].sum() < 42 / 5
    assert [(group["kind"], group["sources"]) for group in after.groups] == [("campaign", ["m0"])]
    assert after.groups[0]["evidence"]["opinions_against"] == 42


def test_those_who_all_vote_a_spammer_down_are_no_campaign():
    forum, written = Forum(), by("spammer", 42)
    down = [
        (f"m{who}", post, "no", END - DAY * number)
        for number, post in enumerate(written)
        for who in range(30)
        if forum.rng.random() < (0.9 if who == 0 else 0.3)
    ]
    assert forum.fused(down, written).groups == []


@pytest.mark.parametrize("throwaways", [0, 10])
def test_a_closed_circle_earns_nothing(throwaways):
    rng = np.random.default_rng(0)
    pairs = {tuple(pair) for pair in rng.integers(200, size=(2000, 2)) if pair[0] != pair[1]}
    rows = [
        (f"t{one}", f"t{two}", rng.integers(3, 6), START + DAY * (max(one, two) + rng.uniform(0, 100)))
        for one, two in pairs
    ]
    farm = [
        (f"f{one}", f"f{two}", 5, END - rng.uniform(0, 200 * DAY))
        for one in range(20)
        for two in range(20)
        if one != two and rng.random() < 0.4
    ]
    rows += [(f"x{one}", f"f{one}", 5, END - one * DAY) for one in range(throwaways)]
    result = fused(rows + farm, scale=(1, 5), authors=authors({row[1]: row[1] for row in rows + farm}))
    members = np.isin(result.authors["source"], [f"f{one}" for one in range(throwaways, 20)])
    assert result.authors["low"][members].max() < np.median(result.authors["low"][~members])
    assert named(result) == named(result, "farm") == {row[0] for row in farm}


def timed(rows, days=300):
    return [(*row, START + int(row[1]) * days * DAY / 300) for row in rows]


@pytest.mark.parametrize("options", [{}, {"scale": (0, 1)}], ids=["choice", "rating"])
def test_a_long_honest_record_reaches_the_top_without_verdicts_and_a_rushed_one_does_not(options):
    world = World(300)
    rushed = [("rush", str(item), str(world.truth[item]), START + 300 * DAY + item) for item in range(30)]
    result = fused(timed(world.crowd("h", 12, 0.85, 0.4)) + rushed, **options)
    veteran, rusher = (row_of(result.sources, source=key) for key in ("h0", "rush"))
    assert (veteran["tier"], rusher["tier"]) == (3, 0)
    assert rusher["trust"] < min(0.8, veteran["trust"])
    assert veteran["uncertainty"] < 0.1 < 0.9 < rusher["uncertainty"]


def test_rushed_records_do_not_overturn_veterans():
    world = World(300)
    rushed = [
        (f"r{who}", str(item), str(world.truth[item]), START + 300 * DAY + item)
        for who in range(20)
        for item in world.rng.choice(300, 30, replace=False)
    ]
    strike = accounts("h", 4, "1", START + 300 * DAY) + accounts("r", 20, "0", START + 301 * DAY)
    found = outcome(fused(timed(world.crowd("h", 12, 0.85, 0.4)) + rushed + strike))
    assert (found["answer"], found["status"]) == ("1", "decided")


def test_a_patient_farm_does_not_reach_the_top():
    farm = [
        (who, f"farm{item}", said, time + 100 * DAY)
        for who, item, said, time in timed(World(300).crowd("f", 30, 0.9, 0.5), 200)
    ]
    found = fused(timed(World(300).crowd("h", 12, 0.85, 0.4)) + farm).sources
    assert found["tier"][np.char.startswith(found["source"].astype(str), "f")].max() == 2


def test_popular_authors_cannot_hide_their_trading_behind_their_other_posts():
    forum, friends = Forum(turnout=0.3), ["m0", "m1", "m2"]
    junk = {post: friend for friend in friends for post in by(friend, 40)}
    traded = [(who, post, "yes", END) for post, author in junk.items() for who in friends if who != author]
    assert named(forum.fused(traded, junk), "trading") == set(friends)


@pytest.mark.parametrize("seed", range(3))
def test_friends_who_like_some_of_each_other_s_posts_are_not_trading(seed):
    forum = Forum(likes=True, posts=1200, turnout=0.01, seed=seed)
    friends = [f"m{number}" for number in range(6)]
    liked = [
        (who, post, "yes", forum.times[int(post[1:])])
        for post, author in forum.authors.items()
        for who in friends
        if author in friends and who != author and forum.rng.random() < 0.35
    ]
    assert forum.fused(liked).groups == []


def test_a_seller_who_got_worse_shows_it():
    rng = np.random.default_rng(0)
    rows = [
        (f"c{item}-{who}", str(item), rng.choice([3, 4, 5, 5]), START + rng.uniform(0, 700 * DAY))
        for item in range(40)
        for who in range(40)
    ]
    rows += [(f"late{who}", "0", 1, START + (700 + 5 * who) * DAY) for who in range(20)]
    result = fused(rows, scale=(1, 5), authors=authors({str(item): f"s{item}" for item in range(40)}))
    assert row_of(result.authors, source="s0")["score"] < np.mean([r[2] for r in rows if r[1] == "0"]) - 0.4


@pytest.mark.parametrize("seed", range(4))
def test_followers_and_close_friends_are_neither_rings_nor_traders(seed):
    result = Network(seed=seed).fused()
    assert result.groups == []
    assert set(result.opinions["reason"]) == {""}


def test_a_ring_is_still_named_where_people_follow_each_other():
    network = Network()
    extra = [
        (f"r{who}", f"p{post}", "yes", END - network.rng.uniform(0, 300 * DAY))
        for who in range(10)
        for post in {*range(0, 1000, 100), *network.rng.integers(2000, size=15)}
    ]
    assert named(network.fused(extra), "ring") == {row[0] for row in extra}


def test_traders_do_not_set_the_norm_where_everyone_else_votes_once():
    circle = [f"t{who}" for who in range(5)]
    written = {post: author for each in circle for post, author in by(each, 10).items()}
    rows = [(who, post, "yes", END) for who in circle for post in written if written[post] != who]
    rows += [(f"v{who}", f"p{who % 300}", "yes", START + 600 * who) for who in range(1000)]
    written |= {f"p{post}": f"a{post % 100}" for post in range(300)}
    result = fused(rows, kind="vote", authors=authors(written))
    assert named(result, "trading") == set(circle)


@pytest.mark.parametrize(("works", "weight"), [(1, 0), (6, 1)])
def test_a_bad_name_costs_a_rater_weight_but_poor_works_do_not(works, weight):
    rng = np.random.default_rng(0)
    written = {post: author for who in range(60) for post, author in by(f"m{who}", works).items()}
    rows = [
        (f"m{who}", post, 1 + rng.binomial(4, 0.1 if author == "m0" else 0.8))
        for post, author in written.items()
        for who in rng.choice(60, 20, replace=False)
        if f"m{who}" != author
    ]
    found = fused(rows, scale=(1, 5), authors=authors(written)).opinions
    assert found["votes"][found["source"] == "m0"].mean() == pytest.approx(weight, abs=0.05)
