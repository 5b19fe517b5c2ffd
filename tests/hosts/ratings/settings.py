from tests.hosts.settings import *  # noqa: F403
from tests.hosts.settings import DJANGO_APPS

INSTALLED_APPS = [*DJANGO_APPS, "star_ratings", "rest_framework", "tribe_trust", "tests.hosts.ratings"]
ROOT_URLCONF = "tests.hosts.ratings.urls"
STAR_RATINGS_CLEARABLE = True
