from django.urls import include, path

app_name = "consuasor_advice"
urlpatterns = [path("v1/", include("consuasor_advice.api.v1"))]
