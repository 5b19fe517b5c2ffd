"""What release 4ee6c99 stored or exported opens whole, and its scores are rebuilt with no command."""

import os
import subprocess
import sys
import uuid

import pytest
from django.db import connection

STEP = ("-m", "tests.package.upgrading")


@pytest.fixture
def run(request, tmp_path, transactional_db):
    """Runs Python on an empty database."""
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "config.settings", "DEMO_DIR": str(tmp_path)}
    if connection.vendor == "postgresql":
        name = f"upgrade_{uuid.uuid4().hex}"
        connection.cursor().execute(f"CREATE DATABASE {name}")
        environment["DATABASE_URL"] = f"{request.getfixturevalue('postgres_url').rpartition('/')[0]}/{name}"

    def python(*arguments):
        done = subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")

    return python


def test_a_released_database_is_migrated(run):
    run(*STEP, "load")
    run("manage.py", "migrate")
    run(*STEP, "check", "check_tokens")


def test_a_released_export_is_restored(run):
    run(*STEP, "restore")
    run(*STEP, "check")
