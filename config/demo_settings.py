"""The demo: the bare site, with the forum as its front page."""

from config.settings import *  # noqa: F403
from config.settings import INSTALLED_APPS

# First, so that its template for the member pages is the one that is found.
INSTALLED_APPS = ["config.forum", *INSTALLED_APPS]
ROOT_URLCONF = "config.demo_urls"
LOGIN_URL = "forum:join"
LOGOUT_REDIRECT_URL = "forum:front"
