import re

import pytest
from django.core.management import CommandError

FILES = {
    "trust_import": ("--topic", "source,proposition,answer\na,p,yes\nb,p,no\nc,p,no\n"),
    "advice_import": ("--domain", "adviser,advisee,goal,plan\nx,a,fit,run\nx,b,fit,run\nx,c,fit,run\n"),
}


def number_in(printed):
    return re.search(r"This is import (\d+)", printed)[1]


@pytest.mark.parametrize("command", FILES)
def test_imports_are_listed_replaced_and_undone(run, command):
    option, text = FILES[command]
    shorter = text[: text.rindex("\n", 0, -1)]
    assert run(command, "--list") == "No import has been recorded.\n"
    first = number_in(run(command, option, "t", "--by", "clerk", file=text))
    with pytest.raises(CommandError, match=f"--replace-import {first}.* --add"):
        run(command, option, "t", file=shorter)
    second = number_in(run(command, option, "t", "--replace-import", first, file=shorter))
    assert "2 would be removed" in run(command, "--undo", second, "--dry-run")
    assert "2 were removed" in run(command, "--undo", second)
    _, *rows = (re.split(r"  +", line) for line in run(command, "--list").splitlines())
    assert [rows[0][2:4], rows[0][-5:], rows[1][-1]] == [
        ["clerk", "input"],
        ["t", "3", "3", "0", f"replaced by {second}"],
        "undone",
    ]


@pytest.mark.parametrize("command", FILES)
def test_options_that_do_not_go_together_are_refused(run, command):
    option, text = FILES[command]
    for arguments, file, message in [
        ([], None, "Give one of"),
        (["--list"], text, "Give one of"),
        (["--undo", "0"], None, "There is no import 0"),
        (["--add"], text, "not for a backup"),
        ([option, "t", "--add", "--replace-import", "1"], text, "not allowed with"),
    ]:
        with pytest.raises(CommandError, match=message):
            run(command, *arguments, file=file)


def test_an_ontology_is_listed_but_not_undone(run):
    number = number_in(run("advice_ontology", "--name", "sport", file="term,parent\nrun,\n"))
    assert re.search("terms +sport", run("advice_import", "--list"))
    with pytest.raises(CommandError, match="cannot be undone"):
        run("advice_import", "--undo", number)
