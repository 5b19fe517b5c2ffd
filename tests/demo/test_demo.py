import shutil

from tests.hosts.running import run_host


def test_the_demo(request, need):
    need(shutil.which("chromium"), "Chromium")
    run_host(request, "tests/demo")
