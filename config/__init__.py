"""The demo site."""

import os

if os.environ.get("CELERY_BROKER_URL"):
    from config import celery  # noqa: F401
