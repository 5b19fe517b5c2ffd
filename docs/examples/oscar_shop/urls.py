from django.apps import apps
from django.conf import settings
from django.conf.urls.static import static
from django.contrib import admin
from django.urls import include, path

from oscar_shop import views

urlpatterns = [
    path("best/", views.BestRated.as_view(), name="best-rated"),
    path("best/<int:pk>/", views.advice_on, name="advice"),
    path("sellers/", views.BestSellers.as_view(), name="sellers"),
    path("admin/", admin.site.urls),
    path("i18n/", include("django.conf.urls.i18n")),
    path("", include(apps.get_app_config("oscar").urls[0])),
    *static(settings.MEDIA_URL, document_root=settings.MEDIA_ROOT),
]
