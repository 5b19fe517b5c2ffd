from tests.hosts.settings import *  # noqa: F403
from tests.hosts.settings import DJANGO_APPS

INSTALLED_APPS = [
    *DJANGO_APPS,
    "django.contrib.sites",
    "django_comments_xtd",
    "django_comments",
    "rest_framework",
    "tribe_trust",
    "tests.hosts.comments",
]
ROOT_URLCONF = "tests.hosts.comments.urls"
COMMENTS_APP = "django_comments_xtd"
COMMENTS_XTD_APP_MODEL_OPTIONS = {
    "default": {"who_can_post": "all", "allow_flagging": True, "allow_feedback": True, "show_feedback": True}
}
