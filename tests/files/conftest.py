import io

import pytest
from django.core.management import call_command


@pytest.fixture
def run(db, tmp_path):
    """`run("trust_import", "--topic", "t", file=text)` runs a command and returns what it printed."""

    def command(name, *arguments, file=None):
        if file is not None:
            (path := tmp_path / "input").write_bytes(file.encode() if isinstance(file, str) else file)
            arguments = (path, *arguments)
        call_command(name, *map(str, arguments), stdout=(out := io.StringIO()))
        return out.getvalue()

    return command
