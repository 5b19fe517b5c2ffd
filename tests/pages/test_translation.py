import ast
import gettext
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from django.utils.translation import override, templatize

import tribe_trust
from tribe_trust.models import Appeal, CaseAppeal, Notice, Tier
from tribe_trust.reasons import MEMBER_REASONS

PACKAGE = Path(tribe_trust.__file__).parent
GERMAN = PACKAGE / "locale/de/LC_MESSAGES"


def catalogue(path):
    with path.open("rb") as file:
        return gettext.GNUTranslations(file)._catalog


def words_for_members():
    templates = PACKAGE / "templates/tribe_trust"
    for path in [*templates.glob("pages/*"), templates / "mail/notice.txt"]:
        yield from map(
            ast.literal_eval, re.findall(r"""gettext\(u('[^']*'|"[^"]*")""", templatize(path.read_text()))
        )
    for path in PACKAGE.glob("pages/*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "_":
                yield from (each.value for each in node.args if isinstance(each, ast.Constant))
    yield from MEMBER_REASONS.values()
    with override(None):
        labels = [
            str(label)
            for each in (Appeal.Status, CaseAppeal.Status, Notice.Kind, Tier)
            for label in each.labels
        ]
    yield from labels


def test_all_that_members_read_is_in_german():
    german = catalogue(GERMAN / "django.mo")
    assert {key if isinstance(key, str) else key[0] for key in german} - {""} == set(words_for_members())
    assert "X-Machine-Translated: yes" in german[""]


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="gettext is not installed")
def test_the_compiled_catalogue_is_up_to_date(tmp_path):
    subprocess.run(["msgfmt", "--check", "-o", tmp_path / "fresh.mo", GERMAN / "django.po"], check=True)
    assert catalogue(tmp_path / "fresh.mo") == catalogue(GERMAN / "django.mo")
