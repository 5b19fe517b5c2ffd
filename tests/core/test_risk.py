"""Risk is learned from decisions and from the site's evidence, and acts only once it has proved itself."""

from datetime import date, timedelta
from functools import cache

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import mannwhitneyu

from tests.core.forum import Forum
from tests.core.sites import DAY, KINDS, TODAY, rush, site_of
from tests.core.votes import fused, outcome, row_of
from tribe_trust.core import Adaptive
from tribe_trust.core.arrays.regression import logistic
from tribe_trust.core.risk import model, wording
from tribe_trust.exceptions import InvalidInput

STARS = (1, 5)


@cache
def shop():
    """Paid reviewers, whose keys start with f, give five stars to a few of 30 clients each, among others."""
    rng, rows = np.random.default_rng(0), []
    quality = rng.uniform(0.45, 0.85, 300)
    for who in range(400):
        for item in rng.choice(300, rng.integers(4, 14), replace=False):
            rows.append((f"g{who}", str(item), 1 + rng.binomial(4, quality[item])))
    for who in range(100):
        rows += [(f"f{who}", str(item), 5) for item in rng.choice(30, 4, replace=False)]
        rows += [(f"f{who}", str(item), rng.integers(4, 6)) for item in rng.choice(range(30, 300), 2, False)]
    return rows


def decisions(count, seed=0):
    keys = np.random.default_rng(seed).choice(sorted({row[0] for row in shop()}), count, replace=False)
    return {"fake": [key for key in keys if key[0] == "f"], "cleared": [key for key in keys if key[0] == "g"]}


def undecided(result):
    """Whether each is fake, and its risk."""
    risk = result.sources["risk"]
    rows = (risk > 0) & (risk < 1)
    return np.char.startswith(result.sources["source"][rows].astype(str), "f"), risk[rows]


def misordered(fake, risk):
    return 1 - mannwhitneyu(risk[fake], risk[~fake]).statistic / fake.sum() / (~fake).sum()


def test_before_any_decision_it_orders_the_accounts_and_takes_no_weight():
    result = fused(shop(), scale=STARS)
    assert misordered(*undecided(result)) < 0.15
    assert (result.risk.influence, result.risk.misordered) == (0, None)
    assert "risk" not in result.opinions["reason"]


@pytest.mark.parametrize("seed", range(3))
def test_decisions_teach_a_calibrated_risk_that_takes_the_fakes_weight(seed):
    result = fused(shop(), scale=STARS, **decisions(80, seed))
    fake, risk = undecided(result)
    assert misordered(fake, risk) < 0.02
    assert risk.mean() == pytest.approx(fake.mean(), abs=0.05)
    assert result.risk.misordered == pytest.approx(misordered(fake, risk), abs=0.03)
    paid = np.char.startswith(result.opinions["source"].astype(str), "f")
    assert result.opinions["weight"][paid].mean() < 0.15 < 0.9 < result.opinions["weight"][~paid].mean()


def test_a_ban_for_conduct_teaches_nothing():
    banned = decisions(80)["fake"]
    with_bans = fused(shop(), scale=STARS, banned=banned).sources
    without_them = fused([row for row in shop() if row[0] not in banned], scale=STARS).sources
    assert with_bans["risk"][~np.isin(with_bans["source"], banned)] == pytest.approx(without_them["risk"])


@pytest.mark.parametrize("seed", range(3))
def test_random_marks_take_no_weight(seed):
    keys = np.random.default_rng(seed).permutation(sorted({row[0] for row in shop()}))
    assert fused(shop(), scale=STARS, fake=keys[:30], cleared=keys[30:100]).risk.influence == 0


def test_wrong_marks_do_not_spread_to_those_who_think_alike():
    forum = Forum(posts=200, turnout=0.3, camps=True)
    result = forum.fused(fake=[f"m{who}" for who in range(15)], cleared=[f"m{who}" for who in range(50, 90)])
    assert set(result.opinions["reason"]) == {"", "banned"}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "forms",
    [
        lambda fake, rng: float(rng.lognormal(0 if fake else 6, 1.5)),
        lambda fake, rng: not fake,
        lambda fake, rng: "No" if fake else "yes",
        lambda fake, rng: "throwaway" if fake else str(rng.choice(["work", "school", "home"])),
        lambda fake, rng: None if fake else int(rng.integers(100)),
        lambda fake, rng: date(2020, 1, 1) + timedelta(int(rng.integers(300)) + 900 * fake),
    ],
    ids=["skewed", "boolean", "words", "categories", "missing", "dates"],
)
def test_a_trait_works_as_it_comes_on_every_kind(kind, forms):
    site = site_of(kind)
    keys = [f"m{number}" for number in range(70)]
    traits = {"source": keys, "thing": [forms(number % 2 == 0, site.rng) for number in range(70)]}
    result = site.fused(traits=traits, fake=keys[:40:2], cleared=keys[1:40:2])
    risk = dict(zip(result.sources["source"], result.sources["risk"], strict=True))
    left = [number for number in range(40, 70) if keys[number] in risk]
    assert misordered(np.array(left) % 2 == 0, np.array([risk[keys[number]] for number in left])) < 0.03
    family, _, detail = result.risk.signs[np.argmax(result.risk.importance)]
    assert (family, detail.split(":")[0]) == ("profile", "thing")
    assert all(name in wording.SIGNS for _, name, _ in result.risk.signs)


def test_a_trait_of_opinions_tells_of_their_account():
    rng = np.random.default_rng(0)
    rows = [
        (f"{name}{who}", str(item), 4)
        for name in "fg"
        for who in range(60)
        for item in rng.choice(90, 3, False)
    ]
    traits = {"source": [row[0] for row in rows], "proposition": [row[1] for row in rows]}
    traits["bought"] = [rng.random() < (0.05 if row[0][0] == "f" else 0.9) for row in rows]
    marks = {"fake": [f"f{who}" for who in range(15)], "cleared": [f"g{who}" for who in range(15)]}
    assert misordered(*undecided(fused(rows, scale=STARS, traits=traits, **marks))) < 0.05


def test_what_another_topic_has_learned_raises_a_risk():
    elsewhere = {"source": ["g1", "g2", "g3"], "hits": [0] * 3, "misses": [0] * 3, "risk": [0.95, 0.05, 0.05]}
    before, after = (
        row_of(fused(shop(), scale=STARS, elsewhere=x).sources, source="g1") for x in (None, elsewhere)
    )
    assert after["risk"] > 5 * before["risk"]
    assert after["own_risk"] == pytest.approx(before["risk"])


def test_another_topic_s_risk_does_not_give_random_marks_away():
    marks = np.random.default_rng(0).permutation(sorted({row[0] for row in shop()}))[:80]
    marks = {"fake": marks[:40], "cleared": marks[40:]}
    first = fused(shop(), scale=STARS, **marks).sources
    elsewhere = {name: first[name] for name in ("source", "hits", "misses")} | {"risk": first["own_risk"]}
    assert fused(shop(), scale=STARS, elsewhere=elsewhere, **marks).risk.influence == 0


def test_verified_buyers_are_heard_on_their_first_day():
    site = site_of("rating")
    item = max(site.results(), key=site.results().get)
    buyers = rush(30, item, 1)
    traits = {"source": [row[0] for row in buyers], "proposition": [item] * 30, "verified": [True] * 30}
    doubted, heard = (
        site.fused(buyers, traits=traits, method=Adaptive(vouching_traits=names))
        for names in ([], ["verified"])
    )
    mean = np.mean([row[2] for row in site.rows + buyers if row[1] == item])
    assert outcome(doubted, item)["score"] == pytest.approx(site.results()[item], abs=0.1)
    assert outcome(heard, item)["score"] == pytest.approx(mean, abs=0.2)
    assert (heard.groups, set(heard.opinions["reason"])) == ([], {""})


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("size", [2, 4, 30])
def test_accounts_on_one_device_are_about_one_voice_where_they_agree(kind, size):
    site = site_of(kind)
    rows = [(f"m{who}", "target", site.answers[0], TODAY - 5 * who * DAY) for who in range(size)]
    identifiers = {"source": [row[0] for row in rows], "identifier": ["device:1"] * size}
    found = site.fused(rows, identifiers=identifiers).opinions
    there = found["proposition"] == "target"
    # On a choice, the older ones have faded a little too.
    assert 0.8 < (found["trust"] / found["source_trust"])[there].sum() <= 1 + 1e-9
    assert set(found["reason"][there]) == {"linked"}


def test_an_author_s_other_account_is_the_author():
    site = site_of("vote")
    site.authors["target"] = "m0"
    identifiers = {"source": ["m0", "m1"], "identifier": ["card:7"] * 2}
    assert site.results([("m1", "target", "yes", TODAY)], identifiers=identifiers)["target"] == 0


@pytest.mark.parametrize("kind", KINDS)
def test_a_campus_costs_nobody_anything(kind):
    site = site_of(kind)
    identifiers = {"source": [f"m{who}" for who in range(30)], "identifier": ["address:1"] * 30}
    assert site.results(identifiers=identifiers) == pytest.approx(site.results(), abs=1e-9)


def test_sharing_an_identifier_with_a_known_fake_puts_an_account_first_in_the_queue():
    identifiers = {"source": ["f0", "g7"], "identifier": ["card:1"] * 2}
    found = fused(shop(), scale=STARS, fake=["f0"], identifiers=identifiers).sources
    assert found["source"][found["worth_checking"].argmax()] == "g7"


def test_a_held_out_prediction_is_that_of_a_fit_without_the_case():
    rng = np.random.default_rng(0)
    features = np.vstack([np.ones(40), rng.normal(size=(3, 40))])
    fake, prior = rng.random(40) < expit(2 * features[1]), (np.zeros(4), np.ones(4))
    exact = [
        logistic(features, fake, np.arange(40) != case, *prior).slopes @ features[:, case]
        for case in range(40)
    ]
    quick = model._held_out(logistic(features, fake, np.ones(40), *prior), features, fake)
    assert quick == pytest.approx(exact, abs=0.03)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"fake": ["a"], "cleared": ["a"]}, "both fake and cleared"),
        ({"fake": "a"}, "collection"),
        ({"traits": {"age": [1]}}, "no column 'source'"),
        ({"traits": {"source": ["a"], "age": [1, 2]}}, "2 rows"),
        ({"traits": {"source": ["a"], "age": [float("inf")]}}, "age"),
        ({"traits": {"source": ["a"], **{str(n): [1] for n in range(101)}}}, "limit is 100"),
        (
            {"traits": {"source": ["a"], "v": ["gold"]}, "method": Adaptive(vouching_traits=["v"])},
            "yes or no",
        ),
        ({"identifiers": {"source": ["a"]}}, "no column 'identifier'"),
    ],
)
def test_bad_evidence_is_refused_with_its_cause(given, words):
    with pytest.raises(InvalidInput, match=words):
        fused([("a", "p", "yes")], **given)
