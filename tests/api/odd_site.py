"""A bare site with unhelpful defaults. `python odd_site.py APP FOLDER` prints what its callers meet."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import django
from django.conf import settings

APP, FOLDER = sys.argv[1:]
settings.configure(
    SECRET_KEY="test",
    ALLOWED_HOSTS=["testserver"],
    ROOT_URLCONF=__name__,
    USE_TZ=False,
    INSTALLED_APPS=[
        *("django.contrib.auth", "django.contrib.contenttypes", "rest_framework", "rest_framework.authtoken"),
        *{"tribe_trust", APP},
    ],
    MIDDLEWARE=[f"django.middleware.cache.{name}CacheMiddleware" for name in ("Update", "FetchFrom")],
    DATABASES={
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": f"{FOLDER}/site.sqlite3",
            "ATOMIC_REQUESTS": True,
            "OPTIONS": {"init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF"},
        }
    },
    REST_FRAMEWORK={
        "DEFAULT_AUTHENTICATION_CLASSES": ["rest_framework.authentication.TokenAuthentication"],
        "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.DjangoModelPermissions"],
        "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.AdminRenderer"],
        "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.FormParser"],
        "DEFAULT_VERSIONING_CLASS": "rest_framework.versioning.NamespaceVersioning",
        "ALLOWED_VERSIONS": ["v9"],
        "DEFAULT_THROTTLE_CLASSES": ["rest_framework.throttling.UserRateThrottle"],
        "DEFAULT_THROTTLE_RATES": {"user": "1/day"},
        "DEFAULT_PAGINATION_CLASS": "rest_framework.pagination.PageNumberPagination",
        "PAGE_SIZE": 1,
        "EXCEPTION_HANDLER": "builtins.print",
        "UNAUTHENTICATED_USER": None,
        "NON_FIELD_ERRORS_KEY": "general",
        "DATETIME_FORMAT": "%d.%m.",
        "DATETIME_INPUT_FORMATS": ["%d.%m."],
        "URL_FORMAT_OVERRIDE": "order",
    },
    SPECTACULAR_SETTINGS={
        "OAS_VERSION": "3.1.0",
        "CAMELIZE_NAMES": True,
        "COMPONENT_SPLIT_REQUEST": True,
        "POSTPROCESSING_HOOKS": ["builtins.print"],
    },
)
django.setup()

from django.contrib.auth.models import User  # noqa: E402
from django.core.management import call_command  # noqa: E402
from django.test import Client  # noqa: E402
from django.urls import include, path  # noqa: E402
from rest_framework.authtoken.models import Token  # noqa: E402

urlpatterns = [path("<slug:topic>/<int:tenant>/", include(f"{APP}.urls"))]
seen = {"imported": sorted(sys.modules)}
call_command("migrate", verbosity=0)
boss, *members = (
    Token.objects.create(user=User.objects.create(username=n, is_superuser=not n)) for n in range(9)
)


def call(token, method, route, body=None):
    headers = {"Authorization": f"Token {token}"} if token else {}
    data = "" if body is None else json.dumps(body)
    response = Client().generic(method, f"/shop/3/v1/{route}", data, "application/json", headers=headers)
    is_json = response.get("Content-Type") == "application/json"
    return response.status_code, response.json() if is_json else None


def vote(token):
    said = ("no", "yes") * 4
    return [call(token, "PUT", "topics/spam/my-opinions/1/", {"answer": answer})[0] for answer in said]


seen |= {
    route: [call(token, "GET", route) for token in (boss, None)] for route in ("schema/", "docs/", "me/data/")
}
if APP == "tribe_trust":
    call(boss, "POST", "topics/", {"name": "spam", "answers": ["yes", "no"], "secret": False})
    call(boss, "POST", "topics/spam/propositions/", {"propositions": [1, 2]})
    with ThreadPoolExecutor(len(members)) as pool:
        seen["votes"] = [status for statuses in pool.map(vote, members) for status in statuses]
    seen["results"] = call(members[0], "GET", "topics/spam/results/?order=proposition")
    seen["voters"] = [call(token, "GET", "topics/spam/opinions/")[0] for token in (boss, members[0], None)]
    seen["bad"] = call(members[0], "PUT", "topics/spam/my-opinions/1/", [])
print(json.dumps(seen))
