from django.urls import include, path

urlpatterns = [path("ratings/", include("star_ratings.urls"))]
