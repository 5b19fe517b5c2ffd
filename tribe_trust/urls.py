from django.urls import include, path

app_name = "tribe_trust"
urlpatterns = [path("v1/", include("tribe_trust.api.v1"))]
