"""The options that say how to read a table, for every command that reads one."""

from argparse import ArgumentParser
from collections.abc import Mapping
from typing import Any

from tribe_trust.common.files.options import ReadOptions
from tribe_trust.common.files.preview import Preview

DATES = ("dmy", "mdy", "ymd", "seconds", "excel")
# Each of these may be given several times: the option, its field of ReadOptions, its value and its help.
REPEATED = (
    ("--column", "columns", "COLUMN=NAME", "the file's name for a column"),
    ("--fill", "fill", "COLUMN=VALUE", "one value for every row"),
    ("--ignore", "ignore", "NAME", "a column of the file to leave out"),
    ("--value", "values", "COLUMN:TEXT=MEANING", "what a value means, as in answer:HELPFUL=yes"),
    ("--otherwise", "otherwise", "COLUMN=MEANING", "what every value means that --value does not name"),
    ("--empty", "empty", "COLUMN=CHOICE", "skip the rows that have none, or take them as anonymous"),
    ("--missing", "missing", "TEXT", "what the file writes for an empty cell, such as NA"),
    ("--literal", "literal", "TEXT", "a value that only looks like an empty cell"),
)


def add_reading_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("reading the file").add_argument
    for option, _, metavar, text in REPEATED:
        add(option, action="append", default=[], metavar=metavar, help=text)
    add("--header", metavar="COLUMN,...", help="the columns in order, for a file that has no header")
    add("--repeats", choices=["latest"], help="confirm that many rows are meant to replace earlier ones")
    add("--dates", choices=DATES, help="how to read times that could be read two ways")
    add("--zone", metavar="NAME", help="where times without an offset were written, as in Europe/Berlin")
    add("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark: . or ,")
    add("--quotes", choices=("csv", "text"), help="whether quotes enclose cells, or are part of the text")
    add("--encoding", help="the text's encoding, if it is not recognised")
    add("--sheet", help="the sheet of a workbook, if several have the columns")


def read_options(arguments: Mapping[str, Any]) -> ReadOptions:
    repeated = {field: arguments[option.removeprefix("--")] for option, field, *_ in REPEATED}
    return ReadOptions.parse({**arguments, **repeated}, Preview())
