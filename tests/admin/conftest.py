import time
from random import Random

import pytest
from django.contrib.auth.models import Permission, User
from django.test import Client
from django.urls import reverse

from tribe_trust import services
from tribe_trust.common.db.bulk import as_columns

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


@pytest.fixture
def burst(db):
    """Twenty regulars rate thirty shops over three months. In one hour, forty new accounts bomb the best."""
    topic, now, day = services.create_topic("stars", scale=(1, 5), reviewed=True), time.time(), 86_400
    rng = Random(0)
    shops = [*(f"shop{n}" for n in range(29)), "bombed"]
    rows = [
        (
            f"regular{n}",
            shop,
            2 + place // 10 + rng.randrange(2),
            now - (95 - 3 * place) * day + n * 999,
        )
        for n in range(20)
        for place, shop in enumerate(shops)
    ]
    rows += [(f"bomber{n}", "bombed", 1, now - day + 90 * n) for n in range(40)]
    services.record_opinions(topic, as_columns(("source", "proposition", "answer", "time"), rows))
    services.revise()
    return topic.groups.get(kind="burst")


@pytest.fixture
def reports(db):
    """Three keen members' 30 reports were upheld, and two cranks' 30 dismissed. Each has one more waiting."""
    topic, start = services.create_topic("reports", kind="flag", wrongly_hidden=0.25), time.time() - 1e7
    keen, cranks = ["keen0", "keen1", "keen2"], ["crank0", "crank1"]
    cases = [
        (f"{name}{n}", who, said)
        for n in range(30)
        for name, who, said in (("bad", keen, "yes"), ("fine", cranks, "no"))
    ]
    opinions = [
        (source, case, "yes", start + 1e5 * n)
        for n, (case, who, _) in enumerate([*cases, ("petty", cranks, None), ("harmful", keen, None)])
        for source in who
    ]
    verdicts = [(case, said, start + 1e5 * n + 60) for n, (case, _, said) in enumerate(cases)]
    services.record_opinions(topic, as_columns(("source", "proposition", "answer", "time"), opinions))
    services.record_verdicts(topic, as_columns(("proposition", "answer", "time"), verdicts))
    services.revise()
    return topic


@pytest.fixture
def shills(db, monkeypatch):
    """Thirty customers rate fairly. Twelve shills praise the worst shops, and share devices in threes.

    Everyone is on one carrier. Nobody is marked yet, and the queue draws nothing at random.
    """
    monkeypatch.setattr("tribe_trust.queries.sampling.RANDOM_SHARE", 0)
    topic, rng = services.create_topic("stars", scale=(1, 5)), Random(0)
    rows = [
        (f"customer{n}", f"shop{shop}", 1 + shop // 7 + rng.randrange(2))
        for n in range(30)
        for shop in rng.sample(range(21), 8)
    ]
    rows += [(f"shill{n}", f"shop{shop}", 5) for n in range(12) for shop in rng.sample(range(7), 3)]
    services.record_opinions(topic, as_columns(("source", "proposition", "answer"), rows))
    shared = [(source, "address:carrier") for source, *_ in rows]
    shared += [(f"shill{n}", f"device:{n // 3}") for n in range(12)]
    services.record_identifiers(as_columns(("source", "identifier"), shared))
    services.revise()
    return topic


@pytest.fixture
def submit():
    """Opens a page, or a list's action, and sends its form with the state that it showed."""

    def send(client, address, form, **options):
        if "action" not in form:
            return client.post(address, form | {"seen": client.get(address).context["seen"]}, **options)
        seen = client.post(address, form).context["seen"]
        return client.post(address, form | {"seen": seen, "confirmed": ""}, **options)

    return send
