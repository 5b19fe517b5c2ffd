from django.contrib import admin
from django.urls import include, path

from tests.binding.market.models import Product

admin.site.register(Product, search_fields=["name"])
urlpatterns = [path("admin/", admin.site.urls), path("api/", include("tribe_trust.urls"))]
