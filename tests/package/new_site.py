"""A new Django site with the wheel installed, which follows a page of the manual as a reader would."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
# A block of code, with the prose before it.
BLOCK = re.compile(r"(.*?)^```(\w+)\n(.*?)^```", re.S | re.M)
FILE_NAME = re.compile(r"\{?# ([\w/]+\.(?:py|csv|html))(?: #\})?\n")
LOCAL_ADDRESS = re.compile(r"<http://127\.0\.0\.1:8000(/\S*)>")
PRINT_PAGE = """
from django.test import Client
from django.utils.html import strip_tags

print(strip_tags(Client(SERVER_NAME="localhost").get({path!r}).text))
"""


def lines(text):
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


class NewSite:
    def __init__(self, wheel, folder):
        zipfile.ZipFile(wheel).extractall(folder / "installed")
        self.folder = folder / "site"
        self.folder.mkdir()
        self.env = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
        self.env["PYTHONPATH"] = str(folder / "installed")
        self.python("-m", "django", "startproject", "mysite", ".")

    def python(self, *arguments, stdin=None):
        command = [sys.executable, *arguments]
        done = subprocess.run(
            command, cwd=self.folder, env=self.env, stdin=stdin, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def shell(self, code):
        script = self.folder / "script.py"
        script.write_text(code)
        with script.open() as file:
            return self.python("manage.py", "shell", "-v0", stdin=file)

    def follow(self, page):
        """Returns all that the page's code printed.

        A block that starts with a file's name is added to that file, and other code is run. A `text` block
        must be what the block before it printed, or else the page whose address stands between the two.
        """
        printed = []
        for prose, language, code in BLOCK.findall((ROOT / page).read_text()):
            if named := FILE_NAME.match(code):
                self.append(named[1], code[named.end() :])
            elif language == "python":
                printed.append(self.shell(code))
            elif language == "sh":
                commands = [line.split("#")[0].split() for line in code.splitlines()]
                ours = [words[1:] for words in commands if words[:1] == ["python"]]
                printed.append("".join(self.python(*arguments) for arguments in ours))
            elif language == "text":
                if address := LOCAL_ADDRESS.search(prose):
                    printed.append(self.shell(PRINT_PAGE.format(path=address[1])))
                assert lines(printed[-1]) == lines(code), f"{page} says:\n{code}\nbut got:\n{printed[-1]}"
        return "".join(printed)

    def append(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a") as file:
            file.write(text)
