from django.contrib.auth.views import LogoutView
from django.urls import path

from config.forum import views

app_name = "forum"
urlpatterns = [
    path("", views.front, name="front"),
    path("join/", views.join, name="join"),
    path("leave/", LogoutView.as_view(), name="leave"),
    path("posts/", views.write, name="write"),
    path("posts/<int:pk>/vote/", views.vote, name="vote"),
    path("posts/<int:pk>/report/", views.report, name="report"),
    path("brigade/", views.start_brigade, name="brigade"),
    path("brigade/call-off/", views.call_off_brigades, name="call-off"),
]
