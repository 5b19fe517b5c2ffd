"""A host has its own settings, so its `case_*.py` files run in a pytest of their own."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def run_host(request, folder, *options):
    environment = {**os.environ, "HOST_DIR": str(request.getfixturevalue("tmp_path"))}
    environment.pop("HOST_POSTGRES", None)
    if request.config.getoption("--postgres"):
        environment["HOST_POSTGRES"] = request.getfixturevalue("postgres_url")
    command = [
        *(sys.executable, "-m", "pytest", folder, f"--ds={folder.replace('/', '.')}.settings"),
        *("--confcutdir", folder, "-o", "python_files=case_*.py", "-o", "pythonpath=. docs/examples"),
        *("-p", "pytest_django.plugin", "-p", "tests.hosts.fixtures", "-p", "no:cacheprovider"),
        *("-q", "--tb=short", *options),
    ]
    environment["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
