import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.package.new_site import NewSite

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def wheel(tmp_path_factory, request):
    if request.config.getoption("--postgres"):
        pytest.skip("the wheel is tested in the SQLite run")
    # From a copy, so that an earlier build's files cannot slip in.
    source = tmp_path_factory.mktemp("source")
    for name in ("tribe_trust", "consuasor_advice", "config", "tests"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", source], check=True, capture_output=True
    )
    return next(source.glob("dist/*.whl"))


@pytest.fixture
def new_site(wheel, tmp_path):
    return NewSite(wheel, tmp_path)
