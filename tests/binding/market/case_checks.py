"""Without the django_db mark, any query fails."""

import subprocess
import sys

import pytest
from django.core.checks import run_checks
from django.db.models import F, Q, Value


def messages():
    # Since Django 6.1, Django's own checks query every database unless they are told which.
    return [(each.id, each.msg) for each in run_checks(databases=[])]


def test_right_bindings_pass(declare):
    declare()
    declare(topic="likes", kind="vote", scale=None, answer=Value("yes"))
    assert declare() is declare()
    assert messages() == []


@pytest.mark.parametrize(
    ("changes", "check", "words"),
    [
        ({"model": "market.Missing"}, "E101", "'market.Missing' is not an installed model"),
        ({"subject_model": "nonsense"}, "E101", "subject_model"),
        ({"source": "usr"}, "E102", "market.Review has no field 'usr'"),
        ({"author": "product__owner"}, "E102", "product has no field 'owner'"),
        ({"author": F("nothing") + 1}, "E102", "author: "),
        ({"kind": "like"}, "E106", "choice, rating, vote, flag"),
        ({"kind": "vote"}, "E106", "has no scale"),
        ({"wrongly_hidden": 0.1}, "E106", "is for flags"),
        ({"scale": None, "answers": {5: "yes"}}, "W103", 'kind="vote"'),
        ({"scale": None, "answer": Value("yes"), "answers": ["yes", "no"]}, "W103", 'kind="flag"'),
        ({"subject": "product__reviews"}, "E102", "several objects"),
        ({"subject": None}, "E102", "must be a field path"),
        ({"answer": F("nothing") + 1}, "E102", "nothing"),
        ({"model": "market.Thumb", "subject": "target", "answer": "up"}, "E102", "give subject_model"),
        ({"scale": (5, 1)}, "E103", "from low to high"),
        ({"scale": 5}, "E103", "two numbers"),
        ({"scale": None}, "E103", "give scale"),
        ({"answers": ["a", "b"]}, "E103", "not both"),
        ({"answers": {1: 9}}, "E103", "9 is not between 1 and 5"),
        ({"time": "approved"}, "E104", "neither dates nor seconds"),
        ({"where": Q(aproved=True)}, "E105", "aproved"),
        ({"where": Q(score="high")}, "E105", "expected a number"),
        ({"where": {"approved": True}}, "E105", "Q object"),
        ({"anonymous": "drop"}, "E106", "'shared' or 'ignore'"),
        ({"method": "best"}, "E106", "adaptive, tribe"),
        ({"options": {"speed": 1}}, "E106", "speed"),
        ({"topic": "a/b"}, "E106", "slash"),
        ({"topic": "stars"}, "E107", "bound twice"),
        ({"answers": {"1": 1}}, "W101", "never holds '1'"),
        ({"subject": "views"}, "W102", "market.Review.views has no index"),
    ],
)
def test_each_mistake_has_its_check(changes, check, words, declare, faults_expected):
    declare(**changes)
    [(found, text)] = messages()
    assert found == f"tribe_trust.{check}"
    assert words in text


def test_following_loads_nothing_heavy():
    script = """
import sys, django
django.setup()
from tribe_trust.binding import bind
bind("market.Review", topic="late", source="user", subject="product", answer="score", scale=(1, 5))
from django.core.checks import run_checks
assert not run_checks(databases=[])
assert not {"numpy", "scipy", "celery", "tribe_trust.core"} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
