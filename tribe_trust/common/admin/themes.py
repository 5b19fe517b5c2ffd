"""What django-unfold and Grappelli need from our pages. Both replace the templates that ours extend."""

from typing import TYPE_CHECKING, Any

from django.apps import apps
from django.contrib import admin
from django.utils.module_loading import import_string

THEME = next((name for name in ("unfold", "grappelli") if apps.is_installed(name)), "")

if TYPE_CHECKING:
    ModelAdmin = admin.ModelAdmin[Any]
else:
    # Unfold's templates show actions and fields only with the forms and widgets of its own class.
    ModelAdmin = import_string("unfold.admin.ModelAdmin") if THEME == "unfold" else admin.ModelAdmin
