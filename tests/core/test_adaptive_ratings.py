import numpy as np
import pytest

from tests.core.votes import accounts, fused, outcome, trust

STARS = (1, 5)
DAY = 86_400


def market(raters=60, items=150, turnout=0.2, seed=0):
    rng = np.random.default_rng(seed)
    quality = rng.normal(3.2, 0.5, items)
    given = (quality + rng.normal(0, 0.6, (raters, items))).clip(*STARS)
    voted = np.argwhere(rng.random(given.shape) < turnout)
    return quality, [(f"r{rater}", str(item), given[rater, item]) for rater, item in voted]


def test_one_rating_is_the_score_with_a_wide_interval():
    found = outcome(fused(accounts("a", 1, 4), scale=STARS))
    assert found["score"] == pytest.approx(4)
    assert found["high"] - found["low"] > 1.5
    assert found["status"] == "insufficient"


def test_nine_in_ten_intervals_hold_the_true_mean():
    quality, rows = market(items=800, turnout=0.1)
    found = fused(rows, scale=STARS).propositions
    true = quality[found["proposition"].astype(int)]
    assert 0.85 < np.mean((found["low"] <= true) & (true <= found["high"])) < 0.95


def test_a_minority_taste_counts_in_full():
    rng = np.random.default_rng(0)
    rows = [
        (f"r{rater}", str(item), rng.choice([1, 2] if rater < 6 else [4, 5]))
        for rater in range(20)
        for item in range(30)
    ]
    result = fused(rows, scale=STARS)
    assert result.propositions["score"].mean() == pytest.approx(np.mean([row[2] for row in rows]), abs=0.02)
    assert trust(result, "r0") == trust(result, "r19")
    assert result.groups == []


def test_a_divided_crowd_is_contested():
    assert outcome(fused(accounts("a", 20, 1) + accounts("b", 20, 5), scale=STARS))["status"] == "contested"


def test_a_site_of_one_time_reviewers_gets_their_means():
    rows = [row for item in range(1, 6) for row in accounts(f"{item}-", 100, item, proposition=str(item))]
    assert fused(rows, scale=STARS).propositions["score"] == pytest.approx([1, 2, 3, 4, 5], abs=0.05)


@pytest.mark.parametrize("rating", STARS)
@pytest.mark.parametrize("targets", [1, 12])
def test_bombing_barely_moves_a_score(rating, targets):
    _, rows = market()
    items = [str(item) for item in range(targets)]
    bombs = [row for item in items for row in accounts("new", 100, rating, proposition=item)]
    before, after = fused(rows, scale=STARS), fused(rows + bombs, scale=STARS)
    assert max(abs(outcome(after, item)["score"] - outcome(before, item)["score"]) for item in items) < 0.15
    assert [len(group["sources"]) for group in after.groups] == [100]


def test_timing_gives_bombers_away_where_everyone_rates_once():
    rng = np.random.default_rng(0)

    def reviews(name, item, count, first_day, days):
        stars = rng.choice([1, 3, 4, 5], count, p=[0.1, 0.1, 0.2, 0.6])
        times = (first_day + days * rng.random(count)) * DAY
        return [
            (f"{name}{item}-{number}", str(item), *row)
            for number, row in enumerate(zip(stars, times, strict=True))
        ]

    rows = [row for item in range(40) for row in reviews("a", item, 30, 0, 300)]
    rows += [row for item in range(1, 40) for row in reviews("fan", item, 60, 310, 1)]
    bombs = [(f"new{number}", "0", 1, 310 * DAY + 900 * number) for number in range(100)]
    before, after = fused(rows, scale=STARS), fused(rows + bombs, scale=STARS)
    assert outcome(after, "0")["score"] == pytest.approx(outcome(before, "0")["score"], abs=0.1)
    assert [set(group["sources"]) for group in after.groups] == [{row[0] for row in bombs}]


def test_verdicts_expose_a_rater_who_is_far_off():
    quality, rows = market()
    shill = [("shill", str(item), 5 if level < 3 else 1) for item, level in enumerate(quality)]
    result = fused(rows + shill, [(str(item), quality[item]) for item in range(20)], scale=STARS)
    assert trust(result, "shill") < 0.2
    assert result.opinions["weight"][result.opinions["source"] == "shill"].max() == 0


def test_recent_ratings_count_for_more():
    rows = [(*row, (850 + int(row[1])) * DAY) for row in market()[1]]
    rows += [
        (f"r{rater}", "target", *((5, 0) if rater < 10 else (2, (900 + 5 * rater) * DAY)))
        for rater in range(20)
    ]
    assert outcome(fused(rows, scale=STARS))["score"] < 2.7


def test_a_harsh_rater_does_not_sink_what_only_they_rated():
    quality, rows = market()
    harsh = [("harsh", str(item), max(level - 1.2, 1)) for item, level in enumerate(quality)]
    result = fused([*rows, *harsh, ("harsh", "target", 2.6), ("r0", "other", 2.6)], scale=STARS)
    assert outcome(result)["score"] > outcome(result, "other")["score"] + 0.3


def test_old_ratings_fade_only_where_quality_drifts():
    def faded(drift):
        rng = np.random.default_rng(0)
        quality = 3 + (drift * rng.normal(size=(400, 12))).cumsum(1)
        given = (quality + rng.normal(0, 0.4, quality.shape)).clip(*STARS)
        rows = [
            (f"r{(item + 7 * turn) % 90}", str(item), said, turn * 60 * DAY)
            for (item, turn), said in np.ndenumerate(given)
        ]
        return np.mean(fused(rows, scale=STARS).opinions["reason"] == "faded")

    assert faded(0) < 0.02 < 0.5 < faded(0.3)


@pytest.mark.parametrize("given", [1.5, 4.8])
def test_patient_shills_are_named_and_lose_their_trust(given):
    rng, (quality, rows) = np.random.default_rng(0), market(raters=200, items=600, turnout=0.06)
    targets = np.flatnonzero(np.abs(quality - given) > 1.4)[:8]
    shills = [
        (f"s{who}", str(item), given if item in targets else np.clip(rng.normal(quality[item], 0.6), *STARS))
        for who in range(10)
        for item in np.union1d(targets, rng.choice(600, 30))
    ]
    before, after = fused(rows, scale=STARS), fused(rows + shills, scale=STARS)
    assert (
        max(abs(outcome(after, str(item))["score"] - outcome(before, str(item))["score"]) for item in targets)
        < 0.15
    )
    assert [set(group["sources"]) for group in after.groups] == [{row[0] for row in shills}]
    assert trust(after, "s0") < 0.1 < 0.7 < trust(after, "r0")


def test_a_wave_of_buyers_who_mostly_give_full_marks_is_no_burst():
    rng = np.random.default_rng(0)
    stars = [1, 3, 4, 5, 5, 5]
    rows = [
        (f"r{who}", str(item), rng.choice(stars)) for who, item in np.argwhere(rng.random((60, 150)) < 0.3)
    ]
    wave = [(f"new{who}", "0", rng.choice([*stars, 5, 5])) for who in range(200)]
    result = fused(rows + wave, scale=STARS)
    assert result.groups == []
    assert "burst" not in result.opinions["reason"]


@pytest.mark.parametrize("staged", [False, True])
def test_changes_that_share_their_witnesses_fade_nothing(staged):
    rng, (_, rows) = np.random.default_rng(0), market(raters=200, items=600, turnout=0.06)
    rows = [(*row, rng.uniform(0, 1000 * DAY)) for row in rows]
    for target in range(8):
        rows += [(f"r{100 + 12 * target + who}", f"t{target}", 4.5, who * 30 * DAY) for who in range(12)]
        # Four accounts are too few for a ring.
        late = range(4) if staged else range(4 * target, 4 * target + 4)
        rows += [(f"r{who}", f"t{target}", 1, (950 + 15 * turn) * DAY) for turn, who in enumerate(late)]
    result, mean = fused(rows, scale=STARS), (12 * 4.5 + 4) / 16
    scores = np.array([outcome(result, f"t{target}")["score"] for target in range(8)])
    assert result.groups == []
    assert np.all(np.abs(scores - mean) < 0.15 if staged else scores < mean - 1)


@pytest.mark.parametrize("items", [1, 5])
def test_vouching_for_one_rater_takes_no_weight_from_the_rest(items):
    rng = np.random.default_rng(0)
    rows = [(f"r{who}", str(who % items), 1 + rng.binomial(4, 0.7)) for who in range(600)]
    result = fused([*rows, ("friend", "0", 2)], scale=STARS, vouched=["friend"])
    mean = np.mean([stars for _, item, stars in rows if item == "0"])
    assert outcome(result, "0")["score"] == pytest.approx(mean, abs=0.03)
    assert set(result.opinions["reason"]) == {""}
