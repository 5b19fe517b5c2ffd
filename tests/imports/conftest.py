import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

WRITES_OR_LOCKS = re.compile(r"\b(INSERT|UPDATE|DELETE|BEGIN|SAVEPOINT|KEY SHARE|pg_advisory\w+)\b")


@pytest.fixture(scope="session")
def csv_file():
    def make(header, rows, name="file.csv"):
        lines = [header, *(",".join(map(str, row)) for row in rows)]
        return SimpleUploadedFile(name, "\n".join(lines).encode())

    return make


@pytest.fixture(scope="session")
def checked():
    """Runs an importer as a check and then for real. The check must write nothing, and foretell the rest."""

    def outcome(importer, *arguments, **how):
        try:
            return importer(*arguments, **how)
        except Exception as error:
            return error

    def run(importer, *arguments, **how):
        with CaptureQueriesContext(connection) as queries:
            check = outcome(importer, *arguments, **how, dry_run=True)
        assert [each["sql"][:80] for each in queries if WRITES_OR_LOCKS.search(each["sql"])] == []
        done = outcome(importer, *arguments, **how)
        if isinstance(done, Exception):
            assert str(check) == str(done)
            raise done
        foretold = str(check).replace("Would create", "Created").replace("would be", "were")
        if hasattr(done, "notes"):
            foretold = foretold.removesuffix("\nDry run: nothing was kept.")
        assert foretold == re.sub(r"\nThis is import \d+\.$", "", str(done)).replace(" 1 was ", " 1 were ")
        return done

    return run
