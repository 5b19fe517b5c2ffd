from django.apps import AppConfig


class ShopConfig(AppConfig):
    name = "oscar_shop"

    def ready(self):
        from oscar_shop import bindings, recommendations  # noqa: F401
