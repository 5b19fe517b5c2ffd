import json
import random

import pytest
from django.db import transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from consuasor_advice import queries, services
from consuasor_advice.exchange.facts import export_facts, import_facts
from consuasor_advice.exchange.tables import import_experiences
from consuasor_advice.models import Advisee, Adviser, Experience, Import
from tribe_trust import services as trust
from tribe_trust.common.db.bulk import as_columns
from tribe_trust.common.imports.ledger import Undone
from tribe_trust.exceptions import InvalidRows, LooksLikeEarlier

pytestmark = pytest.mark.django_db
COLUMNS = ("adviser", "advisee", "goal", "plan", "outcome")


def ward(seed=0, count=100, extra=None):
    """Many rows are equal, as when a hospital gives its patients the same advice."""
    rng = random.Random(seed)
    rows = [
        ["dr", rng.choice("hk"), "well", rng.choice(["pill", "rest"]), rng.choice(["well", "-"])]
        for _ in range(count)
    ]
    more = {"id": lambda row: f"e{seed}-{row}", "time": lambda row: 1_700_000_000 + 1000 * seed + row}
    return [[*cells, more[extra](row)] if extra else cells for row, cells in enumerate(rows)]


@pytest.fixture(scope="session")
def load(checked, csv_file):
    def run(rows, extra=None, name="file.csv", **how):
        header = ",".join([*COLUMNS, *filter(None, [extra])])
        return checked(import_experiences, csv_file(header, rows, name), "d", **how)

    return run


@pytest.fixture
def restore(csv_file):
    """Exports all facts, and restores them into an empty site."""

    def run():
        backup = "".join(export_facts())
        services.delete_domain("d")
        import_facts(csv_file(backup, []))
        return backup

    return run


def stored(domain="d"):
    return sorted([*row[:4], row[6] or ""] for row in queries.experience_rows(domain))


def told(rows):
    return sorted(row[:5] for row in rows)


def latest():
    return Import.objects.filter(what="experiences").latest("pk").pk


def with_cells(rows, column, value, places):
    return [
        [*row[:column], value, *row[column + 1 :]] if at in places else row for at, row in enumerate(rows)
    ]


VERSIONS = {
    "sorted": sorted,
    "adviser renamed": lambda rows: with_cells(rows, 0, "Dr Who", range(100)),
    "advisees renamed": lambda rows: [[row[0], f"user:{row[1]}", *row[2:]] for row in rows],
    "plan renamed": lambda rows: [[*row[:3], row[3].title(), *row[4:]] for row in rows],
    "six corrections": lambda rows: with_cells(rows, 3, "walk", range(5, 100, 16)),
    "cell emptied": lambda rows: with_cells(rows, 4, "", [10]),
}


@pytest.mark.parametrize("restored", [False, True])
@pytest.mark.parametrize("extra", [None, "time", "id"])
@pytest.mark.parametrize("change", VERSIONS)
def test_100_experiences_stay_100(load, restore, change, extra, restored):
    load(rows := ward(extra=extra), extra)
    if restored:
        restore()
    first, version = latest(), VERSIONS[change](rows)
    try:
        with transaction.atomic():
            load(version, extra)
            # Where nothing is asked, the file must have had its way.
            assert stored() == told(version)
            transaction.set_rollback(True)
    except LooksLikeEarlier as question:
        first = question.number
    except InvalidRows:
        assert (change, extra) == ("advisees renamed", "id")
    assert stored() == told(rows)
    load(version, extra, replaces=first)
    assert stored() == told(version)
    assert set(Adviser.objects.values_list("key", flat=True)) == {row[0] for row in version}


@pytest.mark.parametrize("restored", [False, True])
def test_the_same_file_under_another_name_changes_nothing(load, restore, restored):
    load(ward())
    if restored:
        restore()
    assert (load(ward(), name="copy.csv").number, stored()) == (latest(), told(ward()))


def test_a_file_is_imported_again_once_its_rows_have_been_deleted(load):
    load(ward())
    services.delete_experiences(Experience.objects.all())
    assert load(ward()).new == 100


def test_an_added_file_counts_beside_its_lookalike(load):
    load(ward())
    assert (load(ward(), add=True).new, stored()) == (100, told(ward() + ward()))


@pytest.mark.parametrize("extra", ["time", "id"])
def test_other_rows_about_the_same_people_need_no_choice_if_they_have_times_or_ids(load, extra):
    load(ward(0, extra=extra), extra)
    assert load(ward(1, extra=extra), extra).new == 100


def test_a_first_row_that_another_file_began_with_is_not_lost(load):
    first, second = (
        [["dr", "h", "well", "pill", "-"], *(["dr", name + day, "well", "pill", "-"] for name in "abcd")]
        for day in "12"
    )
    load(first)
    assert load(second).new == 5


def test_ids_that_a_file_has_gained_are_asked_about(load):
    load(ward())
    with pytest.raises(LooksLikeEarlier):
        load(ward(extra="id"), "id")


@pytest.mark.parametrize("extra", [None, "time"])
def test_rows_from_before_imports_were_recorded_are_never_doubled_unasked(load, extra):
    rows = ward(extra=extra)
    services.record_experiences("d", as_columns([*COLUMNS, *filter(None, [extra])], rows))
    for version in (with_cells(rows, 3, "walk", [90]), with_cells(sorted(rows), 3, "walk", [0])):
        with pytest.raises(LooksLikeEarlier, match="no recorded import"):
            load(version, extra)
    done = load(rows + ward(1, 20, extra), extra)
    assert (done.new, done.changed) == (20, 0)
    assert (services.undo_import(done.number), stored()) == (Undone(removed=20, kept=100), told(rows))


@pytest.mark.parametrize("replacing", [False, True])
def test_a_corrected_adviser_leaves_the_leaderboard_and_a_corrected_plan_is_accepted(load, replacing):
    first = load([["typo", "h", "well", "pil", "well", 1], ["dr", "k", "well", "rest", "-", 2]], "id")
    rows = [["dr", "h", "well", "pill", "well", 1], ["dr", "k", "well", "rest", "-", 2]]
    second = load(rows, "id", replaces=first.number if replacing else None)
    services.catch_up()
    assert (second.changed, stored()) == (1, told(rows))
    assert [(each.adviser, each.funnel.advised) for each in queries.leaderboard("d")] == [("dr", 2)]
    services.undo_import(second.number)
    services.catch_up()
    assert {each.adviser for each in queries.leaderboard("d")} == (set() if replacing else {"dr", "typo"})


def test_an_id_cannot_move_to_another_person_unless_its_import_is_replaced(load):
    load([["dr", "h", "well", "pill", "", 1]], "id")
    with pytest.raises(InvalidRows, match="line 2, id: belongs to advice with another advisee"):
        load([["dr", "k", "well", "pill", "", 1]], "id")
    with pytest.raises(InvalidRows, match="line 3, id: belongs to advice with another plan"):
        load([["dr", "k", "well", "pill", "", 2], ["dr", "k", "well", "rest", "", 2]], "id")


def test_an_undo_removes_what_only_the_import_had_a_use_for(load, checked):
    services.register("d", plans=["pill"])
    services.set_promise("d", "bot", "fit", {"fit": 1})
    before = "".join(export_facts())
    assert checked(services.undo_import, load(ward()).number) == Undone(removed=100)
    services.catch_up()
    assert ("".join(export_facts()), Advisee.objects.count(), queries.funnel("d").advised) == (before, 0, 0)


@pytest.mark.parametrize("outcome", [True, False])
def test_a_report_keeps_its_experience_through_a_replacement_and_an_undo(load, outcome):
    first = load(rows := ward())
    experience = Experience.objects.filter(outcome__key="well").first()
    token = services.token_for(experience)
    services.record_stages(token, outcome=outcome)
    second = load(sorted(rows), replaces=first.number)
    assert (second.new, second.changed, Experience.objects.count()) == (0, 0, 100)
    assert services.undo_import(second.number) == Undone(removed=99, kept=1)
    assert stored() == [
        ["dr", experience.advisee.key, "well", experience.plan.key, "well" if outcome else "-"]
    ]
    assert services.record_stages(token, committed=True).changed == 1


ROW = st.tuples(
    st.sampled_from(["dr", "bot"]), st.sampled_from(["pill", "rest"]), st.sampled_from(["", "-", "well"])
)
FILES = st.dictionaries(st.sampled_from("123"), ROW, min_size=1)


@settings(max_examples=30)
@given(st.lists(FILES, min_size=2, max_size=4), st.randoms(), st.booleans())
def test_imports_are_undone_in_any_order_also_after_a_restore(load, csv_file, files, rng, restored):
    def expected(remaining):
        found = {}
        for file in remaining:
            for key, (adviser, plan, outcome) in file.items():
                found[key] = [adviser, "h", "well", plan, outcome or found.get(key, [""])[-1]]
        return sorted(found.values())

    with transaction.atomic():
        for file in files:
            load(
                [[who, "h", "well", plan, end, key] for key, (who, plan, end) in file.items()], "id", add=True
            )
        if restored:
            backup = "".join(export_facts())
            services.delete_domain("d")
            import_facts(csv_file(backup, []))
        numbers = Import.objects.filter(what="experiences").order_by("pk").values_list("pk", flat=True)
        remaining = dict(zip(numbers, files, strict=True))
        for number in rng.sample(list(remaining), len(remaining)):
            assert stored() == expected(remaining.values())
            services.undo_import(number)
            del remaining[number]
        assert (stored(), Adviser.objects.count()) == ([], 0)
        transaction.set_rollback(True)


@pytest.mark.parametrize("extra", [None, "time", "id"])
def test_an_older_backup_neither_doubles_nor_reverts_a_replacement(load, csv_file, extra):
    first = load(rows := ward(extra=extra), extra)
    backup = "".join(export_facts())
    load(version := VERSIONS["six corrections"](rows), extra, replaces=first.number)
    import_facts(csv_file(backup, []))
    assert stored() == told(version)


def test_a_backup_brings_back_an_import_that_was_undone(load, csv_file):
    done = load(ward())
    backup = "".join(export_facts())
    services.undo_import(done.number)
    import_facts(csv_file(backup, []))
    assert services.undo_import(latest()) == Undone(removed=100)


@pytest.mark.parametrize("extra", [None, "id"])
def test_a_replacement_brings_no_erased_person_back(load, extra):
    first = load(rows := ward(extra=extra), extra)
    for key in ("h", "dr"):
        trust.erase_person(key)
    load(rows, extra, replaces=first.number)
    assert {row[1] for row in stored()} == {"k"}
    assert len(stored()) == sum(row[1] == "k" for row in rows)
    assert [each.key.split(":")[0] for each in (*Adviser.objects.all(), *Advisee.objects.all())] == [
        "erased",
        "k",
    ]


def test_another_file_brings_no_erased_person_back_in_its_earlier_rows(load):
    load(rows := ward(extra="time"), "time")
    for key in ("h", "dr"):
        trust.erase_person(key)
    load(older := ward(seed=1, extra="time"), "time", name="older.csv", add=True)
    assert len(stored()) == sum(row[1] == "k" for row in rows + older)
    assert {(row[0].split(":")[0], row[1]) for row in stored()} == {("erased", "k")}


def test_what_is_kept_for_undoing_is_in_a_persons_data_and_goes_with_them(load):
    load([["old", "h", "well", "pill", "-", 1]], "id")
    second = load([["dr", "h", "well", "rest", "well", 1]], "id", by="clerk")
    [received], [given] = (trust.export_person(key)["advice_kept_for_undoing"] for key in ("h", "old"))
    assert (received["plan"], received["outcome"], given["plan"], "outcome" in given) == (
        "pill",
        "-",
        "pill",
        False,
    )
    assert trust.export_person("clerk")["advice_imports"][0]["import"] == second.number
    for key in ("old", "clerk"):
        trust.erase_person(key)
    assert not {'"old"', '"clerk"'} & set("".join(export_facts()).replace(":", ",").split(","))
    services.undo_import(second.number)
    assert stored()[0][0].startswith("erased:")
    trust.erase_person("h")
    assert '"pill"' not in json.dumps(trust.export_person("h"))


def test_the_advice_of_a_deleted_adviser_is_not_put_back(load):
    load([["old", "h", "well", "pill", "-", 1]], "id")
    second = load([["dr", "h", "well", "pill", "-", 1]], "id")
    services.delete_advisers(Adviser.objects.filter(key="old"))
    services.undo_import(second.number)
    assert not Experience.objects.exists()
