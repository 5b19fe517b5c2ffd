import pytest
from django.contrib.auth.models import Permission, User
from django.test import Client
from django.urls import reverse

from tribe_trust import services

HONEST = ["ann", "bob", "cat"]


@pytest.fixture
def url():
    """`url("source_change", 7)`, or `url("domain_files", app="consuasor_advice")`."""
    return lambda view, *args, app="tribe_trust": reverse(f"admin:{app}_{view}", args=args)


@pytest.fixture
def staff(db):
    """A signed-in client with these permissions. "view" stands for every view permission, "all" for all."""

    def make(*codenames):
        user = User.objects.create(username=f"staff{User.objects.count()}", is_staff=True)
        permissions = Permission.objects.filter(codename__in=codenames)
        if "view" in codenames:
            permissions |= Permission.objects.filter(codename__startswith="view_")
        user.user_permissions.set(Permission.objects.all() if "all" in codenames else permissions)
        client = Client()
        client.force_login(user)
        client.user = user
        return client

    return make


@pytest.fixture
def spam(db):
    """Three sources say no to each of six posts, and `eve` says yes."""
    topic = services.create_topic("spam", answers=["yes", "no"], method="tribe")
    rows = [
        (source, f"post{n}", "yes" if source == "eve" else "no")
        for n in range(6)
        for source in [*HONEST, "eve"]
    ]
    services.record_opinions(
        topic, dict(zip(("source", "proposition", "answer"), map(list, zip(*rows, strict=True)), strict=True))
    )
    services.revise()
    return topic
