from django.apps import AppConfig
from django.contrib.auth.signals import user_logged_in
from django.db.models.signals import post_migrate
from django.utils.translation import gettext_lazy as _


class ConsuasorAdviceConfig(AppConfig):
    name = "consuasor_advice"
    verbose_name = _("Advice")
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from consuasor_advice import checks, jobs  # noqa: F401
        from consuasor_advice.services import guests, personal, upkeep
        from tribe_trust import signals

        signals.exporting_person.connect(personal.export_advice)
        signals.erasing_person.connect(personal.erase_advice)
        user_logged_in.connect(guests.signed_in)
        post_migrate.connect(upkeep.after_migration, sender=self)
