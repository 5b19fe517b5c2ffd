"""Each of the forum's brigades fails on every post, in every order."""

import pytest

from config.forum import brigades, history, listings
from config.forum.history import WRONGLY_HIDDEN
from config.forum.models import Post, reports, votes
from tests.demo.sieges import BRIGADE, Siege
from tribe_trust import services
from tribe_trust.common import jobs
from tribe_trust.models import Fit, Group

pytestmark = pytest.mark.django_db(transaction=True)

# One member's vote adds a whole point.
# A whole brigade may do no more than break a tie.
NEGLIGIBLE = {"points": 0.05, "hot": 0.05, "common_ground": 0.005}


@pytest.fixture(autouse=True)
def forum():
    with jobs.postponed():
        history.populate()
    services.revise()


def posts():
    return [str(pk) for pk in Post.objects.values_list("pk", flat=True)]


def test_burying_and_boosting_move_no_post_and_are_shown():
    assert NEGLIGIBLE.keys() == listings.ORDERS.keys()
    siege = Siege(votes.topic)
    for post in posts():
        for answer in ("no", "yes"):
            refitted, groups = siege.refitted(post, answer)
            assert [sorted(each["sources"]) for each in groups] == [BRIGADE], (post, answer)
            for after in (siege.live(post, answer), refitted):
                for order, most in NEGLIGIBLE.items():
                    moved = max(abs(after[key][order] - was[order]) for key, was in siege.before.items())
                    assert moved < most, (post, answer, order)


def test_reporting_hides_and_reopens_no_post_and_is_shown():
    siege = Siege(reports.topic)
    for post in posts():
        before = siege.before.get(post, {"score": 0, "status": None})
        refitted, groups = siege.refitted(post, "yes")
        for after in (siege.live(post, "yes")[post], refitted[post]):
            assert after["score"] == pytest.approx(before["score"], abs=0.05), post
            assert (after["score"] > 1 - WRONGLY_HIDDEN) == (before["score"] > 1 - WRONGLY_HIDDEN), post
            assert not after["reopened"], post
        if before["status"] != "settled":
            assert [sorted(each["sources"]) for each in groups] == [BRIGADE], post


def test_through_the_site_too_and_they_join_no_camp():
    def camps():
        return Fit.objects.get(topic__name=votes.topic).summary["camps"]

    def scores(order):
        return {each.pk: getattr(each, f"trust_{order}") for each in listings.ours(order)}

    before, sizes = {order: scores(order) for order in NEGLIGIBLE}, camps()
    assert sum(sizes) == pytest.approx(history.MEMBERS, abs=5)
    ranked = list(listings.ours("points"))
    for aim, post in (("bury", ranked[-1]), ("boost", ranked[len(ranked) // 2]), ("report", ranked[0])):
        brigades.start(post, aim)
        for catch_up in (lambda: None, services.revise):
            catch_up()
            for order, most in NEGLIGIBLE.items():
                assert scores(order) == pytest.approx(before[order], abs=most), (aim, order)
        assert camps() == sizes
        assert Group.objects.current().get(propositions__key=post.pk).size == brigades.SIZE
        brigades.call_off()
        services.revise()
