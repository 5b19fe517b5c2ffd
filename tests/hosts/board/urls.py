from django.contrib import admin
from django.urls import include, path

urlpatterns = [
    path("admin/", admin.site.urls),
    path("trust/", include("tribe_trust.pages.urls")),
    path("api/", include("tribe_trust.urls")),
    path("", include("spirit.urls")),
]
