from collections import Counter

import numpy as np
import pytest
from scipy.stats import beta

from tests.core.forum import DAY, END, Forum, column, named
from tests.core.votes import accounts, fused, outcome
from tribe_trust.exceptions import InvalidInput


def points(result):
    return column(result.propositions, "proposition", "points")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shape", [{}, {"camps": True, "turnout": 0.15}, {"likes": True}], ids=str)
def test_an_honest_forum_gets_its_net_votes_and_no_groups(shape, seed):
    forum = Forum(**shape, seed=seed)
    net = Counter()
    for _, post, answer, _ in forum.rows:
        net[post] += 1 if answer == "yes" else -1
    result = forum.fused()
    assert points(result) == pytest.approx({post: net[post] for post in forum.authors})
    assert result.groups == []


def test_the_score_is_a_beta_posterior():
    found = outcome(fused(accounts("a", 9, "yes") + accounts("b", 3, "no"), kind="vote"))
    expected = beta(11, 5)
    assert [found[name] for name in ("score", "low", "high")] == pytest.approx(
        [expected.mean(), *expected.interval(0.9)]
    )
    assert (found["points"], found["answer"], found["common_ground"]) == (6, None, found["score"])


def test_an_even_split_is_contested():
    assert (
        outcome(fused(accounts("a", 20, "yes") + accounts("b", 20, "no"), kind="vote"))["status"]
        == "contested"
    )


def test_common_ground_is_the_support_of_the_less_supportive_camp():
    forum = Forum(posts=200, turnout=0.4, camps=True)
    found = forum.fused().propositions
    true = forum.support[[int(key[1:]) for key in found["proposition"]]]
    assert (
        np.abs(found["common_ground"] - true.min(1)).mean()
        < 0.7 * np.abs(found["score"] - true.min(1)).mean()
    )
    assert np.corrcoef(found["smaller_camp"], true[:, 1])[0, 1] > 0.8


def test_without_camps_common_ground_follows_the_score():
    found = Forum(posts=200, turnout=0.4).fused().propositions
    assert list(found["common_ground"]) == list(found["score"])


def test_hot_orders_by_points_that_halve_with_a_post_s_age():
    rng = np.random.default_rng(0)
    rows = [
        (f"m{voter}", f"p{post}", rng.choice(["yes", "no"], p=[0.7, 0.3]), END - rng.uniform(0, 5 * DAY))
        for post in range(30)
        for voter in range(rng.integers(1, 6))
    ]
    decayed = {}
    for post in {row[1] for row in rows}:
        net = sum(1 if row[2] == "yes" else -1 for row in rows if row[1] == post)
        age = END - min(row[3] for row in rows if row[1] == post)
        decayed[post] = (1 + net if net >= 0 else 0.5**-net) * 0.5 ** (age / (DAY / 2))
    hot = column(fused(rows, kind="vote").propositions, "proposition", "hot")
    assert sorted(hot, key=hot.get) == sorted(decayed, key=decayed.get)


def popular(forum, count=3):
    ups = Counter(post for _, post, answer, _ in forum.rows if answer == "yes")
    return [post for post, _ in ups.most_common(count)]


def test_a_brigade_is_named_and_moves_little():
    forum = Forum(turnout=0.1)
    targets = popular(forum)
    extra = [(f"b{who}", post, "no", END + 60 * who) for who in range(40) for post in targets]
    before, after = forum.fused(), forum.fused(extra)
    assert max(abs(points(after)[post] - points(before)[post]) for post in targets) < 1
    assert named(after) == named(after, "burst") == {row[0] for row in extra}


@pytest.mark.parametrize("hours", [0.2, 3, 20])
def test_a_brigade_cannot_bury_a_post_that_is_hours_old(hours):
    forum = Forum(turnout=0.1)
    early = [(f"m{who}", "fresh", "yes", END + hours * 300 * who) for who in range(12)]
    extra = [(f"b{who}", "fresh", "no", END + hours * 3600 + who) for who in range(40)]
    assert points(forum.fused(early + extra))["fresh"] > points(forum.fused(early))["fresh"] - 1


@pytest.mark.parametrize("likes", [False, True])
def test_a_wave_of_honest_visitors_counts_in_full(likes):
    forum = Forum(turnout=0.1, likes=likes)
    posts = popular(forum, 15)
    wave = [
        (f"v{who}", post, "yes" if up else "no", END + 10 * who)
        for who in range(300)
        for post in forum.rng.choice(posts, forum.rng.integers(1, 8), replace=False)
        if (up := forum.rng.random() < forum.support[int(post[1:]), 0]) or not likes
    ]
    result = forum.fused(wave)
    visitors = np.char.startswith(result.opinions["source"].astype(str), "v")
    assert result.opinions["weight"][visitors].mean() > 0.8
    assert result.groups == []


def test_sock_puppets_add_a_bounded_amount():
    forum = Forum(likes=True)
    extra = [(f"s{who}", "p5", "yes", END + 3600 * who) for who in range(500)]
    assert points(forum.fused(extra))["p5"] - points(forum.fused())["p5"] < 30


def test_a_ring_that_likes_the_same_picks_is_named():
    forum = Forum(likes=True)
    targets = [f"p{post}" for post in range(100, 600, 50)]
    extra = [
        (f"r{who}", post, "yes", END - forum.rng.uniform(0, 300 * DAY))
        for who in range(12)
        for post in {
            *(each for each in targets if forum.rng.random() < 0.85),
            *forum.rng.choice(list(forum.authors), 20),
        }
    ]
    before, after = forum.fused(), forum.fused(extra)
    assert sum(points(after)[post] - points(before)[post] for post in targets) < 0.1 * 12 * len(targets)
    assert named(after, "ring") == {row[0] for row in extra}


def test_a_niche_with_regulars_is_no_ring():
    forum = Forum(likes=True)
    keen, draws = forum.rng.uniform(0.3, 1, (15, 1)), forum.rng.uniform(0.1, 0.9, 60)
    liked = np.argwhere(forum.rng.random((15, 60)) < keen * draws)
    assert (
        forum.fused(
            [(f"m{who}", f"n{post}", "yes", END - 5 * DAY * post + who) for who, post in liked]
        ).groups
        == []
    )


@pytest.mark.parametrize(
    ("options", "field"),
    [({"scale": (1, 5)}, "scale"), ({"answers": ["up"]}, "answers"), ({"method": "tribe"}, "method")],
)
@pytest.mark.parametrize("kind", ["vote", "flag"])
def test_settings_that_do_not_fit_are_refused(kind, options, field):
    with pytest.raises(InvalidInput) as caught:
        fused(accounts("a", 1, "yes"), kind=kind, **options)
    assert caught.value.field == field


def test_the_score_learns_what_is_usual_but_never_lifts_a_disliked_post():
    rng = np.random.default_rng(0)
    support = rng.beta(9, 1, 600)
    rows = [
        (f"m{who}", str(post), "yes" if rng.random() < share else "no")
        for post, share in enumerate(support)
        for who in rng.choice(100, 6, replace=False)
    ]
    result = fused([*rows, ("m0", "liked", "yes"), ("m0", "target", "no")], kind="vote")
    assert outcome(result, "liked")["score"] == pytest.approx(beta(10, 1).mean(), abs=0.02)
    assert outcome(result, "liked")["low"] == pytest.approx(beta(3, 2).ppf(0.05))
    assert outcome(result)["score"] == pytest.approx(beta(2, 3).mean())


@pytest.mark.parametrize("members", [6, 30])
def test_a_small_community_where_everyone_likes_everything_counts_in_full(members):
    result = fused(
        [(f"m{who}", str(post), "yes") for who in range(members) for post in range(50)], kind="vote"
    )
    assert (set(result.propositions["points"]), result.groups) == ({members}, [])


def test_those_who_read_a_debate_to_its_end_are_no_ring():
    rng = np.random.default_rng(0)
    read = np.where(rng.random(400) < 0.1, 200, rng.integers(5, 60, 400))
    rows = [
        (f"m{who}", str(post), "yes")
        for who in range(400)
        for post in range(read[who])
        if rng.random() < 0.85
    ]
    assert fused(rows, kind="vote").groups == []


def test_a_site_that_hands_out_posts_in_batches_has_no_rings():
    rng = np.random.default_rng(0)
    rows = [
        (f"m{batch}-{who}", f"{batch}-{post}", "yes")
        for batch in range(20)
        for who in range(7)
        for post in range(15)
        if rng.random() < 0.8
    ]
    assert fused(rows, kind="vote").groups == []


@pytest.mark.parametrize("timed", [False, True])
def test_names_and_row_order_do_not_matter(timed):
    forum = Forum(posts=300, turnout=0.15, camps=True)
    ring = [
        (f"r{who}", f"n{post}", "yes", END - forum.rng.uniform(0, 300 * DAY))
        for who, post in np.argwhere(forum.rng.random((70, 8)) < 0.8)
    ]
    rows = [(*row[:3], row[3] // DAY * DAY)[: 3 + timed] for row in forum.rows + ring]
    one = fused(rows, kind="vote")
    two = fused([(who[::-1], post[::-1], *rest) for who, post, *rest in rows[::-1]], kind="vote")
    order = np.argsort([post[::-1] for post in two.propositions["proposition"]])
    for name in ("score", "points", "common_ground"):
        assert two.propositions[name][order] == pytest.approx(one.propositions[name])
    assert {who[::-1] for who in named(two)} == named(one) != set()


@pytest.mark.parametrize("left", [1, 4, 0])
def test_banning_part_of_a_ring_does_not_free_the_rest(left):
    forum, ring = Forum(likes=True), [f"r{who}" for who in range(12)]
    targets = [f"p{post}" for post in range(100, 600, 50)]
    extra = [
        (who, post, "yes", END - forum.rng.uniform(0, 300 * DAY))
        for who in ring
        for post in {*targets, *forum.rng.choice(list(forum.authors), 20)}
    ]
    before, after = points(forum.fused()), forum.fused(extra, banned=ring[left:])
    assert max(points(after)[post] - before[post] for post in targets) < 0.3
    assert named(after, "ring") == (set(ring) if left else set())


@pytest.mark.parametrize(("down", "up"), [(1, 6), (5, 30)])
def test_one_vouched_voter_does_not_make_a_burst_of_those_who_disagree(down, up):
    rows = [(f"u{who}", "target", "no" if who < down else "yes", END + 600 * who) for who in range(down + up)]
    result = fused(rows, kind="vote", vouched=["u0"])
    assert result.groups == []
    assert outcome(result)["points"] == pytest.approx(up - down)
