"""The demo: the bare site, with the forum as its front page."""

from config.settings import *  # noqa: F403
from config.settings import INSTALLED_APPS

INSTALLED_APPS = [*INSTALLED_APPS, "config.forum"]
ROOT_URLCONF = "config.demo_urls"
LOGIN_URL = "forum:join"
LOGOUT_REDIRECT_URL = "forum:front"
