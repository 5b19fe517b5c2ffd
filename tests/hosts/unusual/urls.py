from django.contrib import admin
from django.http import HttpResponse
from django.urls import include, path

from tests.hosts.unusual.models import Visit


def visit(request, place):
    Visit.objects.create(member=request.user, place_id=place, mark=request.POST["mark"])
    if "fail" in request.POST:
        raise RuntimeError("The host's own fault")
    return HttpResponse()


urlpatterns = [
    path("visit/<place>/", visit),
    path("admin/", admin.site.urls),
    path("trust/", include("tribe_trust.urls")),
    path("advice/", include("consuasor_advice.urls")),
]
