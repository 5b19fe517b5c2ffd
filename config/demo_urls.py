from django.urls import include, path

urlpatterns = [path("", include("config.forum.urls")), path("", include("config.urls"))]
