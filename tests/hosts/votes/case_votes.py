import pytest
from django.contrib.auth.models import User
from django.contrib.contenttypes.models import ContentType
from django.template import Context, Template
from django.utils.html import strip_tags
from vote.models import DOWN, Vote

from tests.hosts.votes.models import Post, votes
from tribe_trust import queries, services
from tribe_trust.binding import with_reputation, with_tier
from tribe_trust.binding.serializers import TrustField
from tribe_trust.models import Tier

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def posts(users):
    """With 3, 0 and -1 points."""
    liked, unrated, disliked = (Post.objects.create(author=author) for author in users[3:])
    for user in users[:4]:
        liked.votes.up(user.pk)
    disliked.votes.down(users[0].pk)
    return [liked, unrated, disliked]


def shown(tag, each):
    return strip_tags(
        Template("{% load tribe_trust %}{% " + tag + " each 'votes' %}").render(Context({"each": each}))
    ).strip()


def test_votes_are_followed(posts, users, said, pair, command):
    assert "tribe_trust." not in command("check")
    posts[0].votes.down(users[0].pk)
    posts[0].votes.delete(users[1].pk)
    assert said("votes") == {
        pair(posts[0], users[0]): "no",
        pair(posts[0], users[2]): "yes",
        pair(posts[2], users[0]): "no",
    }
    assert votes.sync().differences == 0


@pytest.mark.parametrize("by", ["points", "low", "score", "common_ground"])
def test_a_post_without_votes_sorts_above_a_disliked_one(posts, by):
    listed = votes.annotate(Post.objects.all())
    assert votes.top(Post.objects, by=by) == list(listed.order_by(f"trust_{by}"))[::-1] == posts
    assert (votes.top(Post.objects, 1, by), list(listed.order_by(f"trust_{by}")[:1])) == (
        posts[:1],
        posts[2:],
    )


def test_a_post_without_votes_has_no_age_and_is_the_least_hot(posts):
    liked, unrated, disliked = posts
    assert votes.top(Post.objects, by="hot") == [liked, disliked, unrated]


def test_points_are_filtered_and_shown(posts):
    assert set(votes.annotate(Post.objects.all()).filter(trust_points__gte=0)) == set(posts[:2])
    for listed in (posts, votes.top(Post.objects)):
        assert [shown("trust_badge", each) for each in listed] == [
            "3 points (3 votes)",
            "0 points",
            "-1 point (1 vote)",
        ]
    assert TrustField("votes").to_representation(votes.top(Post.objects)[0])["points"] == 3


def test_members_are_sorted_by_karma_and_filtered_by_tier(posts, users, django_assert_num_queries):
    writers = with_reputation(User.objects.filter(pk__gte=users[3].pk), "votes")
    assert list(writers.order_by("-reputation_low")) == [users[3], users[5], users[4]]
    with django_assert_num_queries(1):
        badges = [shown("reputation_badge", each) for each in writers.order_by("-reputation_points")]
    assert (
        badges
        == [shown("reputation_badge", each) for each in users[3:]]
        == ["3 points", "0 points", "-1 point"]
    )
    services.vouch(users[1])
    assert list(with_tier(User.objects.all(), "votes").filter(tier__gte=Tier.ESTABLISHED)) == [users[1]]
    assert with_tier(User.objects.all(), "votes").filter(tier=Tier.NEW).count() == 5


def test_a_change_of_author_is_followed_and_an_erased_one_stays_out(posts, users):
    posts[0].author = users[4]
    posts[0].save()
    services.revise()
    assert (queries.reputation("votes", users[3]), queries.reputation("votes", users[4]).points) == (None, 4)
    services.erase_person(users[4])
    assert votes.sync().differences == 0
    assert queries.reputation("votes", users[4]) is None


def test_a_disliked_post_costs_karma_however_its_rows_go(posts, users):
    disliked, key = posts[2], posts[2].pk
    row = {"user_id": users[0].pk, "content_type": ContentType.objects.get_for_model(Post), "action": DOWN}
    disliked.delete()
    # With a generic key, a host may leave the rows behind, and delete them later.
    Vote.objects.bulk_create([Vote(object_id=key, **row)], ignore_conflicts=True)
    assert votes.sync().differences == 0
    Vote.objects.filter(object_id=key).delete()
    services.revise()
    assert queries.reputation("votes", users[5]).points == -1
