import numpy as np
import pytest

from consuasor_advice import limits
from consuasor_advice.core import published, score
from consuasor_advice.sets import canonical
from tests.advice.core import literal
from tests.advice.core.histories import done, offers, random_domain, table
from tribe_trust.exceptions import InvalidInput


def consuasor(rows, asked, **options):
    return score(table(rows), asked, method="consuasor", **options)


@pytest.mark.parametrize("seed", range(2))
def test_equals_the_literal_paper(seed):
    rows, asked, vocabularies = random_domain(seed, 9, plans=3, gaps=False)
    rows = [(row[0], "ann" if row[1] == "cy" else row[1], *map(canonical, row[2:7]), row[7]) for row in rows]
    asked = [("r1", "ann", *rows[0][2:4]), ("r1", "bob", "g2|g7", "a13|a5")]
    plans = sorted({"-", asked[1][3], *(plan for row in rows for plan in row[3:6])})
    outcomes = sorted({"-", asked[1][2], *(row[at] for row in rows for at in (2, 6))})
    result = consuasor(rows, offers(*asked), **vocabularies, explain=True)
    terms = map(literal.Terms, vocabularies.values())
    trust, expected = literal.trust(
        sorted(rows, key=lambda row: row[7]), asked[seed], *terms, plans, outcomes
    )
    assert result["trust"][seed] == pytest.approx(trust, abs=1e-6)
    assert result["outcomes"][seed] == pytest.approx(expected, abs=1e-6)


def test_ignorance_is_uniform():
    result = consuasor([], offers(("coach", "ann", "fit", "run"), ("coach", "ann", "fit", "swim")))
    assert result["compliance"] == pytest.approx([1 / 3] * 2)
    assert result["trust"] == pytest.approx([1 / 2] * 2)
    assert result["rank"].tolist() == [1, 2]


def test_one_experience_moves_each_factor_by_equation_3():
    result = consuasor([done("run", "fit")], offers(("coach", "ann", "fit", "run")), explain=True)
    for factor in ("compliance", "honour", "causality"):
        assert result[factor][0] == pytest.approx(0.5 + 0.5 * 0.03)
        assert {"row": 0, "factor": factor, "weight": pytest.approx(0.03)} in result["evidence"][0]


def test_later_experiences_weigh_more_by_time_and_not_by_row():
    good, bad, asked = done("run", "fit"), done("run", "-"), offers(("coach", "ann", "fit", "run"))
    assert consuasor([bad, good], asked)["causality"] > 0.5 > consuasor([good, bad], asked)["causality"]
    assert consuasor([(*good, 2.0), (*bad, 1.0)], asked)["causality"] > 0.5


def test_blocks_and_shortcuts_change_nothing(monkeypatch):
    rows, asked, vocabularies = random_domain(4, 120)
    whole = consuasor(rows, asked, **vocabularies)
    for name, value in {
        "PLANS_PER_BLOCK": 5,
        "OFFERS_PER_BLOCK": 3,
        "ROWS_PER_BLOCK": 16,
        "FEW_PLANS": 0,
    }.items():
        monkeypatch.setattr(published, name, value)
    for name, column in consuasor(rows, asked, **vocabularies).items():
        np.testing.assert_allclose(column, whole[name], atol=1e-9)


def test_too_many_plans_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "PUBLISHED_SETS", 2)
    with pytest.raises(InvalidInput, match="use 'adaptive'"):
        consuasor([done("run", "fit")], offers(("coach", "ann", "fit", "swim")))
