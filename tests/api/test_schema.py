"""The schemas validate, match the manual, and hold up under Schemathesis.

`FUZZ_EXAMPLES=200 pytest tests/api/test_schema.py` fuzzes for longer; add `--postgres` for PostgreSQL.
"""

import os
import random
import re
from contextlib import contextmanager
from pathlib import Path

import pytest
from django.core.handlers.wsgi import WSGIHandler
from django.core.signals import request_finished, request_started
from django.db import close_old_connections, transaction
from hypothesis import HealthCheck, Phase, given
from hypothesis import settings as hypothesis
from hypothesis import strategies as st

from consuasor_advice import services as advice
from tests.advice.conftest import World
from tribe_trust import services
from tribe_trust.common import jobs
from tribe_trust.common.api.people import PersonOut
from tribe_trust.conf import RATES
from tribe_trust.models import Mark
from tribe_trust.queries import held_about

schemathesis = pytest.importorskip("schemathesis")
checks = pytest.importorskip("schemathesis.specs.openapi.checks")
validate = pytest.importorskip("openapi_spec_validator").validate

APPS = ["trust", "advice"]
EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 16))
CHECKS = [
    schemathesis.checks.not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
SHORTHAND = {"T/": "topics/{topic}/", "D/": "domains/{domain}/", "O/": "ontologies/{ontology}/"}
CSRF_TOKEN = "x" * 32


@pytest.mark.parametrize("app", APPS)
def test_the_schema_is_valid_and_the_manual_lists_all_of_it(member, app, capsys):
    schema = member.read(f"/api/{app}/v1/schema/")
    validate(schema)
    assert capsys.readouterr().err == ""
    manual = (Path(__file__).parents[2] / "docs/reference/rest.md").read_text()
    listed = {
        (method.lower(), "/" + re.sub("^[TDO]/", lambda short: SHORTHAND[short[0]], path))
        for methods, path in re.findall(r"^\| `([A-Z, ]+) (\S+/)`", manual, re.MULTILINE)
        for method in methods.split(", ")
    }
    assert {(method, path) for path, methods in schema["paths"].items() for method in methods} <= listed


@pytest.mark.parametrize("for_themselves", [True, False])
def test_the_schema_describes_every_part_of_a_persons_data(db, for_themselves):
    of_advice = {"advice_received", "advice_given", "promises", "advice_imports", "advice_kept_for_undoing"}
    described = PersonOut().fields
    required = {name for name, field in described.items() if field.required}
    assert required <= held_about("ann", for_themselves=for_themselves).keys() - of_advice <= described.keys()


@pytest.fixture
def known(spam, votes, settings):
    """Real names, by field. Random ones would stop at a 404 or a 400."""
    settings.TRIBE_TRUST = {"RATES": dict.fromkeys(RATES)}
    services.create_topic("stars", scale=(1, 5), method="tribe")
    services.create_topic("open")
    votes("stars", busy=[1, 2, 3, 4, 5], quiet=[2])
    votes("open", busy=["3"] * 5, quiet=["no"])
    spam.groups.create(pk=999, kind="burst", size=0)
    world = World()
    for domain in (world.name, advice.save_domain("bare", method="consuasor")):
        advice.record_experiences(domain, world.table(30))
    token = advice.advise(world.name, adviser="a0", advisee="p0", goal="fit", plan="run")
    jobs.drain()
    names = {
        "topic": ["spam", "spam", "stars", "open"],
        "proposition": ["busy", "quiet"],
        "source key": ["voter0", "p0"],
        "group": [999],
        "answer": ["yes", "no", 3],
        "time": ["2024-01-01T00:00:00Z"],
        "domain": ["coach", "bare"],
        "ontology actions goals": ["actions"],
        "adviser": ["a0", "a1"],
        "advisee": ["p0"],
        "goal outcome": ["fit", "fit|slim"],
        "plan committed executed term other": ["run", "swim"],
        "token": [token],
        "tokens": [[token]],
    }
    return {field: values for fields, values in names.items() for field in fields.split()}


@contextmanager
def undone_afterwards():
    """As Django's test client does, this keeps a request from closing the test's connection."""
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    try:
        with transaction.atomic():
            yield
            transaction.set_rollback(True)
    finally:
        for signal in (request_started, request_finished):
            signal.connect(close_old_connections)


def swapped(value, known, rng, share):
    if isinstance(value, list):
        return [swapped(each, known, rng, share) for each in value]
    if not isinstance(value, dict):
        return value
    return {
        name: rng.choice(known[name])
        if name in known and rng.random() < share
        else swapped(each, known, rng, share)
        for name, each in value.items()
    }


@pytest.mark.parametrize("app", APPS)
def test_schemathesis_finds_no_fault(known, boss, member, app):
    schema = schemathesis.openapi.from_dict(boss.read(f"/api/{app}/v1/schema/"))
    schema.app = WSGIHandler()
    sessions = [each.session.session_key for each in (boss, boss, boss, member)]
    rng, succeeded = random.Random(0), set()

    def fuzz(case):
        case.path_parameters = swapped(case.path_parameters, known, rng, 0.9)
        case.query, case.body = swapped([case.query, case.body], known, rng, 0.75)
        if rng.random() < 0.8:
            case.query.pop("cursor", None)
        case.headers.pop("Authorization", None)
        cookies = {"sessionid": rng.choice(sessions), "csrftoken": CSRF_TOKEN}
        with undone_afterwards():
            response = case.call(headers={"X-CSRFToken": CSRF_TOKEN}, cookies=cookies)
            if response.status_code < 300:
                succeeded.add(case.operation.label)
                # What was accepted must not break the work that follows.
                jobs.drain()
                assert not Mark.objects.filter(failures__gt=0).values("job", "error")
        # A path that fits no route, such as one with a slash in a topic's name, gets the host's 404 page.
        if response.status_code != 404 or b"<html" not in response.content:
            case.validate_response(response, checks=CHECKS)

    bounded = hypothesis(
        max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
    )
    operations = [each.ok() for each in schema.get_all_operations()]
    for operation in operations:
        cases = st.one_of(
            *(operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode)
        )
        bounded(given(cases)(fuzz))()
    assert len(succeeded) >= 0.75 * len(operations)
