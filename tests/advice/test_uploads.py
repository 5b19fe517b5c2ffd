import gc
import io
import random

import pytest
from django.db import connection

from consuasor_advice import queries, services
from consuasor_advice.exchange.tables import import_experiences
from consuasor_advice.sets import yes_and_no
from tribe_trust.exceptions import InvalidInput

pytestmark = pytest.mark.django_db


def upload(rows, header="adviser,advisee,goal,plan,outcome"):
    return import_experiences(io.BytesIO("\n".join([header, *map(",".join, rows)]).encode()), "d")


def ward(seed, count=100):
    rng = random.Random(seed)
    return [
        ["dr", rng.choice("hk"), "well", rng.choice(["pill", "rest"]), rng.choice(["well", "-"])]
        for _ in range(count)
    ]


def stored():
    return sorted([*row[:4], row[6]] for row in queries.experience_rows("d"))


@pytest.mark.parametrize("row", [0, 1, 50, 99])
@pytest.mark.parametrize("column", [1, 3, 4])
def test_a_file_with_one_cell_corrected_replaces_that_row(row, column):
    upload(rows := ward(0))
    rows[row][column] = "other"
    done = upload(rows)
    assert (done.new, done.changed, stored()) == (0, 1, sorted(rows))
    assert (upload(rows).changed, stored()) == (0, sorted(rows))


def test_a_copy_may_also_gain_rows_and_fill_in_stages():
    rows = ward(0)
    upload([[*row[:4], ""] for row in rows])
    upload(rows)
    rows[30:30] = [["dr", "new", "well", "pill", "-"]]
    upload(rows := rows + ward(1, 60))
    rows[120][4] = "other"
    upload(rows)
    assert stored() == sorted(rows)


def test_finding_the_earlier_file_leaves_no_cursor_to_the_garbage_collector():
    if connection.vendor != "postgresql":
        pytest.skip("only PostgreSQL has cursors on the server")
    upload([[*row[:4], ""] for row in ward(0)])
    gc.disable()
    try:
        upload(ward(0))
        with connection.cursor() as cursor:
            cursor.execute("SELECT statement FROM pg_cursors")
            assert cursor.fetchall() == []
    finally:
        gc.enable()


def test_another_file_about_the_same_people_and_plans_is_no_copy():
    first, second = ward(0), ward(1)
    second[0][3] = "other"
    upload(first)
    assert (upload(second).new, stored()) == (100, sorted(first + second))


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
