import os

import dj_database_url
import pytest
from django.conf import settings
from hypothesis import settings as hypothesis

from config import servers

pytest_plugins = ["tests.trust_fixtures"]

hypothesis.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
hypothesis.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="use a throwaway PostgreSQL instead of SQLite")


@pytest.fixture(scope="session")
def need():
    """`need(found, "Redis")` skips the test where a program is missing, except in CI, where it fails."""

    def check(found, name):
        if not found:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return found

    return check


@pytest.fixture(scope="session")
def postgres_url(need):
    need(servers.postgres_programs(), "PostgreSQL")
    with servers.postgres(durable=False) as url:
        yield url


@pytest.fixture(scope="session")
def django_db_modify_db_settings(request):
    from django.db import connections

    database = settings.DATABASES["default"]
    if request.config.getoption("--postgres"):
        database.update(dj_database_url.parse(request.getfixturevalue("postgres_url")))
        del connections["default"]
    else:
        # A file, so that threads and live servers lock it as they would in a real site.
        database["TEST"]["NAME"] = os.path.join(os.environ["TEST_DIR"], f"tests-{os.getpid()}.sqlite3")
        database["OPTIONS"] = {"init_command": "PRAGMA synchronous=OFF"}
        database["CONN_MAX_AGE"] = 0
