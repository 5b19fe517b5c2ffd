from django.urls import URLPattern

app_name = "consuasor_advice"
urlpatterns: list[URLPattern] = []
