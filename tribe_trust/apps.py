from django.apps import AppConfig, apps
from django.contrib.auth import get_user_model
from django.db.models.signals import post_delete
from django.utils.translation import gettext_lazy as _


class TribeTrustConfig(AppConfig):
    name = "tribe_trust"
    verbose_name = _("Trust")
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from tribe_trust import binding, checks  # noqa: F401
        from tribe_trust.services.personal import erase_deleted_user

        binding.activate()
        # A delete through a proxy model is announced by the proxy.
        for model in apps.get_models():
            if model._meta.concrete_model is get_user_model()._meta.concrete_model:
                post_delete.connect(erase_deleted_user, sender=model)
