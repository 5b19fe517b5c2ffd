import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.sparse import csr_array, hstack
from scipy.special import expit

from consuasor_advice import limits
from consuasor_advice.core import Adaptive, score
from consuasor_advice.core.adaptive import Model
from consuasor_advice.core.adaptive.regression import Columns, Components, Observations, regress
from consuasor_advice.core.experiences import read_experiences, read_offers
from tests.advice.core.histories import done, random_domain, table


def crossed(rng, rows, sizes, variances):
    blocks = [
        csr_array((np.ones(rows), (np.arange(rows), rng.integers(n, size=rows))), (rows, n)) for n in sizes
    ]
    design, group = csr_array(hstack(blocks)), np.repeat(range(len(sizes)), sizes)
    result = rng.random(rows) < expit(design @ rng.normal(0, np.sqrt(variances)[group]))
    return design, group, result * 1.0


def described(group, centre):
    return Columns(np.arange(len(group), dtype=np.uint64), group, centre)


@pytest.mark.parametrize("columns", [25, 200], ids=["common columns", "many that one row or none has"])
def test_the_effects_are_the_optimum_that_scipy_finds(columns):
    rng, variances = np.random.default_rng(0), np.array([1, 0.3])
    design, group, result = crossed(rng, 300, (10, columns), variances)
    weight, offset, centre = rng.random(300), rng.normal(size=300), rng.normal(size=len(group))

    def loss(effects):
        odds = offset + design @ effects
        return (
            weight @ (np.logaddexp(0, odds) - result * odds)
            + ((effects - centre) ** 2 / variances[group]).sum() / 2
        )

    seen = Observations(design, offset, result, weight)
    found = regress(seen, described(group, centre), Components(variances, 1), np.zeros(2, bool), 1e-6)
    assert found.mean == pytest.approx(minimize(loss, centre).x, abs=1e-4)


@pytest.mark.parametrize(("weight", "error"), [(1, 0.1), (0.3, 0.25)])
def test_the_true_variances_are_found_whatever_the_rows_weigh(weight, error):
    """Light rows leave effects shrunk too far, where the curve is steeper, so variances come out low."""

    def variances(seed):
        design, group, result = crossed(np.random.default_rng(seed), 20_000, (400, 400, 400), true)
        seen = Observations(design, np.zeros(20_000), result, np.full(20_000, weight))
        start = Components(np.full(3, 0.2), 1)
        return regress(seen, described(group, np.zeros(1200)), start, np.ones(3, bool)).components.variances

    true = np.array([1, 0.3, 0])
    assert np.mean([variances(seed) for seed in range(12)], 0) == pytest.approx(true, rel=error, abs=0.04)


def test_one_more_experience_hardly_moves_the_variances():
    rng = np.random.default_rng(0)
    rows = [
        done(f"p{plan}", "fit" if rng.random() < plan / 100 else "-", advisee=f"u{rng.integers(600)}")
        for plan in rng.integers(50, size=3001)
    ]
    before, after = (Adaptive().fit(table(each)).variances["causality"] for each in (rows[:-1], rows))
    assert after == pytest.approx(before, rel=0.05)


def test_a_stored_model_scores_as_the_library_does():
    rows, asked, vocabularies = random_domain(0, 150)
    known = table(rows) | {"prior": list(range(150))}
    asked["prior"] = list(range(0, 140, 20))
    adaptive, past = Adaptive(**vocabularies), read_experiences(known)
    model = Model.from_bytes(adaptive.learn(past, past.latest).to_bytes())
    personal, _ = adaptive.personal(model, past, past.latest)
    stored = model.score(read_offers(asked), personal, adaptive.actions, adaptive.goals)
    assert stored["priority"] == pytest.approx(score(known, asked, **vocabularies)["priority"], abs=1e-5)


def test_a_long_history_is_cut_to_the_limits_and_its_parameters_come_from_its_end(monkeypatch):
    rows = [done(f"p{n % 7}", "fit" if n % 3 else "-", advisee=f"u{n % 11}") for n in range(200)]
    monkeypatch.setattr(limits, "SHARED_TRAITS", 300)
    monkeypatch.setattr(limits, "PARAMETER_EXPERIENCES", 50)
    model = Adaptive().learn(read_experiences(table(rows)), 0)
    assert (model.scale.experiences, model.parameters) == (150, Adaptive().fit(table(rows[-50:])))
