"""Hand-written SQL stays in the storage layer."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
APPS = ("tribe_trust", "consuasor_advice")
STATEMENT = re.compile(r"\b(SELECT|INSERT INTO|DELETE FROM|UPDATE \S* ?SET|PRAGMA)\b")
NAMES = {"RawSQL", "as_sql", "db_table"}
METHODS = {"cursor", "raw", "extra"}


def sql_lines(source):
    return sorted({node.lineno for node in ast.walk(ast.parse(source)) if is_sql(node)})


def is_sql(node):
    if isinstance(node, ast.Constant):
        return isinstance(node.value, str) and STATEMENT.search(node.value)
    if isinstance(node, ast.Call):
        return getattr(node.func, "attr", None) in METHODS
    return any(getattr(node, part, None) in NAMES for part in ("id", "attr", "name"))


@pytest.mark.parametrize(
    "source", ['run(f"SELECT id FROM {table}")', "connection.cursor()", "RawSQL(text, [])", "rows.raw(text)"]
)
def test_sql_is_recognised(source):
    assert sql_lines(source) == [1]


def test_only_the_storage_layer_holds_sql():
    files = [path.relative_to(ROOT) for app in APPS for path in (ROOT / app).rglob("*.py")]
    outside = [
        path
        for path in files
        if path.parts[1] not in ("storage", "migrations") and path.parts[1:3] != ("common", "db")
    ]
    assert outside
    assert [f"{path}:{line}" for path in outside for line in sql_lines((ROOT / path).read_text())] == []
