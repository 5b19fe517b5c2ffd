"""What the hosts' settings share. HOST_POSTGRES is a throwaway server's URL; without it they use SQLite."""

import os

import dj_database_url


def database(name):
    if url := os.environ.get("HOST_POSTGRES"):
        return {
            **dj_database_url.parse(url),
            "TEST": {"NAME": f"host_{os.getpid()}_{name}", "DEPENDENCIES": []},
        }
    path = os.path.join(os.environ["HOST_DIR"], f"{name}.sqlite3")
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": path,
        "OPTIONS": {"init_command": "PRAGMA synchronous=OFF; PRAGMA journal_mode=MEMORY"},
        "TEST": {"NAME": path, "DEPENDENCIES": []},
    }


SECRET_KEY = "only for tests"
DATABASES = {"default": database("default")}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
STATIC_URL = "/static/"
SITE_ID = 1
DJANGO_APPS = [
    f"django.contrib.{name}"
    for name in ("admin", "auth", "contenttypes", "sessions", "messages", "staticfiles")
]
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
