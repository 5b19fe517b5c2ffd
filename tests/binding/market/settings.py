from tests.hosts.settings import *  # noqa: F403
from tests.hosts.settings import DJANGO_APPS

INSTALLED_APPS = [*DJANGO_APPS, "tests.binding.market", "rest_framework", "tribe_trust", "consuasor_advice"]
ROOT_URLCONF = "tests.binding.market.urls"
