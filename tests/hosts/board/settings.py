"""django-spirit, with the settings that its own project template gives."""

import os

from spirit.extra.project_template.project_name.settings import base

from tests.hosts.settings import *  # noqa: F403

INSTALLED_APPS = [*base.INSTALLED_APPS, "rest_framework", "tribe_trust", "tests.hosts.board"]
MIDDLEWARE, TEMPLATES, LOGIN_URL = base.MIDDLEWARE, base.TEMPLATES, base.LOGIN_URL
ROOT_URLCONF = "tests.hosts.board.urls"
CACHES = {
    name: {"BACKEND": "django.core.cache.backends.locmem.LocMemCache", "TIMEOUT": None}
    for name in base.CACHES
}
HAYSTACK_CONNECTIONS = {"default": {"ENGINE": "haystack.backends.simple_backend.SimpleEngine"}}
MEDIA_ROOT, MEDIA_URL = os.environ["HOST_DIR"], "/media/"
ST_SITE_URL = "http://localhost/"
