from typing import Any

from django.apps import AppConfig, apps
from django.contrib.auth import get_user_model
from django.core.signals import request_finished, request_started
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.db.models.signals import post_delete, post_migrate
from django.utils.translation import gettext_lazy as _


class TribeTrustConfig(AppConfig):
    name = "tribe_trust"
    verbose_name = _("Trust")
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from tribe_trust import binding, checks  # noqa: F401
        from tribe_trust.common.jobs import dispatch
        from tribe_trust.services.personal import erase_deleted_user

        binding.activate()
        dispatch.note_celery_app()
        connection_created.connect(_connected)
        request_started.connect(_request_started)
        request_started.connect(dispatch.request_started)
        request_finished.connect(_request_finished)
        request_finished.connect(dispatch.request_finished)
        post_migrate.connect(_migrated, sender=self)
        # A delete through a proxy model is announced by the proxy.
        for model in apps.get_models():
            if model._meta.concrete_model is get_user_model()._meta.concrete_model:
                post_delete.connect(erase_deleted_user, sender=model)


def _connected(connection: BaseDatabaseWrapper, **kwargs: Any) -> None:
    from tribe_trust.common.db import sqlite, transactions

    if connection.vendor == "sqlite" and connection.alias == transactions.alias():
        sqlite.share_politely(connection)


def _request_started(environ: Any = None, scope: Any = None, **kwargs: Any) -> None:
    from tribe_trust.common.db import sqlite, transactions

    method = (environ or {}).get("REQUEST_METHOD") or (scope or {}).get("method")
    if method in ("GET", "HEAD", "OPTIONS"):
        sqlite.READING.add(transactions.connection())


def _request_finished(**kwargs: Any) -> None:
    from tribe_trust.common.db import sqlite, transactions

    sqlite.READING.discard(transactions.connection())


def _migrated(using: str, plan: Any = None, **kwargs: Any) -> None:
    """After an upgrade, scores are rebuilt with no further command."""
    from tribe_trust.common import jobs
    from tribe_trust.common.db.transactions import alias, is_migrated
    from tribe_trust.models import Topic
    from tribe_trust.services.erasures import adopt_erasures

    if plan and using == alias() and is_migrated() and Topic.objects.using(using).exists():
        adopt_erasures()
        jobs.schedule()
        jobs.wake()
