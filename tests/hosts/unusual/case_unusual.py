import random
from datetime import UTC, datetime

import pytest
from django.db import connections
from django.template import Context, Template

from consuasor_advice import queries as advice_queries
from consuasor_advice import services as advice
from tests.hosts import touring
from tests.hosts.unusual.models import Member, Place, Visit, marks
from tribe_trust import queries
from tribe_trust.binding import host_objects
from tribe_trust.exceptions import InvalidInput
from tribe_trust.models import Opinion, Source

pytestmark = pytest.mark.django_db(transaction=True, databases="__all__")


@pytest.fixture
def place():
    return Place.objects.create()


@pytest.fixture
def moderator():
    return Member.objects.create(email="moderator@example.com", is_staff=True, is_superuser=True)


def test_our_tables_are_only_where_the_router_puts_them(command):
    assert "no issues" in command("check")
    ours = [
        name for name in connections if "tribe_trust_opinion" in connections[name].introspection.table_names()
    ]
    assert ours == ["trust"]


def test_a_request_is_followed_only_if_it_commits(client, place, users, said, pair, faults_expected):
    client.force_login(users[0])
    with pytest.raises(RuntimeError):
        client.post(f"/visit/{place.pk}/", {"mark": "1", "fail": "1"})
    assert said("marks") == {}
    client.post(f"/visit/{place.pk.hex}/", {"mark": "7.3"})
    assert said("marks") == {pair(place, users[0]): 7.3}
    assert queries.result("marks", place).opinions == 1


def test_a_naive_time_is_in_the_sites_zone(place, users):
    Visit.objects.create(member=users[0], place=place, mark=5, at=datetime(2024, 1, 1, 5, 45))
    opinion = Opinion.objects.get()
    assert opinion.timestamp == datetime(2024, 1, 1, tzinfo=UTC).timestamp()
    assert opinion.time == datetime(2024, 1, 1, 5, 45)


def test_rows_that_outlive_their_user_do_not_bring_them_back(place, users):
    visit = Visit.objects.create(member=users[0], place=place, mark=5)
    users[0].delete()
    Visit.objects.get(pk=visit.pk).save()
    assert marks.sync().differences == 0
    assert not Source.objects.exists()


def test_objects_in_another_database_are_ranked(users, django_assert_num_queries):
    rng = random.Random(0)
    places = Place.objects.bulk_create(Place(region=number % 20) for number in range(200))
    Visit.objects.bulk_create(
        Visit(member=user, place=place, mark=rng.randint(0, 10))
        for place in places[20:]
        for user in users[:3]
    )
    marks.sync()
    lows = dict(queries.results("marks").values_list("key", "low"))
    for shown, count in ((Place.objects.all(), 20), (Place.objects.filter(region=3), 12)):
        expected = sorted((lows[str(each.pk)] for each in shown if str(each.pk) in lows), reverse=True)
        assert [each.trust_low for each in marks.top(shown, count)] == [*expected, None][:count]
    with pytest.raises(InvalidInput, match="another database"):
        marks.annotate(Place.objects.all())
    page = '{% load tribe_trust %}{% with_trust all "marks" as all %}'
    page += '{% for place in all %}{% trust_badge place "marks" %}{% endfor %}'
    with django_assert_num_queries(1, connection=connections["trust"]):
        assert Template(page).render(Context({"all": places})).count("3 opinions") == 180
    assert host_objects("marks", [str(places[0].pk)])[str(places[0].pk)].object == places[0]


def test_services_api_and_admin(client, place, users, moderator, command):
    for user in users:
        Visit.objects.create(member=user, place=place, mark=8)
    offer = advice.rerank("trips", ["hike", "swim"], advisee=users[1], goal="rest", adviser="guide")[0]
    advice.record_stages(offer.token, committed=True, executed=True, outcome=True)
    touring.vote_settle_and_erase(client, users, moderator)
    assert client.get(f"/trust/v1/topics/marks/results/{place.pk}/").json()["opinions"] == 5
    assert client.get("/advice/v1/domains/").json()["results"][0]["name"] == "trips"
    assert str(place) in touring.browse_admin(client, moderator)
    assert "marks" in command("trust_status")
    users[1].delete()
    assert not advice_queries.experiences("trips").exists()
