import pytest
from django.urls import reverse
from django_comments.models import CommentFlag
from django_comments_xtd.models import XtdComment

from tests.hosts.comments.models import Article, liked, reported
from tribe_trust import queries, services
from tribe_trust.binding import status
from tribe_trust.models import Proposition

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def comments(users):
    article = Article.objects.create()
    return [XtdComment.objects.create(content_object=article, site_id=1, user=users[5]) for _ in range(3)]


@pytest.fixture
def press(client):
    def post(button, comment, user):
        client.force_login(user)
        name = "comments-flag" if button == "report" else f"comments-xtd-{button}"
        assert client.post(reverse(name, args=[comment.pk])).status_code == 302

    return post


def test_switching_sides_keeps_the_new_side(comments, press, users, said, pair, command):
    assert "tribe_trust." not in command("check")
    for button, expected in (
        ("like", "yes"),
        ("dislike", "no"),
        ("report", "no"),
        ("like", "yes"),
        ("like", None),
    ):
        press(button, comments[0], users[0])
        assert said("liked").get(pair(comments[0], users[0])) == expected
    assert CommentFlag.objects.count() == 1
    assert (liked.sync().differences, status()[0]["bad_rows"]) == (0, 0)


def test_the_subclass_is_ranked_and_followed(comments, press, users, said):
    unrated, poor, good = comments
    press("like", unrated, users[5])
    for user in users[:3]:
        press("like", good, user)
        press("dislike", poor, user)
    assert liked.top(XtdComment.objects) == [good, unrated, poor]
    karma = queries.reputation("liked", users[5]).points
    poor.is_removed = True
    poor.save()
    assert queries.reputation("liked", users[5]).points == karma
    assert len(said("liked")) == 6


def test_deleting_a_comment_never_raises_its_authors_karma(comments, press, users, said):
    def karma():
        services.revise("liked")
        return queries.reputation("liked", users[5]).points

    good, spam, _ = comments
    press("like", good, users[0])
    for user in users[:3]:
        press("dislike", spam, user)
    assert karma() == pytest.approx(-2, abs=0.1)
    spam.delete()
    assert (liked.sync().differences, karma()) == (0, pytest.approx(-2, abs=0.1))
    assert liked.top(XtdComment.objects)[0] == good
    good.delete()
    assert karma() == pytest.approx(-3, abs=0.1)
    users[0].delete()
    assert len(said("liked")) == 2
    users[5].delete()
    liked.sync()
    assert not Proposition.objects.filter(topic__name="liked").exists()


def test_reports_hide_a_comment_once_upheld(comments, press, users, said):
    def visible():
        return list(reported.annotate(XtdComment.objects.order_by("pk")).filter(trust_hidden=False))

    press("like", comments[1], users[0])
    press("report", comments[0], users[0])
    assert (len(said("reported")), visible()) == (1, comments)
    services.settle("reported", comments[0], "yes")
    assert visible() == comments[1:]
    services.settle("reported", comments[0], "no")
    assert visible() == comments
    assert not queries.result("reported", comments[0]).reopened
