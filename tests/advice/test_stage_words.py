import io

import pytest

from consuasor_advice import queries, services
from consuasor_advice.exchange.tables import import_experiences
from consuasor_advice.sets import yes_and_no
from tribe_trust.exceptions import InvalidInput

pytestmark = pytest.mark.django_db


def upload(rows, header="adviser,advisee,goal,plan,outcome"):
    return import_experiences(io.BytesIO("\n".join([header, *map(",".join, rows)]).encode()), "d")


@pytest.mark.parametrize(
    ("yes", "no"), [("yes", "no"), ("TRUE", "False"), ("Y", "n"), ("1", "0"), ("ja", "nein")]
)
def test_yes_is_as_advised_and_no_is_nothing(yes, no):
    rows = [["a", "b", "fit", "17", yes, "", yes], ["a", "c", "fit", "1", no, "", "NULL"]]
    upload(rows, "adviser,advisee,goal,plan,committed,executed,outcome")
    services.catch_up()
    assert next(queries.experience_rows("d"))[4::2][:2] == ("17", "fit")
    assert list(vars(queries.funnel("d")).values())[:5] == [2, 1, 1, 1, 0]


@pytest.mark.parametrize(
    ("stages", "advised"),
    [({"no"}, {"no", "maybe"}), ({"1"}, {"5"}), ({"1", "0", "7"}, {"5"}), ({"y"}, {"x"})],
)
def test_a_term_that_looks_like_yes_or_no_stays_a_term(stages, advised):
    assert yes_and_no(stages, advised, lambda term: False) == {}


def test_a_stage_that_may_mean_missing_is_asked_about():
    with pytest.raises(InvalidInput, match="may mean that there is no outcome"):
        upload([["a", "b", "fit", "run", "NA"]])


@pytest.mark.parametrize(("yes", "no"), [("y", "n"), ("1", "0"), ("✓", "✗"), ("Done", "nothing")])
def test_yes_and_no_may_stand_beside_other_plans(yes, no):
    assert yes_and_no({yes, no, "swim"}, {"run"}, lambda term: False) == {yes: True, no: False}


def test_a_stage_that_may_be_unknown_is_asked_about():
    with pytest.raises(InvalidInput, match="--missing='Pending'"):
        upload([["a", "b", "fit", "run", "Pending"]])


@pytest.mark.parametrize(
    ("stages", "advised", "expected"),
    [({"X", "-"}, "run", {"X": True}), ({"✓", "x"}, "run", {"✓": True, "x": False}), ({"x", "y"}, "a", {})],
)
def test_an_x_is_a_tick_or_a_cross_unless_plans_are_letters(stages, advised, expected):
    assert yes_and_no(stages, {advised}, lambda term: False) == expected
