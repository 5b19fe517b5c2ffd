from tests.hosts.settings import *  # noqa: F403
from tests.hosts.settings import DJANGO_APPS

INSTALLED_APPS = [*DJANGO_APPS, "vote", "rest_framework", "tribe_trust", "tests.hosts.votes"]
ROOT_URLCONF = "tests.hosts.votes.urls"
