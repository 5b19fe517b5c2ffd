"""A UUID user with no username, naive times, three databases, atomic requests and odd DRF defaults."""

from tests.hosts.settings import *  # noqa: F403
from tests.hosts.settings import DJANGO_APPS, database

INSTALLED_APPS = [*DJANGO_APPS, "rest_framework", "tribe_trust", "consuasor_advice", "tests.hosts.unusual"]
ROOT_URLCONF = "tests.hosts.unusual.urls"
AUTH_USER_MODEL = "unusual.Member"
USE_TZ = False
TIME_ZONE = "Asia/Kathmandu"
DATABASES = {name: database(name) | {"ATOMIC_REQUESTS": True} for name in ("default", "votes", "trust")}
DATABASE_ROUTERS = ["tests.hosts.unusual.routing.Router"]
# The host's own apps are created straight from their models. Ours run their migrations.
MIGRATION_MODULES = dict.fromkeys(["admin", "auth", "contenttypes", "sessions"])
REST_FRAMEWORK = {
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.AllowAny"],
    "DEFAULT_AUTHENTICATION_CLASSES": ["rest_framework.authentication.SessionAuthentication"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.TemplateHTMLRenderer"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.FormParser"],
    "DEFAULT_PAGINATION_CLASS": "rest_framework.pagination.LimitOffsetPagination",
    "DEFAULT_VERSIONING_CLASS": "rest_framework.versioning.NamespaceVersioning",
    "ALLOWED_VERSIONS": ["2020"],
    "PAGE_SIZE": 1,
    "UNAUTHENTICATED_USER": None,
    "DATETIME_FORMAT": "%d.%m.%y",
    "STRICT_JSON": False,
    "NON_FIELD_ERRORS_KEY": "oops",
}
