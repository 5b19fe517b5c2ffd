import csv
import io
import json
import os
import zipfile
from datetime import UTC, datetime

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile, TemporaryUploadedFile
from hypothesis import given, settings
from hypothesis import strategies as st

from tribe_trust.common.files.layout import CellType, Layout
from tribe_trust.common.files.options import ReadOptions
from tribe_trust.common.files.reader import read_batches, read_whole
from tribe_trust.common.files.writer import table_text
from tribe_trust.exceptions import InvalidInput, InvalidRows, Problem

COLUMNS = {
    "key": CellType.TEXT,
    "answer": CellType.ANSWER,
    "number": CellType.NUMBER,
    "time": CellType.TIME,
    "plan": CellType.STAGE,
}
LAYOUT = Layout(columns=COLUMNS, required=("key",), one_of=(("answer",), ("number",), ("time",), ("plan",)))
CLEAN = "key,answer,number\n007,yes,1.5\nZoë,no,-2\nNA,yes,1200\n"
TABLE = {"key": ["007", "Zoë", "NA"], "answer": ["yes", "no", "yes"], "number": [1.5, -2, 1200]}
MOMENT = datetime(2024, 3, 15, 18, 30, tzinfo=UTC).timestamp()
MIDNIGHT = MOMENT - 18.5 * 3600
seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)


def read(data, layout=LAYOUT, **options):
    file = io.BytesIO(data.encode() if isinstance(data, str) else data)
    return read_whole(file, layout, ReadOptions(**options), most_rows=10**6)[0].table


def column(name, *cells, delimiter="\t", **options):
    return read("".join(f"key{delimiter}{cell}\n" for cell in (name, *cells)), **options)[name]


def workbook(edit=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    if edit:
        edit(book)
    book.save(file := io.BytesIO())
    return file.getvalue()


def repacked(data, change, part="xl/worksheets/sheet1.xml"):
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(file := io.BytesIO(), "w", 8) as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == part else old.read(name))
    return file.getvalue()


ROWS = [list(TABLE), *map(list, zip(*TABLE.values(), strict=True))]
SAVED = {
    "clean": CLEAN,
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")},
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
    "spaces after commas": CLEAN.replace(",", ", "),
    "title": "Votes, March\n\n# by key\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,\n  \n"),
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "header case": CLEAN.replace("key,answer", " KEY ,Answer"),
    "answer case": CLEAN.replace("007,yes", "007, Yes. ").replace(",no", ",NO"),
    "thousands": CLEAN.replace("1200", '"1,200"'),
    "code fence": f"```csv\n{CLEAN}```\n",
    "repeated header": CLEAN.replace("NA,", "key,answer,number\nNA,"),
    "json lines": "\n\n".join(json.dumps(dict(zip(TABLE, row, strict=True))) for row in ROWS[1:]),
    "xlsx": workbook(votes=ROWS),
    "xlsx with notes": workbook(
        notes=[["About"]], votes=[["Title"], [], *([None, *row] for row in ROWS), []]
    ),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_clean_table(name):
    assert read(SAVED[name]) == TABLE


@pytest.mark.parametrize("name", ["clean", "xlsx"])
def test_paths_pipes_and_uploads(name, tmp_path):
    data = SAVED[name] if name == "xlsx" else CLEAN.encode()
    (path := tmp_path / "votes").write_bytes(data)
    out, into = os.pipe()
    os.write(into, data)
    os.close(into)
    with open(out, "rb") as pipe, TemporaryUploadedFile("votes", "", 0, None) as large:
        large.write(data)
        for source in (path, str(path), pipe, SimpleUploadedFile("votes", data), large, large):
            assert read_whole(source, LAYOUT, most_rows=3)[0].table == TABLE


def test_keys_are_never_altered():
    keys = ["007", "7", "7.0", " a", "a ", "A", "NA", "null", "1e3", "e\u0301", "é", "=1+1"]
    assert read("key,answer\n" + "".join(f"{key},x\n" for key in keys))["key"] == keys


def test_answers_take_the_known_spelling_then_the_commonest():
    known = Layout(columns=COLUMNS, answers=("Spam", "a", "A"), required=("key",))
    cells = ["spam ", "A", "a", "HAM", "Ham", "Ham", "1.0", "1", "1.10", "1.1", "NO"]
    expected = ["Spam", "A", "a", "Ham", "Ham", "Ham", "1", "1", "1.10", "1.1", "NO"]
    assert column("answer", *cells, layout=known) == expected


@pytest.mark.parametrize(
    "text",
    [
        *("2024-03-15T18:30:00Z", "2024-03-15 18:30", "2024-03-16T00:00+05:30", "2024/3/15 18:30"),
        *("15/03/2024 18:30", "3/15/24 6:30 PM", "15.03.2024 18:30:00", "15-03-2024 19:30 +0100"),
        *("15 Mar 2024 18:30", "March 15, 2024 at 6:30pm", "Fri, 15 Mar 2024 13:30:00 -0500"),
        *("2024-03-15 18:30:00 UTC", "1710527400", "1710527400000", "1710527400,0", "15-Mar-2024 18:30"),
    ],
)
def test_usual_spellings_of_a_time(text):
    assert column("time", text, "") == [MOMENT, None]


@pytest.mark.parametrize("text", ["March 2024", "18:30", "31/02/2024", "15/03/2024 25:00", "soon", "inf"])
def test_a_time_is_never_guessed(text):
    with pytest.raises(InvalidRows, match=r"line 2, time: .* is not a date"):
        column("time", text)


def test_other_cells_resolve_what_one_leaves_open():
    assert column("time", "03/04/2024", "03/15/2024")[0] == MIDNIGHT - 11 * 86400
    assert column("time", "04.03.2024", "20240315") == [MIDNIGHT - 11 * 86400, MIDNIGHT]
    assert column("number", "1.234", "0,5", "1 000,5", delimiter=";") == [1234, 0.5, 1000.5]
    assert column("number", "1.234", delimiter=",") == [1.234]
    assert column("time", "1", "45366") == [1, 45366]


@pytest.mark.parametrize(
    ("name", "cell", "option", "value"),
    [
        ("time", "03/04/2024", {"dates": "mdy"}, MIDNIGHT - 11 * 86400),
        ("time", "04/03/2024", {"dates": "dmy"}, MIDNIGHT - 11 * 86400),
        ("time", "45366.5", {"dates": "excel"}, MIDNIGHT + 12 * 3600),
        ("number", "1,234", {"decimal": ","}, 1.234),
        ("number", "1.234", {"decimal": ","}, 1234),
    ],
)
def test_an_ambiguous_cell_names_line_value_and_fix(name, cell, option, value):
    with pytest.raises(InvalidInput, match=f"line 3, {name}: '{cell}' may be .*--{next(iter(option))}"):
        column(name, "", cell, delimiter=";")
    assert column(name, cell, delimiter=";", **option) == [value]


def test_a_column_keeps_one_convention():
    with pytest.raises(InvalidRows, match=r"line 3, number: '2,5' does not suit its column's decimal format"):
        column("number", "1.5", "2,5")
    with pytest.raises(InvalidRows, match=r"line 3, time: .* dates format, 'dmy'"):
        column("time", "15/03/2024", "03/15/2024")


def test_columns_are_mapped_filled_and_reported():
    options = ReadOptions(columns={"key": "User ID"}, fill={"number": "2"})
    batch, notes = read_whole(io.BytesIO(b"user_id,key,when\na,b,c\n"), LAYOUT, options, most_rows=1)
    assert batch.table == {"key": ["a"], "number": [2]}
    assert notes == ["Columns that were not used: 'key', 'when'."]


def test_the_summary_tells_of_what_may_be_a_mistake():
    data = "Title\nkey,answer\nZoë ,yes\n".encode("cp1252")
    layout = Layout(columns=COLUMNS | {"key": CellType.KEY}, required=["key"])
    encoding, header, spaces = read_whole(io.BytesIO(data), layout, most_rows=1)[1]
    assert "1252" in encoding
    assert "line 2" in header
    assert "'Zoë ' on line 3" in spaces


def test_problems_of_reader_and_consumer_come_together_by_line():
    def consume(batch):
        if bad := [
            Problem(row, "key", "no") for row, key in enumerate(batch.table["key"], 1) if key == "bad"
        ]:
            raise InvalidRows(bad)

    text = b'Title\nkey,number\n"two\nlines",1\n\nbad,1\na,x\nb,1,2\nc\nd,1\nbad,2\n'
    with pytest.raises(InvalidRows) as caught:
        read_batches(io.BytesIO(text), LAYOUT, consume, size=2)
    found = [problem[:2] for problem in caught.value.problems]
    assert found == [(6, "key"), (7, "number"), (8, "row"), (9, "number"), (11, "key")]


def test_json_values():
    text = '{"key": 7, "answer": true}\n{"KEY": "b", "plan": ["x", "y"], "answer": NaN}\n'
    text += '{"key": "c", "plan": []}'
    found = read(text, literal=["-"])
    assert found == {"key": ["7", "b", "c"], "answer": ["yes", "", ""], "plan": ["", "x|y", "-"]}


def test_workbook_cells_read_as_they_are_shown():
    def pad(book):
        book["votes"]["A2"].number_format = "000"

    data = workbook(pad, votes=[["key", "time", "number"], [7, datetime(2024, 3, 15, 18, 30), "=1+1"]])
    with pytest.raises(InvalidRows, match="line 2, number: is a formula with no stored result"):
        read(data)
    calculated = repacked(
        data, lambda xml: xml.replace(b"<v />", b"<v>2</v>").replace(b"<v></v>", b"<v>2</v>")
    )
    assert read(calculated) == {"key": ["007"], "time": [MOMENT], "number": [2]}


def test_two_fitting_sheets_need_a_choice():
    data = workbook(March=ROWS[:2], April=ROWS)
    with pytest.raises(InvalidInput, match=r"'March', 'April'.*--sheet"):
        read(data)
    assert read(data, sheet="april") == TABLE


ENTITIES = b'<!DOCTYPE x [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]>'
REFUSED = {
    "the file is empty": "\n \n",
    "no column 'key'.*'user', 'answer'.*--column key=": "user,answer\na,b\n",
    "line 3 is the header, but": "a,yes,1\nb,no,2\nkey,answer,number\nz,no,3\n",
    "two columns named 'key'": "key,Key,answer\n",
    "line 3 cannot be read.*quote": 'key,answer\na,b\n"c,d\ne,f\n',
    "line 2 is longer than": "key,answer\n" + "x" * 2_000_000,
    "line 2 cannot be read: the row is longer": "key,answer\n" + '"\n",' * 300_000,
    "more than 1,000 columns": "key,answer" + ",x" * 2000,
    "line 2, answer: '#REF!' is a spreadsheet error": "key,answer\na,#REF!\n",
    "line 2, row: is not valid JSON.*recursion": '{"key": 1, "answer": 1}\n' + "[" * 200_000,
    "line 1, number: 'Infinity' is not": '{"key": 1, "number": Infinity}',
    "line 1, key: must be one value": '{"key": {}, "number": 1}',
    "line 2, answer: is missing": '{"key": 1, "answer": 1}\n{"key": 1, "anser": 1}',
    "line 1, answer: '#REF!'": '{"key": 1, "answer": "#REF!"}',
    "JSON array": '[{"key": 1}]',
    "gzip": b"\x1f\x8b\x08\x00",
    "not a readable xlsx": SAVED["xlsx"][:-40],
    "is not a readable xlsx": repacked(SAVED["xlsx"], lambda xml: ENTITIES + xml),
    "unpacks to": repacked(SAVED["xlsx"], lambda xml: xml + b" " * 10_000_000),
    "more than 1,048,576 rows": repacked(SAVED["xlsx"], lambda xml: xml.replace(b'r="4"', b'r="9999999999"')),
    "last digits are lost": workbook(votes=[["key", "answer"], [12345678901234567890, "yes"]]),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals_name_their_cause(message):
    with pytest.raises(InvalidInput, match=message):
        read(REFUSED[message])


def test_another_encoding_is_named_by_option():
    data = "key,answer\na,b\nЮля,b\n".encode("cp1251")
    assert read(data, encoding="cp1251")["key"] == ["a", "Юля"]
    with pytest.raises(InvalidInput, match="line 3 is not utf-8 text"):
        read(data, encoding="utf-8")
    with pytest.raises(InvalidInput, match="not a text encoding"):
        read(data, encoding="zlib")


def test_reading_stops_at_the_limit_of_problems():
    with pytest.raises(InvalidRows) as caught:
        read("key,number\n" + "a\n" * 5000)
    assert len(caught.value.problems) == 1000


def test_csv_is_safe_in_a_spreadsheet_and_keeps_numbers():
    cells = [
        "=1+1",
        "+a",
        "-a",
        "@a",
        "\tx",
        "\rx",
        " =1",
        "a;=1",
        "-1-1",
        "-5",
        "-",
        -0.5,
        "a-b",
        float("nan"),
    ]
    text = "".join(table_text(["a", "b"], [(cell, None) for cell in cells]))
    written = [row[0] for row in csv.reader(io.StringIO(text, newline=""))][1:]
    assert written[:9] == ["'=1+1", "'+a", "'-a", "'@a", "'\tx", "'\rx", "' =1", "a;'=1", "'-1-1"]
    assert written[9:] == ["-5", "-", "-0.5", "a-b", ""]


@seeded
@given(st.lists(st.tuples(st.text(), st.floats(allow_nan=False, allow_infinity=False)), min_size=1))
def test_json_lines_lose_nothing(rows):
    table = read("".join(table_text(["key", "number"], rows, "jsonl")))
    assert list(zip(table["key"], table["number"], strict=True)) == rows


PIECES = [*',;\t"\n\r.-/:{}[] \x00éT²٣', "1", "12", "2024", "e9", "Mar", "pm", "null", '"key":', "9" * 400]
NOISE = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


def read_or_refused(data):
    try:
        table = read(data)
    except InvalidInput as error:
        return bool(str(error))
    numbers = [*table.get("number", ()), *table.get("time", ())]
    return len(set(map(len, table.values()))) == 1 and all(n is None or type(n) is float for n in numbers)


@seeded
@given(st.sampled_from(["number", "time", "answer"]), st.lists(NOISE, max_size=3))
def test_malformed_cells_are_read_or_refused(name, cells):
    assert read_or_refused("".join(table_text(["key", name], [("k", cell) for cell in cells], "jsonl")))
    assert read_or_refused(f"key;{name}\n" + "".join(f"k;{cell}\n" for cell in cells))


@seeded
@given(st.sampled_from(list(SAVED)), st.floats(0, 1), st.integers(0, 9), st.binary() | NOISE.map(str.encode))
def test_damaged_files_are_read_or_refused(name, where, cut, noise):
    def damage(data):
        start = int(where * len(data))
        return data[:start] + noise + data[start + cut :]

    data = SAVED[name].encode() if isinstance(SAVED[name], str) else SAVED[name]
    assert read_or_refused(damage(data))
    if name == "xlsx":
        assert read_or_refused(repacked(data, damage))
