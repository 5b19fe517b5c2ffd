"""DRF reads its defaults on import, so the odd site runs in a process of its own."""

import json
import os
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import pytest

HEAVY = {"drf_spectacular", "numpy", "scipy", "ot", "celery", "tribe_trust.core", "consuasor_advice.core"}


@pytest.fixture(scope="module")
def visit(tmp_path_factory):
    visits = {}

    def run(app):
        if app not in visits:
            script = Path(__file__).with_name("odd_site.py")
            done = subprocess.run(
                [sys.executable, script, app, tmp_path_factory.mktemp(app)],
                env=os.environ | {"PYTHONPATH": str(script.parents[2])},
                capture_output=True,
                text=True,
            )
            assert done.returncode == 0, done.stderr
            visits[app] = json.loads(done.stdout)
        return visits[app]

    return run


@pytest.mark.parametrize("app", ["tribe_trust", "consuasor_advice"])
def test_either_app_works_alone(visit, app):
    seen = visit(app)
    assert not HEAVY & set(seen["imported"])
    for route in ("schema/", "docs/", "me/data/"):
        assert [status for status, _ in seen[route]] == [200, 401]
    schema = seen["schema/"][0][1]
    assert schema["servers"] == [{"url": "/shop/3/v1"}]
    assert "tokenAuth" in schema["components"]["securitySchemes"]
    pytest.importorskip("openapi_spec_validator").validate(schema)


def test_concurrent_votes_meet_no_locked_database(visit):
    seen = visit("tribe_trust")
    assert seen["votes"] == [200] * 64
    result = seen["results"][1]["results"][0]
    assert (result["answer"], result["opinions"]) == ("yes", 8)


def test_the_hosts_defaults_change_nothing(visit):
    seen = visit("tribe_trust")
    first, _ = seen["results"][1]["results"]
    assert datetime.fromisoformat(first["as_of"]).tzinfo
    assert seen["voters"] == [200, 403, 401]
    assert seen["bad"][1]["faults"][0]["field"] == "body"
