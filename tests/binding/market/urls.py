from django.contrib import admin
from django.urls import path

from tests.binding.market.models import Product

admin.site.register(Product)
urlpatterns = [path("admin/", admin.site.urls)]
