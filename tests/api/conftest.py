import pytest
from django.contrib.auth import get_user_model
from django.contrib.auth.models import Permission
from django.core.cache import cache
from rest_framework.test import APIClient

from tribe_trust import services
from tribe_trust.common import jobs
from tribe_trust.common.api.throttling import local_counts
from tribe_trust.common.people import user_key


class Caller(APIClient):
    """Speaks JSON, to paths under the trust API."""

    default_format = "json"

    def generic(self, method, path, *args, **kwargs):
        whole = path if path.startswith(("/", "http")) else f"/api/trust/v1/{path}"
        return super().generic(method, whole, *args, **kwargs)

    def read(self, path, **query):
        response = self.get(path, query or None)
        assert response.status_code == 200, response.content
        return response.json()

    def walk(self, path, **query):
        page = self.read(path, **query)
        rows = page["results"]
        while page["next"]:
            page = self.read(page["next"])
            rows += page["results"]
        return rows

    def keys(self, path, **query):
        return [row["proposition"] for row in self.walk(path, **query)]


@pytest.fixture(autouse=True)
def no_counted_requests():
    cache.clear()
    local_counts.clear()


@pytest.fixture
def caller(db):
    """`caller("view_opinion")` is a new signed-in user with just that permission."""

    def make(*permissions, **fields):
        users = get_user_model().objects
        user = users.create(username=f"user{users.count()}", **fields)
        granted = Permission.objects.filter(content_type__app_label="tribe_trust", codename__in=permissions)
        assert len(granted) == len(permissions)
        user.user_permissions.set(granted)
        client = Caller()
        client.force_login(user)
        client.user, client.key = user, user_key(user.pk)
        return client

    return make


@pytest.fixture
def stranger(db):
    return Caller()


@pytest.fixture
def member(caller):
    return caller()


@pytest.fixture
def boss(caller):
    return caller(is_superuser=True)


@pytest.fixture
def votes(db):
    """`votes("spam", a=["yes", "no"])` records that voter0 said yes on a and voter1 said no."""

    def record(topic, **answers):
        rows = [(f"voter{n}", key, each) for key, said in answers.items() for n, each in enumerate(said)]
        columns = zip(("source", "proposition", "answer"), map(list, zip(*rows, strict=True)), strict=True)
        services.record_opinions(topic, dict(columns), replace=True)
        jobs.drain()

    return record


@pytest.fixture
def spam(votes):
    topic = services.create_topic("spam", answers=["yes", "no"])
    services.add_propositions(topic, ["empty"])
    votes("spam", busy=["yes"] * 7 + ["no"], clean=["no"] * 6, quiet=["yes"])
    return topic
