import ast
import gettext
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from django.template.loader import render_to_string
from django.utils.html import strip_tags
from django.utils.translation import override, templatize

import tribe_trust
from tribe_trust.binding.scores.results import Trust
from tribe_trust.models import Appeal, CaseAppeal, Notice, Status, Tier
from tribe_trust.reasons import MEMBER_REASONS

PACKAGE = Path(tribe_trust.__file__).parent
GERMAN = PACKAGE / "locale/de/LC_MESSAGES"


def catalogue(path):
    with path.open("rb") as file:
        return gettext.GNUTranslations(file)._catalog


def words_for_members():
    templates = PACKAGE / "templates/tribe_trust"
    for path in [*templates.glob("*.html"), *templates.glob("pages/*"), templates / "mail/notice.txt"]:
        yield from map(
            ast.literal_eval,
            re.findall(r"""(?:gettext\(u|_\()('[^']*'|"[^"]*")""", templatize(path.read_text())),
        )
    for path in PACKAGE.glob("pages/*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "_":
                yield from (each.value for each in node.args if isinstance(each, ast.Constant))
    yield from MEMBER_REASONS.values()
    with override(None):
        labels = [
            str(label)
            for each in (Appeal.Status, CaseAppeal.Status, Notice.Kind, Status, Tier)
            for label in each.labels
        ]
    yield from labels


def test_all_that_members_read_is_in_german():
    german = catalogue(GERMAN / "django.mo")
    assert {key if isinstance(key, str) else key[0] for key in german} - {""} == set(words_for_members())
    assert "X-Machine-Translated: yes" in german[""]


def test_a_badge_is_in_german():
    trust = Trust(points=1.0, opinions=3, counted=1)
    with override("de"):
        badge = render_to_string("tribe_trust/badge.html", {"trust": trust, "set_aside": True})
    assert strip_tags(badge).strip() == "1 Punkt (1 von 3 Stimmen gezählt)"


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="gettext is not installed")
def test_the_compiled_catalogue_is_up_to_date(tmp_path):
    subprocess.run(["msgfmt", "--check", "-o", tmp_path / "fresh.mo", GERMAN / "django.po"], check=True)
    assert catalogue(tmp_path / "fresh.mo") == catalogue(GERMAN / "django.mo")
