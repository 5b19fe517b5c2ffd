"""Exports of other programs: what is read unasked, what is asked about, and what each answer gives."""

import bz2
import io
import json
import re
import shlex
import zipfile
import zoneinfo
from collections import Counter, defaultdict
from datetime import UTC, datetime

import pytest
from django.core.management import CommandError
from hypothesis import given, settings
from hypothesis import strategies as st

from consuasor_advice import queries as advice
from tribe_trust.common.files.dates import ZONES
from tribe_trust.common.files.layout import CellType, Layout
from tribe_trust.common.files.options import ReadOptions
from tribe_trust.common.files.reader import read_batches
from tribe_trust.core.kinds import kind_of
from tribe_trust.exceptions import InvalidInput
from tribe_trust.exchange.statements import layout_of
from tribe_trust.models import Opinion, Topic

HEAD = "source,proposition,answer\n"
VOTES, STARS = "--kind vote", "--scale 1 5"


@pytest.fixture
def load(run):
    return lambda text, options="": run("trust_import", "--topic", "t", *shlex.split(options), file=text)


@pytest.fixture
def advise(run):
    def experiences(text, options=""):
        fixed = ["--domain", "d", "--fill", "adviser=site", "--fill", "goal=sale"]
        return run("advice_import", *fixed, *shlex.split(options), file=text)

    return experiences


def stored():
    rows = Opinion.objects.values_list("source__key", "proposition__key", "answer", "rating")
    return {(source, on): answer if rating is None else rating for source, on, answer, rating in rows}


def answers(*cells):
    return HEAD + "".join(f"u{row},x,{cell}\n" for row, cell in enumerate(cells))


def said():
    return [answer for _, answer in sorted(stored().items())]


def committed():
    return [row[4] for row in sorted(advice.experience_rows("d"), key=lambda row: row[1])]


def read(text, layout, size=1000, **options):
    batches = []
    notes = read_batches(io.BytesIO(text.encode()), layout, batches.append, ReadOptions(**options), size=size)
    return batches, notes


def test_a_check_shows_the_first_rows_and_the_counts(load):
    text = "who,post,vote,at\n" + "".join(
        f"u{n % 4},p{n // 4},{1 - 2 * (n < 3)},2024-05-0{n + 1}\n" for n in range(8)
    )
    columns = "--column source=who --column proposition=post --column answer=vote --column time=at"
    printed = load(text, f"{VOTES} {columns} --dry-run")
    assert "line  source (who)  proposition (post)  answer (vote)  time (at)" in printed
    assert re.search(r"\n  2 +u0 +p0 +no +2024-05-01 00:00:00 UTC\n", printed)
    assert "\n  7 " not in printed
    assert (
        "4 sources, 2 propositions and 2 answers. The answer is 'yes' in 5 rows and 'no' in 3 rows."
        in printed
    )
    assert not Topic.objects.exists()


def test_the_first_rows_send_nothing_to_the_terminal(load):
    assert "\x1b" not in load(HEAD + "\x1b[2Jann,x,yes\n", "--dry-run")


@pytest.mark.parametrize(
    "pair",
    [
        "1 -1",
        "+1 −1",
        "1.0 -1.0",
        "1.0E+00 -1e0",
        "Up DOWN",
        "like dislike",
        "thumbs_up thumbs-down",
        "👍 👎",
        "+ -",
        "1 0",
    ],
)
def test_votes_need_no_option(load, pair):
    load(answers(*pair.split()), VOTES)
    assert said() == ["yes", "no"]


def test_a_like_is_no_report_and_an_open_choice_keeps_its_words(load):
    with pytest.raises(CommandError, match="'like' is not one of"):
        load(answers("like"), "--kind flag")
    load(answers("up", "down"))
    assert said() == ["up", "down"]


def test_a_third_number_among_votes_is_asked_about(load):
    with pytest.raises(CommandError, match=r"-1 means no, so 0 may .* --value answer:0=neither"):
        load(answers(1, 0, -1), VOTES)
    with pytest.raises(CommandError, match="2 means yes, so 1 may"):
        load(answers(2, 3, 1), f"{VOTES} --value answer:2=yes --value answer:3=no")
    with pytest.raises(InvalidInput, match="so 0 may"):
        read(answers(0, 1, -1), layout_of(kind_of("vote"), verdicts=False), size=1)
    load(answers(1, 0, -1), f"{VOTES} --value answer:0=neither")
    assert said() == ["yes", "", "no"]


def test_values_are_given_meanings(load):
    text = answers("FOR", "against", "On the fence", "a=b: c")
    with pytest.raises(CommandError, match=r"(?s)line 2, answer: 'FOR' is not .* --value answer:FOR=yes"):
        load(text, VOTES)
    meanings = (
        "--value answer:for=yes --value answer:Against=no --value 'answer:a=b: c=no' --value answer:fro=no"
    )
    assert "No row has the answer 'fro'" in load(text, f"{VOTES} {meanings} --otherwise answer=neither")
    assert said() == ["yes", "no", "", "no"]


def test_ratings_are_given_meanings_and_an_empty_cell_is_no_other_value(load):
    options = "--value answer:FIVE=5 --value answer:0= --otherwise answer=3 --empty answer=skip"
    assert "Skipped 3 rows with no answer" in load(
        answers("FIVE", "0", "", "NULL", "ok"), f"{STARS} {options}"
    )
    assert said() == [5, 3]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--value up=yes", "COLUMN:TEXT=MEANING"),
        ("--value vote:up=yes", "'vote' is not a column"),
        ("--empty proposition=anonymous", "is not a choice.*proposition=skip$"),
        ("--zone Mars/Base", "is not a time zone"),
        ("--zone Europe", "is not a time zone"),
    ],
)
def test_a_mistyped_option_is_explained(load, options, message):
    with pytest.raises(CommandError, match=message):
        load(answers("yes"), options)


@pytest.mark.parametrize("empty", ["", " ", "\\N", "NULL", "null", "nan", '"="""""'])
def test_rows_without_a_key_are_refused_skipped_or_anonymous(load, empty):
    text = HEAD + f"ann,kettle,5\n{empty},kettle,1\nbob,{empty},Total\n{empty},kettle,2\n{empty},kettle,4\n"
    with pytest.raises(CommandError, match=r"(?s)line 3, source.*source=anonymous.*--empty proposition=skip"):
        load(text, STARS)
    printed = load(text, f"{STARS} --empty source=anonymous --empty proposition=skip")
    assert "Skipped 1 row with no proposition.\n" in printed
    assert "Took 3 rows with no source as anonymous.\n" in printed
    assert stored() == {("ann", "kettle"): 5, ("anonymous", "kettle"): 2}


def test_anonymous_rows_are_pooled_across_batches():
    text = HEAD + ",x,yes\n,x,yes\n,y,no\n,x,no\n"
    batches, _ = read(text, layout_of(kind_of("vote"), verdicts=False), size=2, empty={"source": "anonymous"})
    assert [(batch.table["proposition"], batch.table["answer"]) for batch in batches] == [
        (["x", "y"], ["yes", "no"])
    ]


@pytest.mark.parametrize("word", ["[deleted]", "Anonymous", "guest", "N/A", "None", "-", "undefined"])
def test_a_placeholder_does_not_merge_people(load, word):
    text = HEAD + f"ann,x,yes\n{word},x,no\n{word},y,no\n"
    with pytest.raises(CommandError, match=r"line 3, source: .* may mean that there is no source"):
        load(text)
    assert "Skipped 2 rows" in load(text, f"--missing={word} --empty source=skip --dry-run")
    load(text, f"--literal={word}")
    assert stored()[word, "y"] == "no"


@pytest.mark.parametrize("key", ["0", "-1", "NA"])
def test_a_key_that_may_be_every_guest_is_asked_about_once_its_rows_repeat(load, key):
    text = HEAD + f"7,x,5\n{key},x,1\n{key},y,1\n"
    assert "2 sources" in load(text, f"{STARS} --dry-run")
    with pytest.raises(CommandError, match=f"--value source:{key}= if it does"):
        load(text + f"{key},x,4\n", STARS)
    load(text + f"{key},x,4\n", f"{STARS} --value source:{key}= --empty source=anonymous")
    assert stored()["anonymous", "x"] == 2.5


@pytest.mark.parametrize("other", ["ZOË", " Zoë", "Zoë.", "Zoe\u0308", "Ｚoë"])
def test_keys_that_look_alike_stay_apart_and_are_pointed_out(load, other):
    printed = load(HEAD + f"Zoë,17.0,yes\nbob,17.0,no\n{other},17.0,no\n")
    assert "Lines 2 and 4 have sources that differ only in" in printed
    assert "the proposition '17.0' on line 2" in printed
    assert len(stored()) == 3


@pytest.mark.parametrize("word", ["NA", "A customer"])
def test_any_text_can_be_said_to_stand_for_nobody(load, word):
    load(HEAD + f"{word},x,yes\n{word},y,no\n", f"--missing '{word}' --empty source=anonymous")
    assert stored() == {("anonymous", "x"): "yes", ("anonymous", "y"): "no"}


def test_what_keeps_a_spreadsheet_off_a_key_is_no_part_of_it(load):
    load(HEAD + 'a,="007","=""4"""\nb,"=""007""",5\nc,\'007,3\n', STARS)
    assert stored() == {("a", "007"): 4, ("b", "007"): 5, ("c", "007"): 3}


REVIEWS = "source,buyer_email,sku,stars\n" + "".join(
    f"{'app' if n % 2 else 'site'},b{n}@example.com,kettle,{n % 5 + 1}\n" for n in range(6)
)
MATCHED = f"{STARS} --column proposition=sku --column answer=stars"


def test_another_programs_column_is_not_taken_for_its_name(load):
    with pytest.raises(CommandError, match="--column source=buyer_email or --column source=source"):
        load(REVIEWS, MATCHED)
    load(REVIEWS, f"{MATCHED} --column source=buyer_email")
    assert len(stored()) == 6


def test_rows_that_collapse_are_asked_about(load):
    text = REVIEWS.replace("buyer_email", "kunde")
    with pytest.raises(CommandError, match=r"6 rows would become 2.* Lines \d and \d both have the source"):
        load(text, MATCHED)
    assert not Topic.objects.exists()
    assert "4 rows are replaced" in load(text, f"{MATCHED} --repeats latest")
    assert stored() == {("site", "kettle"): 5, ("app", "kettle"): 1}


def test_a_few_changed_minds_are_only_counted(load):
    assert "2 rows are replaced" in load(HEAD + "a,x,no\na,x,no\na,x,yes\nb,x,no\nc,x,no\n")


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.lists(st.tuples(st.sampled_from("abcd"), st.sampled_from("abc")), min_size=1), st.integers(1, 9))
def test_the_counts_are_those_of_sets_whatever_the_batches(pairs, size):
    text = HEAD + "".join(f"{source},{on},yes\n" for source, on in pairs)
    _, notes = read(text, layout_of(kind_of("vote"), verdicts=False), size=size, repeats="latest")
    sources, propositions = (len(set(keys)) for keys in zip(*pairs, strict=True))
    assert re.findall(r"\d+", notes[0]) == [str(sources), str(propositions), "1", str(len(pairs))]
    assert [int(note.split()[0]) for note in notes[1:]] == [n for n in [len(pairs) - len(set(pairs))] if n]


def clicks(plans, cells):
    rows = (
        f"u{n},{plan},{cell}\n"
        for n, (plan, cell) in enumerate(zip(plans.split(), cells.split(","), strict=True))
    )
    return "advisee,plan,committed\n" + "".join(rows)


@pytest.mark.parametrize(
    ("plans", "cells", "answer", "expected"),
    [
        ("0 1 9", "0,0,1", "--value committed:0=no --value committed:1=yes", ["-", "-", "9"]),
        ("4 5 9", "1,1,", "--value committed:1=yes --value committed:=no", ["4", "5", "-"]),
        ("4 5 9", "0,2,3", "--value committed:0=no --otherwise committed=yes", ["-", "5", "9"]),
        ("tea jam oil", "1,-1,1", "--value committed:-1=no", ["tea", "-", "oil"]),
        (
            "tea jam oil",
            "bought,left,left",
            "--value committed:bought=yes --otherwise committed=no",
            ["tea", "-", "-"],
        ),
        ("tea jam oil", "2024-05-01,,2024-05-02", "--otherwise committed=yes", ["tea", None, "oil"]),
        ("1 2 3", "1,1,3", "--value committed:1=1", ["1", "1", "3"]),
        ("tea jam oil", "rice,rice,figs", "--literal rice", ["rice", "rice", "figs"]),
    ],
)
def test_a_stage_that_could_be_read_two_ways_is_asked_about(advise, plans, cells, answer, expected):
    with pytest.raises(CommandError, match=r"line \d, committed: .* --value .*committed:"):
        advise(clicks(plans, cells))
    advise(clicks(plans, cells), answer)
    assert committed() == expected


@pytest.mark.parametrize(
    ("plans", "cells", "expected"),
    [
        ("4 5 9", "0,0,1", ["-", "-", "9"]),
        ("0 1 9", "0,1,-", ["0", "1", "-"]),
        ("tea jam oil", "tea,rice,no", ["tea", "rice", "-"]),
        ("tea jam oil", "yes,oil,no", ["tea", "oil", "-"]),
    ],
)
def test_a_stage_that_can_be_read_one_way_is_not(advise, plans, cells, expected):
    advise(clicks(plans, cells))
    assert committed() == expected


def test_what_may_be_empty_is_not_just_any_other_value(advise):
    text = clicks("tea jam oil", "2024-05-01,NA,NULL")
    with pytest.raises(CommandError, match="--missing='NA'"):
        advise(text, "--otherwise committed=yes")
    advise(text, "--otherwise committed=yes --missing NA --value committed:=no")
    assert committed() == ["tea", "-", "-"]


def test_experiences_without_an_advisee_or_a_plan(advise):
    text = "advisee,plan\nann,tea\n\\N,jam\nbob,\n"
    with pytest.raises(CommandError, match=r"(?s)--empty advisee=anonymous.*--empty plan=skip"):
        advise(text)
    printed = advise(text, "--empty advisee=anonymous --empty plan=skip")
    assert "1 adviser, 2 advisees, 1 goal and 2 plans" in printed
    assert sorted(row[1] for row in advice.experience_rows("d")) == ["ann", "anonymous"]


def test_a_customers_plan_is_not_taken_for_the_advice(advise):
    with pytest.raises(CommandError, match="--column plan=product_id or --column plan=plan"):
        advise("user,plan,product_id\nann,premium,7\n", "--column advisee=user")


def test_json_objects_need_not_have_the_same_keys(load):
    objects = [
        {"by": "a", "on": "x", "answer": 5, "lang": "en"},
        {"on": "x", "answer": 4, "at": "2024-05-01"},
        {"by": "c", "on": "x", "answer": 3, "spam": False},
    ]
    text, options = "\n".join(map(json.dumps, objects)), f"{STARS} --column source=by --column proposition=on"
    with pytest.raises(CommandError, match="line 2, source: must not be empty"):
        load(text, options)
    with pytest.raises(CommandError, match="no column 'when'"):
        load(text, f"{options} --column time=when --empty source=skip")
    assert "not used: 'lang', 'spam'." in load(text, f"{options} --column time=at --empty source=anonymous")
    assert said() == [5, 4, 3]


def zipped(name):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(name, HEAD)
    return file.getvalue()


@pytest.mark.parametrize(
    ("what", "data"),
    [
        ("XML", '<?xml version="1.0"?>\n<likes><like by="1"/></likes>'.encode("utf-16")),
        ("XML", "<likes>\n  <like>1</like>\n</likes>"),
        ("HTML", "<table><tr><td>source</td></tr></table>"),
        ("SQL", "-- A dump\n\nINSERT INTO likes VALUES (1,2,3);"),
        ("several lines", json.dumps({"likes": [{"source": 1}]}, indent=2)),
        ("YAML", "- model: forum.like\n  pk: 1\n"),
        ("zip archive", zipped("likes.csv")),
        ("OpenDocument file", zipped("content.xml")),
        ("bzip2", bz2.compress(HEAD.encode())),
    ],
)
def test_other_formats_are_named(load, what, data):
    with pytest.raises(CommandError, match=f"{what} is not read") as caught:
        load(data, "--column source=by")
    assert "--" not in str(caught.value)


def times(*cells, **options):
    layout = Layout(columns={"time": CellType.TIME}, required=["time"])
    [batch], _ = read("\n".join(["time", *cells]), layout, **options)
    return [f"{datetime.fromtimestamp(each, UTC):%m-%d %H:%M}" for each in batch.table["time"]]


@pytest.mark.parametrize(
    ("cell", "zone", "utc"),
    [
        ("15 Jan 2024 12:00 PST", "America/Los_Angeles", "01-15 20:00"),
        ("15 Jan 2024 12:00 PST", "Asia/Manila", "01-15 04:00"),
        ("2024-07-15 12:00:00 CDT", "America/Chicago", "07-15 17:00"),
        ("2024-07-15 12:00:00 CDT", "America/Havana", "07-15 16:00"),
        ("15/07/2024 12:00 BST", "Asia/Dhaka", "07-15 06:00"),
        ("3 Nov 2024 01:30 CST", "America/Chicago", "11-03 07:30"),
        ("3 Nov 2024 01:30 CDT", "America/Chicago", "11-03 06:30"),
    ],
)
def test_a_name_that_zones_share_is_asked_about(cell, zone, utc):
    with pytest.raises(InvalidInput, match=r"line 2, time: .* --zone"):
        times(cell)
    assert times(cell, zone=zone) == [utc]
    with pytest.raises(InvalidInput, match="Europe/Berlin was in CE"):
        times(cell, zone="Europe/Berlin")


def test_the_zone_is_for_times_without_an_offset():
    cells = ["2024-07-15 12:00", "15 Jan 2024 12:00", "2024-07-15T12:00Z", "1721044800"]
    assert times(*cells, zone="Europe/Berlin") == ["07-15 10:00", "01-15 11:00", "07-15 12:00", "07-15 12:00"]


def test_each_name_that_is_not_asked_about_has_one_offset_in_the_zone_database():
    offsets = defaultdict(Counter)
    for zone in map(zoneinfo.ZoneInfo, zoneinfo.available_timezones()):
        for moment in (
            datetime(year, month, 15, tzinfo=zone) for year in (2012, 2016, 2024) for month in (1, 7)
        ):
            offsets[moment.tzname()][moment.utcoffset().total_seconds() / 3600] += 1
    known = ZONES.keys() & offsets.keys()
    assert {name: set(offsets[name]) for name in known} == {name: {ZONES[name]} for name in known}


def test_an_unused_ontology_loses_no_terms_unasked(run):
    run("advice_ontology", "--name", "o", file="term,parent\ntea,\nmint,tea\n")
    with pytest.raises(CommandError, match=r"drop 1 of its 2 terms, such as 'mint'.* --drop"):
        run("advice_ontology", "--name", "o", file="term,parent\ntea,\n")
    assert "Removed 1" in run("advice_ontology", "--name", "o", "--drop", file="term,parent\ntea,\n")


def test_obo_escapes_are_read_in_names_and_ids(run):
    text = (
        "[Term]\nid: T\\:1\nname: green\\Wtea\\, \\{hot\\}\\n\\\\W\n\n[Term]\nid: T:2\nis_a: T\\:1 ! green\n"
    )
    assert re.search(
        r"\n  1 +T:1 +green tea, \{hot\} \\W\n", run("advice_ontology", "--name", "o", "--dry-run", file=text)
    )
    run("advice_ontology", "--name", "o", file=text)
    assert [row[:2] for row in advice.ontology_rows("o")] == [("T:1", ""), ("T:2", "T:1")]
