"""Files as databases, spreadsheets and other tools save them, imported as a user would."""

import csv
import io
import json
import re
from datetime import UTC, datetime, timedelta
from unittest import mock

import openpyxl
import pytest
from django.core.management import CommandError
from hypothesis import given, settings
from hypothesis import strategies as st

from tribe_trust.common.files.layout import CellType, Layout
from tribe_trust.common.files.options import ReadOptions
from tribe_trust.common.files.reader import read_whole
from tribe_trust.common.files.writer import table_text
from tribe_trust.exceptions import InvalidInput
from tribe_trust.models import Opinion, Topic, Verdict

HEAD = "source,proposition,answer\n"
LAYOUT = Layout(
    columns={"key": CellType.TEXT, "text": CellType.KEY, "number": CellType.NUMBER, "time": CellType.TIME},
    required=["key"],
)
seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)


@pytest.fixture
def load(run):
    def opinions(text, *arguments):
        run("trust_import", "--topic", "t", *arguments, file=text)
        rows = Opinion.objects.values_list("source__key", "proposition__key", "answer", "rating")
        return {(source, on): answer if rating is None else rating for source, on, answer, rating in rows}

    return opinions


def read(text, **options):
    return read_whole(io.BytesIO(text.encode()), LAYOUT, ReadOptions(**options), most_rows=1000)[0].table


def column(name, *cells, **options):
    return read("".join(f"key\t{cell}\n" for cell in (name, *cells)), **options)[name]


def utc(*parts):
    return datetime(*parts, tzinfo=UTC).timestamp()


def sheet(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("word", ["NA", "n/a", "None", "-", "?", "#N/A"])
def test_a_word_that_may_mean_no_answer_is_asked_about_once(load, word):
    text = HEAD + f"NA,x,cat\nb,x,{word}\n"
    with pytest.raises(CommandError, match=r"line 3, answer: .* --missing=.* --literal="):
        load(text)
    assert load(text, f"--missing={word}") == {("NA", "x"): "cat", ("b", "x"): ""}
    assert load(text, f"--literal={word}")["b", "x"] == word
    assert load(text)["b", "x"] == word


def test_what_cannot_be_a_value_is_empty(run):
    assert "'NULL' was read as empty" in run(
        "trust_import", "--topic", "t", file=HEAD + "a,x,NULL\nb,x,\\N\nc,x,+\nd,x,-\n"
    )
    assert sorted(Topic.objects.get().answers) == ["+", "-"]
    assert column("number", "NA", "2", "-", "99", missing=["99"]) == [None, 2, None, None]
    assert column("time", "NaT", "None", "0000-00-00 00:00:00", "0001-01-01T00:00:00Z") == [None] * 4


@pytest.mark.parametrize(
    "pair", [("True", "False"), ("1", "0"), ("Y", "N"), ("WAHR", "FALSCH"), ("✔️", "❌"), ("on", "off")]
)
def test_yes_and_no_take_the_spelling_of_the_topic(load, run, pair):
    load(HEAD + "a,x,{}\nb,x,{}\n".format(*pair))
    run("trust_import", "--topic", "t", "--verdicts", file='{"proposition": "x", "answer": false}')
    assert Verdict.objects.get().answer == pair[1]
    assert load(HEAD + "c,x,t\n")["c", "x"] == pair[0]


@pytest.mark.parametrize("answers", ["T F N", "0 1 2 yes", "no ja en nee"])
def test_short_words_stay_apart_among_other_answers(load, answers):
    stored = load(HEAD + "".join(f"{answer},x,{answer}\n" for answer in answers.split()))
    assert all(source == answer for (source, _), answer in stored.items())


@pytest.mark.parametrize("mark", "\t,;|")
def test_a_stray_quote_swallows_nothing(mark):
    swallowing = 'key,text\na,"so it begins\nb,fine\nc,a 7"\n'.replace(",", mark)
    with pytest.raises(InvalidInput, match=r"line 2 opens a quote .* line 4.*--quotes text"):
        read(swallowing)
    assert read(swallowing, quotes="text")["text"] == ['"so it begins', "fine", 'a 7"']
    assert read(swallowing, quotes="csv")["key"] == ["a"]
    assert read('key,text\na,"Why" not\nb,ok\n'.replace(",", mark))["text"] == ['"Why" not', "ok"]


def test_tabs_need_no_closing_quote_and_prose_may_span_lines():
    assert read('key\ttext\na\t"open\nb\tok\nc\t"x" y\n')["text"] == ['"open', "ok", '"x" y']
    assert read('key,text\na,"one, two\nthree, four"\nb,ok\n')["key"] == ["a", "b"]


@seeded
@given(st.lists(st.text('ab "\n', min_size=1).filter(str.strip), min_size=1), st.sampled_from(",;\t"))
def test_what_the_csv_module_writes_is_read_back(texts, mark):
    csv.writer(file := io.StringIO(), delimiter=mark).writerows([("key", "text"), *(("k", t) for t in texts)])
    assert read(file.getvalue())["text"] == texts


@pytest.mark.parametrize(
    "key",
    [
        "9.87654E+17",
        "9,87654E+17",
        "9.87654e+17",
        "1E+15",
        "-1.00123E+12",
        "9876543210987650000",
        "9876543210987650000.00",
    ],
)
def test_rounded_keys_are_refused(key):
    with pytest.raises(InvalidInput, match=r"line 3, text: .* rounded by a spreadsheet"):
        column("text", "17", key)
    assert read(json.dumps({"key": key}))["key"] == [key]


def test_long_keys_that_are_whole_are_kept():
    keys = ["9876543210987650000", "9876543210987654321", "12e45678", "1.2"]
    assert column("text", *keys) == keys
    with pytest.raises(InvalidInput, match="is rounded"):
        read('{"key": 9.87654e17}')


@pytest.mark.parametrize(
    "text",
    [
        *("Tue Jul 02 05:04:09 PDT 2024", "2024/07/02 8:04:09 AM EDT", "2 July 2024 14:04:09 CEST"),
        *(
            "Tue Jul 02 2024 14:04:09 GMT+0200 (Central European Summer Time)",
            "2024-07-02 12:04:09 +0000 UTC",
        ),
        *("July 2nd, 2024 at 12:04:09 p.m.", "02-Jul-24 13:04:09 UTC+1", "2024年7月2日 12:04:09"),
        *(
            "20240702120409",
            "2 Jul 2024 07:04:09 -05:00 CDT",
            "1719921849000000",
            "1719921849000000000",
            "Tue Jul 02 12:04:09 +0000 2024",
            *("14:04:09 02-Jul-2024 CEST", "02 Jul 2024 - 12:04:09Z"),
        ),
    ],
)
@pytest.mark.parametrize("dates", [None, "dmy", "mdy"])
def test_times_with_words_and_zones(text, dates):
    assert column("time", text, dates=dates) == [utc(2024, 7, 2, 12, 4, 9)]


@pytest.mark.parametrize("form", ["Sat {}", "{} 12:00 AM GMT", "Saturday, {} at 0:00"])
def test_words_do_not_change_how_the_order_is_settled(form):
    with pytest.raises(InvalidInput, match="--dates dmy or --dates mdy"):
        column("time", form.format("06/07/2024"))
    assert column("time", form.format("06/07/2024"), dates="dmy") == [utc(2024, 7, 6)]
    assert column("time", form.format("06/07/2024"), dates="mdy") == [utc(2024, 6, 7)]
    assert column("time", form.format("06/07/2024"), form.format("13/07/2024"))[0] == utc(2024, 7, 6)


def test_a_short_year_may_come_first():
    with pytest.raises(InvalidInput, match="--dates dmy or --dates ymd"):
        column("time", "24-07-13")
    assert column("time", "24-07-13", "24-Jul-13", dates="ymd") == [utc(2024, 7, 13)] * 2


@pytest.mark.parametrize("text", ["1900-01-01", "1.71992E+12", "2 Jul 2024 12:04 CET+1", "Mon Mar 2024"])
def test_a_time_that_cannot_be_known_is_quoted(text):
    with pytest.raises(InvalidInput, match=re.escape(f"line 2, time: '{text}'")):
        column("time", text)


@seeded
@given(
    st.integers(0, 10**9),
    st.sampled_from(
        ["%d/%m/%Y %H:%M:%S", "%d.%m.%y %I:%M:%S %p", "%a, %d %b %Y %H:%M:%S %z", "%B %d %Y %I:%M:%S%p"]
    ),
)
def test_what_strftime_writes_is_read_back(seconds, form):
    moment = datetime(2000, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)
    assert column("time", moment.strftime(form), dates="dmy") == [moment.timestamp()]


@pytest.mark.parametrize("mark", ["\t", "::", ",", ";", " ", ", ", None])
def test_a_file_with_no_header(load, mark):
    rows = [(1, 2, 3, 900000000), (4, 2, 5, 900000001)]
    data = "".join(mark.join(map(str, row)) + "\n" for row in rows) if mark else sheet(*rows)
    with pytest.raises(CommandError, match="--header"):
        load(data)
    stored = load(data, "--scale", 1, 5, "--header", "source,proposition,answer")
    assert stored == {("1", "2"): 3, ("4", "2"): 5}


GRID = [
    ("photo", "note", "kim", "lou"),
    ("x", "dark", "cat", "Cat"),
    ("y", "", "NULL", "dog"),
    ("z", "", "cat"),
]


@pytest.mark.parametrize(
    "data", ["Labels\n" + "\n".join(map(",".join, GRID)), sheet(*GRID)], ids=["csv", "xlsx"]
)
def test_one_column_for_each_source(load, data):
    with pytest.raises(CommandError, match="--wide source"):
        load(data)
    assert load(data, "--wide", "source", "--ignore", "note") == {
        **dict.fromkeys([("kim", "x"), ("lou", "x"), ("kim", "z")], "cat"),
        ("lou", "y"): "dog",
    }


def test_one_column_for_each_proposition(load):
    stored = load(
        "x;Who;y\n4,5;kim;NA\n;lou;1\n", "--wide", "proposition", "--column", "source=who", "--scale", 1, 5
    )
    assert stored == {("kim", "x"): 4.5, ("lou", "y"): 1}
    with pytest.raises(CommandError, match="name each source once"):
        load("item,kim,kim\nx,1,2\n", "--wide", "source")
    with pytest.raises(CommandError, match="--column proposition=NAME"):
        load("kim,item\n1,x\n1,y\n", "--wide", "source")
    with pytest.raises(CommandError, match="--wide is for a file of opinions"):
        load("item,kim\nx,1\n", "--wide", "source", "--authors")


@seeded
@given(
    st.lists(st.sampled_from(["Zoë", "™", "£5", "€10", "“so”", "ÅSA", "\x1b[1m", "½"]), min_size=1),
    st.sampled_from(["utf-8", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]),
)
def test_text_is_decoded_as_it_was_written(keys, encoding):
    data = "".join(f"{key},x\n" for key in ("key", *keys)).encode(encoding)
    assert read_whole(io.BytesIO(data), LAYOUT, most_rows=1000)[0].table["key"] == keys


@pytest.mark.parametrize("word", ["<none>", "N / A", "???", "Not applicable", "#NV", "''"])
def test_other_spellings_of_no_answer_are_asked_about(load, word):
    with pytest.raises(CommandError, match="--missing="):
        load(HEAD + f"a,x,cat\nb,x,{word}\n")


def test_signs_and_plain_words_are_answers(load):
    answers = ["<", ">", "=", "*", "unknown", "empty", "A."]
    assert sorted(load(HEAD + "".join(f"{n},x,{a}\n" for n, a in enumerate(answers))).values()) == sorted(
        answers
    )


@pytest.mark.parametrize("key", ["#NAME?", "#N/A", "#WERT!"])
def test_a_spreadsheet_error_is_no_key(load, key):
    for data in (HEAD + f"a,{key},yes\n", sheet(HEAD.strip().split(","), ["a", key, "yes"])):
        with pytest.raises(CommandError, match=r"line 2, proposition: .* is a spreadsheet error"):
            load(data)
    assert load(HEAD + f"a,{key},yes\n", "--literal", key) == {("a", key): "yes"}


def test_zero_is_no_time_among_real_ones():
    assert column("time", "0", "1970-01-01", "2024-07-02") == [None, None, utc(2024, 7, 2)]
    assert column("time", "0", "1", "2") == [0, 1, 2]


def test_points_mean_day_first_unless_the_column_shows_otherwise():
    assert column("time", "02.07.2024") == [utc(2024, 7, 2)]
    assert column("time", "02.07.2024", "02.13.2024") == [utc(2024, 2, 7), utc(2024, 2, 13)]


@pytest.mark.parametrize("index", ["", "Unnamed: 0"])
def test_a_data_frames_index_is_not_the_key_of_a_wide_file(load, index):
    assert load(f"{index},item,kim\n0,x,yes\n", "--wide", "source") == {("kim", "x"): "yes"}


def test_a_header_that_lacks_its_first_name_is_not_skipped(load):
    with pytest.raises(CommandError, match="line 1 may be the header"):
        load('"kim","lou"\n"x","yes","no"\n"y","no","no"\n', "--wide", "source")


@settings(seeded, max_examples=300)
@given(st.lists(st.text("a1'\"=-@; \t", min_size=1).filter(str.strip), min_size=1))
def test_an_export_is_read_back_with_its_keys(keys):
    assert read("".join(table_text(["text", "key"], [("x", key) for key in keys])))["key"] == keys


@seeded
@given(
    st.lists(st.sampled_from(["a,b", 'a,"b\nc"', '"a" z,b', "", "key,text", ",b", "a"])), st.integers(1, 4)
)
def test_rows_do_not_depend_on_where_a_block_of_lines_ends(lines, size):
    def rows():
        file = io.BytesIO("\n".join(["key,text", *lines]).encode())
        return read_whole(file, LAYOUT, most_rows=1000)[0]

    expected = rows()
    assert len(expected.lines) == sum(line not in ("", "key,text") for line in lines)
    with mock.patch("tribe_trust.common.files.limits.BLOCK_LINES", size):
        assert rows() == expected
