import os

from tests.hosts.settings import database

os.environ["DEMO_DIR"] = os.environ["HOST_DIR"]
os.environ.pop("CELERY_BROKER_URL", None)

from config.demo_settings import *  # noqa: F403

DATABASES = {"default": database("default")}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
