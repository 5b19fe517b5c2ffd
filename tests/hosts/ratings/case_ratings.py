import pytest
from django.contrib.contenttypes.models import ContentType
from star_ratings.models import Rating, UserRating

from tests.hosts.ratings.models import Cinema, Film, films
from tribe_trust.binding import status
from tribe_trust.models import Proposition

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def rate(client):
    def post(item, user, **form):
        client.force_login(user)
        url = f"/ratings/{ContentType.objects.get_for_model(item).pk}/{item.pk}/"
        assert client.post(url, form, headers={"x-requested-with": "XMLHttpRequest"}).status_code == 200

    return post


def test_ratings_are_followed_two_hops_away(rate, users, said, pair, command):
    assert "no issues" in command("check")
    film, cinema = Film.objects.create(pk=7, uploader=users[5]), Cinema.objects.create(pk=7)
    rate(cinema, users[1], score=1)
    rate(film, users[5], score=5)
    rate(film, users[0], score=2)
    rate(film, users[0], score=4)
    assert said("films") == {pair(film, users[0]): 4}
    assert films.top(Film.objects)[0].trust_opinions == 1
    rate(film, users[0], clear=True)
    assert said("films") == {}


def test_a_score_of_99_is_stored_by_the_host_and_reported_by_us(rate, users, said, pair, command):
    film = Film.objects.create()
    rate(film, users[0], score=3)
    rate(film, users[1], score=99)
    assert Rating.objects.get().average == 51
    assert said("films") == {pair(film, users[0]): 3}
    assert status()[0]["bad_rows"] == 1
    assert "99 is not between 1 and 5" in command("trust_sync")


def test_anonymous_ratings_share_a_source(said, pair):
    film = Film.objects.create()
    for score in (2, 3, 5):
        UserRating.objects.create(rating=Rating.objects.for_instance(film), score=score, ip="192.0.2.1")
    assert said("films") == {pair(film, None): 3}


def test_either_hop_can_be_deleted(rate, users, said):
    first, second = Film.objects.create(), Film.objects.create()
    for film in (first, second):
        rate(film, users[0], score=3)
    Rating.objects.for_instance(first).delete()
    second.delete()
    assert UserRating.objects.count() == 1
    assert said("films") == {}
    assert films.sync().differences == 0
    assert list(Proposition.objects.values_list("key", flat=True)) == [str(first.pk)]
