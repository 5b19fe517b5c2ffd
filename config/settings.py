"""A bare site with both apps, which the demo, the tests and the benchmarks build on.

It has SQLite and no broker, unless DATABASE_URL and CELERY_BROKER_URL say otherwise.
"""

import os
from pathlib import Path

import dj_database_url
from django.core.management.utils import get_random_secret_key

STATE_DIR = Path(os.environ.get("DEMO_DIR", Path(__file__).resolve().parent.parent / ".demo"))
STATE_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)

_secret = STATE_DIR / "secret-key"
if not _secret.exists():
    _secret.write_text(get_random_secret_key())
SECRET_KEY = _secret.read_text()

DEBUG = os.environ.get("DEBUG") == "1"
ALLOWED_HOSTS = ["127.0.0.1", "localhost"]
ROOT_URLCONF = "config.urls"
STATIC_URL = "static/"
LOGIN_URL = "admin:login"
TIME_ZONE = "UTC"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "rest_framework",
    "tribe_trust",
    "consuasor_advice",
    "config",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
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
DATABASES = {
    "default": dj_database_url.config(
        default=f"sqlite:///{STATE_DIR / 'demo.sqlite3'}", conn_max_age=60, conn_health_checks=True
    )
}
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"console": {"class": "logging.StreamHandler"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
}

CELERY_BROKER_URL = os.environ.get("CELERY_BROKER_URL")
CELERY_BEAT_SCHEDULE = {
    "trust": {"task": "tribe_trust.tasks.tick", "schedule": 10, "options": {"expires": 10}}
}
TRIBE_TRUST = {"WORKER": "celery" if CELERY_BROKER_URL else "inline"}
