from django.urls import URLPattern

app_name = "tribe_trust"
urlpatterns: list[URLPattern] = []
