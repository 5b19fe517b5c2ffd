from collections import Counter

import pytest
from django.contrib.auth.models import User

from config.forum import brigades, history, listings
from config.forum.models import Brigade, Post, Report, Vote, reports, votes
from tribe_trust import services
from tribe_trust.models import Group

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def post():
    votes.sync()
    reports.sync()
    return Post.objects.create(author=User.objects.create(username="member-001"), title="<b>Bold</b> plans")


def wording(post):
    return next(post.title.replace(place, "{}") for place in history.PLACES if place in post.title)


def test_the_migration_matches_the_models(command):
    assert "No changes" in command("makemigrations", "forum", "--check", "--dry-run")


def test_the_history_shows_what_was_put_into_it():
    history.populate()
    assert not Group.objects.current().exists()
    net = Counter()
    for vote in Vote.objects.all():
        net[vote.post_id] += vote.value
    assert all(post.net == net[post.pk] == round(post.trust_points) for post in listings.posts())
    assert min(history.PROPOSALS[wording(listings.plain()[0])]) < 0.5
    assert all(min(history.PROPOSALS[wording(post)]) > 0.5 for post in listings.ours("common_ground")[:10])
    hidden = list(listings.hidden_automatically())
    assert hidden
    assert {wording(post) for post in hidden} <= set(history.SPAM)

    shown = listings.ours("points")
    for aim, post in (("boost", list(shown)[-1]), ("report", shown[0])):
        before = brigades.standing(post)
        brigades.start(post, aim)
        after = brigades.standing(post)
        assert after.net + after.reports == before.net + before.reports + brigades.SIZE
        assert after.points == pytest.approx(before.points, abs=1)

    services.settle("forum-reports", hidden[0], "no")
    services.settle("forum-reports", hidden[1], "yes")
    assert hidden[0] in listings.ours("hot")
    assert hidden[1] not in [*listings.plain(), *listings.ours("hot"), *listings.hidden_automatically()]


def test_a_first_click_joins_and_a_repeated_one_changes_nothing(client, post):
    for value, points in (("1", 1), ("1", 1), ("-1", -1), ("", 0), ("", 0)):
        [shown] = client.post(f"/posts/{post.pk}/vote/", {"value": value}, follow=True).context["posts"]
        karma = shown.author.reputation_points
        assert (shown.net, shown.trust_points, karma) == pytest.approx((points,) * 3)
    for _ in range(2):
        assert client.post(f"/posts/{post.pk}/report/", follow=True).context["posts"] == [post]
    visitor = Report.objects.get().user
    assert (User.objects.count(), visitor.is_staff, visitor.has_usable_password()) == (2, False, False)


def test_a_visitor_whose_post_is_hidden_is_told_inside_the_forum(client, post):
    written = client.post("/posts/", {"title": "Cheap bikes"}, follow=True).context["posts"]
    [mine] = [each for each in written if each != post]
    Report.objects.create(user=post.author, post=mine)
    services.settle("forum-reports", mine, "yes")
    text = client.get("/trust/notices/").text
    assert all(words in text for words in ("Town forum", "Cheap bikes", "was hidden"))


def test_bad_input_is_refused_and_writes_nothing(client, post):
    assert client.post(f"/posts/{post.pk}/vote/", {"value": "5"}).status_code == 400
    assert client.post(f"/posts/{post.pk}/report/", {"reason": "boring"}).status_code == 400
    assert client.get(f"/posts/{post.pk}/vote/").status_code == 405
    assert client.post(f"/posts/{post.pk + 1}/report/").status_code == 404
    assert client.post("/brigade/", {"post": post.pk, "aim": "cheer"}).status_code == 400
    assert client.post("/brigade/", {"post": "none", "aim": "bury"}).status_code == 400
    assert (User.objects.count(), Vote.objects.count(), Brigade.objects.count()) == (1, 0, 0)
    assert "&lt;b&gt;Bold" in client.get("/?order=best&page=x").text


@pytest.mark.parametrize("address", ["https://example.com/", "//example.com/", "admin:index", ""])
def test_joining_leads_only_to_the_site(client, address):
    assert client.post("/join/", {"next": address}).url == "/"
