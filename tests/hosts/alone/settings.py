"""tribe_trust without consuasor_advice, and with nothing configured."""

from tests.hosts.settings import *  # noqa: F403
from tests.hosts.settings import DJANGO_APPS

INSTALLED_APPS = [*DJANGO_APPS, "rest_framework", "tribe_trust", "tests.hosts.alone"]
ROOT_URLCONF = "tests.hosts.alone.urls"
