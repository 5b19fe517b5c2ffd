"""What each release stored or exported opens whole, and its scores are rebuilt with no command."""

import os
import subprocess
import sys
import uuid

import pytest
from django.db import connection

STEP = ("-m", "tests.package.upgrading")


@pytest.fixture(params=["4ee6c99", "8b89788"])
def release(request):
    return request.param


@pytest.fixture
def run(request, release, tmp_path, transactional_db):
    """Runs Python on an empty database."""
    environment = os.environ | {
        "DJANGO_SETTINGS_MODULE": "config.settings",
        "DEMO_DIR": str(tmp_path),
        "RELEASE": release,
    }
    if connection.vendor == "postgresql":
        name = f"upgrade_{uuid.uuid4().hex}"
        connection.cursor().execute(f"CREATE DATABASE {name}")
        environment["DATABASE_URL"] = f"{request.getfixturevalue('postgres_url').rpartition('/')[0]}/{name}"

    def python(*arguments):
        done = subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, text=True)
        complaints = [line for line in done.stderr.splitlines() if not line.startswith("Found on ")]
        assert (done.returncode, complaints) == (0, []), done.stderr

    return python


def test_a_released_database_is_migrated(run, release):
    run(*STEP, "load")
    run("manage.py", "migrate")
    run(*STEP, "check", "check_tokens", *["check_moderation"] * (release != "4ee6c99"))


def test_a_released_export_is_restored(run):
    run(*STEP, "restore")
    run(*STEP, "check")
