"""How much installing the apps adds to a site's start-up: `django.setup()`, and then loading its URLs.

python -m benchmarks.startup
"""

import os
import statistics
import subprocess
import sys
import tempfile

SITE = """
import sys, time, types, django
from django.conf import settings

ours = sys.argv[1:]
contrib = [f"django.contrib.{name}" for name in ("admin", "auth", "contenttypes", "sessions", "messages")]
settings.configure(
    INSTALLED_APPS=[*contrib, "rest_framework", *ours],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
    SECRET_KEY="benchmark",
)
start = time.process_time()
django.setup()
ready = time.process_time()
from django.contrib import admin
from django.urls import include
import rest_framework.views
admin.site.urls, [include(f"{app}.urls") for app in ours]
print(ready - start, time.process_time() - start)
"""
RUNS = 15


def start(cache: str, *apps: str) -> list[float]:
    # An installed package has its bytecode compiled, so this one gets to keep it too.
    env = os.environ | {"PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
    output = subprocess.run(
        [sys.executable, "-c", SITE, *apps], capture_output=True, check=True, env=env
    ).stdout
    return [float(each) * 1000 for each in output.split()]


def main() -> None:
    sites = {"bare": (), "tribe_trust": ("tribe_trust",), "both apps": ("tribe_trust", "consuasor_advice")}
    with tempfile.TemporaryDirectory() as cache:
        runs = [[start(cache, *apps) for apps in sites.values()] for _ in range(RUNS + 1)][1:]
    for index, name in list(enumerate(sites))[1:]:
        setup, urls = (statistics.median(run[index][part] - run[0][part] for run in runs) for part in (0, 1))
        print(f"{name}: setup +{setup:.0f} ms, with URLs +{urls:.0f} ms (target 100)")


if __name__ == "__main__":
    main()
