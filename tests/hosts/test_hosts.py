import shutil
from importlib.util import find_spec

import pytest

from tests.hosts.running import run_host

PACKAGES = {
    "shop": "oscar",
    "ratings": "star_ratings",
    "comments": "django_comments_xtd",
    "votes": "vote",
    "board": "spirit",
}


@pytest.mark.parametrize("host", PACKAGES)
def test_a_host_built_on_a_real_package(host, request, need):
    need(find_spec(PACKAGES[host]), PACKAGES[host])
    if host in ("comments", "board"):
        need(shutil.which("chromium") and find_spec("playwright"), "Chromium")
    run_host(request, f"tests/hosts/{host}", "--no-migrations")


@pytest.mark.parametrize("host", ["unusual", "alone"])
def test_a_host_with_uncommon_settings(host, request):
    run_host(request, f"tests/hosts/{host}")


@pytest.mark.parametrize("theme", ["", "unfold", "grappelli"])
def test_a_host_with_its_own_admin(theme, request, need, monkeypatch):
    need(shutil.which("chromium") and find_spec("playwright"), "Chromium")
    need(find_spec(theme or "django"), theme)
    monkeypatch.setenv("HOST_THEME", theme)
    run_host(request, "tests/hosts/themed", "--no-migrations")
