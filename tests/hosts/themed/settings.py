"""A user model with no `has_perms`, a second `AdminSite`, and the admin theme that HOST_THEME names."""

import os

from tests.hosts.settings import *  # noqa: F403
from tests.hosts.settings import DJANGO_APPS

THEMES = os.environ.get("HOST_THEME", "").split()
INSTALLED_APPS = [
    *THEMES,
    *DJANGO_APPS,
    "rest_framework",
    "tribe_trust",
    "consuasor_advice",
    "tests.hosts.themed",
]
ROOT_URLCONF = "tests.hosts.themed.urls"
AUTH_USER_MODEL = "themed.Member"
ALLOWED_HOSTS = ["127.0.0.1"]
