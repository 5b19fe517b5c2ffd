from django.contrib import admin
from django.http import HttpResponse
from django.urls import include, path

urlpatterns = [
    path("admin/", admin.site.urls),
    path("articles/<int:pk>/", lambda request, pk: HttpResponse("An article")),
    path("comments/", include("django_comments_xtd.urls")),
    path("trust/", include("tribe_trust.pages.urls")),
    path("api/", include("tribe_trust.urls")),
]
