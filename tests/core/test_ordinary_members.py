"""Defences leave ordinary members alone, and tiers follow what people really do."""

import numpy as np
import pytest

from tests.core.forum import Network, named
from tests.core.sites import DAY, HOUR, MEMBERS, TODAY, rush, site_of
from tests.core.votes import fused, outcome, row_of, table
from tribe_trust.core import Adaptive
from tribe_trust.core.kinds import kind_of
from tribe_trust.core.tables.encoding import encode


def weights_of(result, prefix):
    return result.opinions["weight"][np.char.startswith(result.opinions["source"].astype(str), prefix)]


@pytest.mark.parametrize("authors", [True, False])
def test_the_readers_of_a_niche_with_one_expert_are_no_ring(authors):
    site = site_of("vote")
    rows = [
        (f"m{reader}", f"n{post}", "yes", TODAY - (25 - post) * DAY / 2 + site.rng.uniform(0, 5 * HOUR))
        for post in range(25)
        for reader in range(1, 8)
        if site.rng.random() < 0.9
    ]
    site.authors = site.authors | {f"n{post}": "m0" for post in range(25)} if authors else {}
    result = site.fused(rows)
    assert result.groups == []
    assert set(result.opinions["reason"]) == {""}


@pytest.mark.parametrize("seed", range(4))
def test_fans_are_no_ring_where_the_authors_are_not_given(seed):
    assert fused(Network(seed=seed).rows, kind="vote").groups == []


def test_puppets_that_do_nothing_but_like_one_author_s_new_posts_are_a_ring():
    site = site_of("vote")
    site.authors |= {f"n{post}": "m0" for post in range(15)}
    rows = [
        (f"puppet{who}", f"n{post}", "yes", TODAY - 6 * post * DAY + who)
        for post in range(15)
        for who in range(7)
        if site.rng.random() < 0.9
    ]
    assert named(site.fused(rows), "ring") == {row[0] for row in rows}


@pytest.mark.parametrize("proof", ["votes", "verdicts", "ban"])
def test_voting_a_proven_spammer_down_is_no_campaign(proof):
    site, posts = site_of("vote"), [f"spam{number}" for number in range(30)]
    site.authors |= dict.fromkeys(posts, "spammer")
    rows = [("m0", post, "no", TODAY - DAY) for post in posts]
    if proof == "votes":
        rows += [(f"m{1 + number}", post, "no", TODAY) for number, post in enumerate(posts[:5])]
    verdicts = [(post, "no", TODAY) for post in posts[:5]] * (proof == "verdicts")
    assert site.fused(rows, verdicts, banned=["spammer"] * (proof == "ban")).groups == []


def test_a_site_that_casts_each_author_s_first_vote_has_no_groups():
    site = site_of("vote")
    own = [(author, item, "yes", TODAY - 200 * DAY) for item, author in site.authors.items()]
    assert site.fused(own).groups == []
    assert site.results(own) == pytest.approx(site.results())


def test_a_swing_by_regulars_counts_as_it_lasts_and_accuses_nobody():
    site = site_of("rating")
    good = [(f"m{who}", "target", 4 + who % 2, TODAY - (200 - 4 * who) * DAY) for who in range(35)]
    before, shifts = outcome(site.fused(good))["score"], []
    for days in (1, 4, 60):
        bad = [(f"m{35 + n}", "target", 1, TODAY - days * DAY * n / 35) for n in range(MEMBERS - 35)]
        result = site.fused(good + bad)
        shifts.append(before - outcome(result)["score"])
        shown = [(group["kind"], group["sources"], group["propositions"]) for group in result.groups]
        assert shown == [("swing", [], ["target"])] if days == 1 else not named(result)
    of_the_mean = np.mean([row[2] for row in good]) - np.mean([row[2] for row in good + bad])
    assert shifts[0] < of_the_mean / 2
    assert shifts[0] < shifts[1] < shifts[2]
    assert shifts[2] > of_the_mean


def test_five_new_accounts_do_not_put_a_new_product_at_the_top():
    result = site_of("rating").fused(rush(5, "target", 5))
    assert outcome(result)["status"] == "insufficient"
    assert np.mean(result.propositions["low"] > outcome(result)["low"]) > 0.25


def test_an_honest_rating_from_before_a_burst_is_no_part_of_it():
    site = site_of("rating")
    result = site.fused([("early", "i20", 1, TODAY - 10 * DAY), *rush(80, "i20", 1)])
    assert len(named(result, "burst")) == 80
    assert weights_of(result, "early") == pytest.approx(1, abs=0.05)


def test_a_brigade_costs_honest_newcomers_of_the_other_side_nothing():
    site = site_of("vote")
    liked = max(site.results(), key=site.results().get)
    result = site.fused(rush(2, liked, "yes", "honest") + rush(100, liked, "no"))
    assert weights_of(result, "honest") == pytest.approx(1, abs=0.05)


def test_the_visitors_of_a_site_that_is_discovered_count():
    site = site_of("vote")
    liked = [item for item, points in site.results().items() if points > 3][:12]
    rows = [
        (
            f"visitor{who}",
            site.rng.choice(liked),
            "yes" if site.rng.random() < 0.72 else "no",
            TODAY + 60 * who,
        )
        for who in range(300)
    ]
    result = site.fused(rows)
    assert weights_of(result, "visitor").mean() > 0.8
    assert not named(result)


def test_brigades_on_many_posts_do_not_pass_for_visitors():
    site = site_of("vote")
    liked = [item for item, points in site.results().items() if points > 3][:12]
    rows = [row for item in liked for row in rush(80, item, "yes", f"new-{item}-")]
    assert weights_of(site.fused(rows), "new").mean() < 0.15


def test_a_brigade_is_in_no_camp():
    rng = np.random.default_rng(0)
    rows = [
        (f"m{who}", str(post), "yes" if (rng.random() < 0.9) == ((who < 20) == post % 2) else "no")
        for who, post in np.argwhere(rng.random((60, 80)) < 0.5)
    ]
    known = encode(table(rows + [row[:3] for row in rush(80, "0", "no")]), None, kind_of("vote"))
    assert known.kind.camps(known.kind.model(Adaptive()).fit(known.facts())) == [40, 20]


@pytest.mark.parametrize("answer", ["yes", "no"])
def test_a_brigade_does_not_make_a_forgotten_post_hot(answer):
    result = site_of("vote").fused(rush(80, "target", answer))
    assert outcome(result)["hot"] == result.propositions["hot"].min()


def test_late_down_votes_cost_a_liked_post_a_little_heat():
    site = site_of("vote")
    liked = [(f"m{who}", "target", "yes", TODAY - 2 * DAY + who) for who in range(23)]
    late = [(f"m{who}", "target", "no", TODAY) for who in (40, 41)]
    before, after = (outcome(site.fused(rows))["hot"] for rows in (liked, liked + late))
    assert before - after == pytest.approx(np.log2(24 / 22))


@pytest.mark.parametrize(("days", "tier", "more"), [(1, 0, 1), (3, 1, 5), (8, 2, 24), (40, 3, np.nan)])
def test_a_tier_follows_days_and_says_what_the_next_takes(days, tier, more):
    rows = [("member", f"i{n}", "yes", TODAY - (40 + n % days) * DAY + n) for n in range(40)]
    found = row_of(site_of("vote").fused(rows).sources, source="member")
    assert (found["tier"], found["good_days"]) == (tier, days)
    assert found["days_to_next_tier"] == pytest.approx(more, nan_ok=True)


@pytest.mark.parametrize(("liked", "tier"), [(True, 2), (False, 0)])
def test_writing_earns_a_tier_if_it_is_liked(liked, tier):
    site = site_of("vote")
    points = site.results()
    site.authors |= dict.fromkeys([item for item in points if (points[item] > 0) == liked][:20], "writer")
    assert row_of(site.fused().authors, source="writer")["tier"] == tier


def test_reports_that_keep_being_dismissed_against_one_author_count_for_less_there():
    site = site_of("flag")
    rows, verdicts = rush(3, "other", "yes", "m"), []
    for number in range(7):
        site.authors[f"v{number}"], when = "victim", TODAY - (7 - number) * DAY
        rows += rush(3, f"v{number}", "yes", "m", when)
        verdicts += [(f"v{number}", "no", when + 2 * HOUR)] * (number < 6)
    result = site.fused(rows, verdicts)
    assert set(result.opinions["reason"][result.opinions["proposition"] == "v6"]) <= {
        "campaign",
        "unreliable",
    }
    assert outcome(result, "v6")["score"] < outcome(result, "other")["score"]
    assert named(result, "campaign") == {"m0", "m1", "m2"}


@pytest.mark.parametrize("count", [2, 3, 50])
def test_new_accounts_do_not_reopen_a_dismissed_case(count):
    result = site_of("flag").fused(
        [("m0", "target", "yes", TODAY - 2 * DAY), *rush(count, "target", "yes")],
        [("target", "no", TODAY - DAY)],
    )
    assert (outcome(result)["status"], outcome(result)["reopened"]) == ("settled", False)


def test_a_cleared_reporter_counts_again():
    rows = [("crank", f"c{number}", "yes", TODAY - DAY) for number in range(31)]
    verdicts = [(f"c{number}", "no", TODAY) for number in range(30)]
    before, after = (
        row_of(site_of("flag").fused(rows, verdicts, cleared=cleared).opinions, proposition="c30")
        for cleared in ([], ["crank"])
    )
    assert (before["weight"], before["reason"]) == (0, "unreliable")
    assert (after["weight"] > 0.5, after["reason"]) == (True, "")
