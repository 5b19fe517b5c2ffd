"""What a user installs, and the manual's code run against it in a new site."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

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


class NewSite:
    def __init__(self, wheel, folder):
        zipfile.ZipFile(wheel).extractall(folder / "installed")
        self.folder = folder / "site"
        self.folder.mkdir()
        self.env = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
        self.env["PYTHONPATH"] = str(folder / "installed")
        self.python("-m", "django", "startproject", "mysite", ".")

    def python(self, *arguments):
        done = subprocess.run(
            [sys.executable, *arguments], cwd=self.folder, env=self.env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def shell(self, code):
        return self.python("manage.py", "shell", "--verbosity=0", "--command", code)

    def follow(self, page):
        """A block that starts with a file's name is added to that file; other code is run."""
        output = ""
        for language, code in re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / page).read_text(), re.S | re.M):
            if named := re.match(r"# ([\w/]+\.(?:py|csv))\n", code):
                with (self.folder / named[1]).open("a") as file:
                    file.write(code[named.end() :])
            elif language == "python":
                output += self.shell(code)
            elif language == "sh":
                commands = [line.split("#")[0].split() for line in code.splitlines()]
                output += "".join(self.python(*words[1:]) for words in commands if words[:1] == ["python"])
        return output


@pytest.fixture
def new_site(wheel, tmp_path):
    return NewSite(wheel, tmp_path)


def test_the_readme_works(new_site):
    assert "Applying tribe_trust.0001_initial" in new_site.follow("README.md")


def test_the_quickstart_works_and_its_addresses_show_the_results(new_site):
    assert "post-3,yes," in new_site.follow("docs/quickstart.md")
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
