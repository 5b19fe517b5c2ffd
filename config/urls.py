from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:tribe_trust_dashboard_changelist")),
    path("admin/", admin.site.urls),
    path("trust/", include("tribe_trust.pages.urls")),
    path("api/trust/", include("tribe_trust.urls")),
    path("api/advice/", include("consuasor_advice.urls")),
]
