import numpy as np
import pytest
from scipy.special import expit

from consuasor_advice.core import score
from tests.advice.core.histories import done, offers, ontology, table
from tribe_trust.exceptions import InvalidInput

ASKED = offers(*(("coach", "new", "fit", plan) for plan in "xyz"))


def history(appeal, seed=0):
    rng = np.random.default_rng(seed)
    worked = rng.random(len(appeal)) < expit(appeal)
    return table(done(f"p{n}", "fit" if hit else "-", advisee=f"u{n % 90}") for n, hit in enumerate(worked))


def test_with_no_history_the_prior_gives_the_order_and_leaves_trust_alone():
    result = score({}, ASKED | {"prior": [3, -1e9, 3.5]})
    assert (result["rank"].tolist(), len(set(result["trust"]))) == ([2, 3, 1], 1)


@pytest.mark.parametrize("scale", [lambda x: x, lambda x: 1e6 * x - 3, lambda x: np.exp(3 * x)])
def test_a_good_prior_is_relied_on_whatever_its_scale(scale):
    appeal, asked = np.random.default_rng(1).normal(0, 1.5, 2000), np.array([-1.5, 0, 1.5])
    result = score(history(appeal) | {"prior": scale(appeal)}, ASKED | {"prior": scale(asked)})
    assert result["trust"] == pytest.approx(expit(asked), abs=0.06)


@pytest.mark.parametrize(("sign", "order"), [(1, [1, 2, 3]), (-1, [3, 2, 1])])
def test_the_order_of_the_list_is_relied_on_as_far_as_it_has_been_right(sign, order):
    place = np.arange(900) % 3 + 1
    assert score(history(sign * (2.0 - place)) | {"place": place}, ASKED)["rank"].tolist() == order


def test_other_peoples_priors_for_a_plan_correct_one_noisy_prior():
    rng = np.random.default_rng(3)
    appeal, plan = rng.normal(0, 1.5, 1500), rng.integers(1500, size=6000)
    past = history(appeal[plan]) | {"prior": appeal[plan] + rng.normal(0, 1.5, 6000)}
    past |= {stage: [f"p{n}" for n in plan] for stage in ("plan", "committed", "executed")}
    # Both were offered four times and worked twice. Only what the site thought of them differs.
    rows = [done(name, "fit" if n % 2 else "-", advisee=f"v{n}") for name in "xy" for n in range(4)]
    more = table(rows) | {"prior": [-3] * 4 + [3] * 4}
    low, high, _ = score({name: [*past[name], *more[name]] for name in more}, ASKED | {"prior": [0] * 3})[
        "trust"
    ]
    assert high > low


def test_being_shown_on_top_is_not_taken_for_merit():
    rng = np.random.default_rng(4)
    plan = rng.choice(["x", "y"], 4000)
    position = np.where((plan == "x") == (rng.random(4000) < 0.8), 1, 3)
    past = history(np.where(position == 1, 1, -1)) | {"position": position}
    x, y, _ = score(past | dict.fromkeys(("plan", "committed", "executed"), plan), ASKED)["trust"]
    # As they were shown, x worked 64% of the time and y 36%.
    assert (x, y) == pytest.approx((0.5, 0.5), abs=0.05)


def test_a_useless_prior_is_ignored():
    past = history(np.zeros(3000)) | {"prior": np.random.default_rng(2).random(3000)}
    assert score(past, ASKED | {"prior": [0.1, 0.5, 0.9]})["trust"] == pytest.approx([0.5] * 3, abs=0.05)


def test_an_unknown_column_of_offers_is_refused():
    with pytest.raises(InvalidInput, match="unknown column 'score'"):
        score({}, ASKED | {"score": [1, 2, 3]})


def test_what_works_for_a_person_is_learned_for_each_attribute_of_an_item():
    items = {f"{colour}{kind}{n}": (colour, kind) for colour in "rg" for kind in "ab" for n in range(12)}
    actions = ontology(
        *"rgab", *(f"{item}<{parent}" for item, parents in items.items() for parent in parents)
    )
    rows = [
        done(item, "fit" if likes in parents else "-", advisee=f"{likes}{person}")
        for item, parents in items.items()
        if not item.endswith("11")
        for likes in "rgab"
        for person in range(3)
    ]
    asked = offers(*(("coach", who, "fit", item) for who in ("r0", "b0") for item in ("ra11", "gb11")))
    assert (score(table(rows), asked, actions=actions)["causality"] > 0.5).tolist() == [
        True,
        False,
        False,
        True,
    ]


def test_the_library_takes_labels_and_yes_or_no():
    actions = ontology("1", "2<1") | {"label": ["Sport", "Running"]}
    by_key = table([done("2", "fit"), ("coach", "ann", "fit", "2", "-", "", "")])
    spoken = by_key | {"plan": ["running", "2"], "committed": [True, False], "outcome": ["Yes", ""]}
    first, second = (
        score(past, offers(("coach", "ann", "fit", "Running")), actions=actions) for past in (by_key, spoken)
    )
    assert first["trust"] == second["trust"]
