"""What a user installs, tried in a new site."""

import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
APPS = ("tribe_trust", "consuasor_advice")
HEAVY = ("numpy", "scipy", "ot", "celery", "pyoxigraph", "matplotlib", "openpyxl", "drf_spectacular")


def test_the_wheel_holds_all_of_both_apps_and_nothing_else(wheel):
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    files = [path for app in APPS for path in (ROOT / app).rglob("*") if path.is_file()]
    assert packed == {str(path.relative_to(ROOT)) for path in files if "__pycache__" not in path.parts}
    for app in APPS:
        assert f"{app}/py.typed" in packed
        assert f"{app}/migrations/0001_initial.py" in packed


def test_the_readme_and_a_first_topic_work(new_site):
    assert "Applying tribe_trust.0001_initial" in new_site.follow("README.md")
    new_site.follow("docs/how-to/find-the-right-answer.md")
    new_site.follow("docs/reference/python.md")
    assert "No changes" in new_site.python("manage.py", "makemigrations", "--check")
    new_site.shell(
        """
from django.contrib.auth.models import User
from django.test import Client

client, results = Client(SERVER_NAME="localhost"), "/api/trust/v1/topics/spam/results/"
assert client.get(results).status_code in (401, 403)
client.force_login(User.objects.create_superuser("moderator"))
assert b"post-3" in client.get(results).content
assert b"spam" in client.get("/admin/tribe_trust/dashboard/", follow=True).content
assert client.get("/api/trust/v1/docs/").status_code == 200
"""
    )
    loaded = new_site.shell(
        "import sys, mysite.urls, tribe_trust; print(tribe_trust.__file__, *sys.modules)"
    ).split()
    assert "installed" in loaded[0]
    assert not set(HEAVY).intersection(loaded)
