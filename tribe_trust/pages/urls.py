"""`path("trust/", include("tribe_trust.pages.urls"))`"""

from django.urls import path

from tribe_trust.pages import views

app_name = "trust_pages"
urlpatterns = [
    path("", views.standing, name="standing"),
    path("notices/", views.notices, name="notices"),
    path("appeal/<str:topic>/", views.appeal, name="appeal"),
    path("appeal/<str:topic>/<path:key>/", views.appeal_item, name="appeal-item"),
    path("scores/", views.scoring, name="scoring"),
]
