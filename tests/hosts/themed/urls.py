from django.conf import settings
from django.contrib import admin
from django.urls import include, path

import consuasor_advice.admin
import tribe_trust.admin

office = admin.site.__class__(name="office")
tribe_trust.admin.register(office)
consuasor_advice.admin.register(office)

urlpatterns = [path("admin/", admin.site.urls), path("office/", office.urls)]
if "grappelli" in settings.INSTALLED_APPS:
    urlpatterns.append(path("grappelli/", include("grappelli.urls")))
