"""Votes, flags, authors and tiers, and what a secret topic keeps back."""

import pytest
from rest_framework.response import Response
from rest_framework.test import APIRequestFactory, force_authenticate
from rest_framework.views import APIView

from tribe_trust import queries, services
from tribe_trust.api.tiers import HasTier
from tribe_trust.common import jobs
from tribe_trust.exceptions import NotFound
from tribe_trust.models import Tier

AUTHORS = {"authors": [{"proposition": key, "source": f"by-{key}"} for key in ("liked", "new", "disliked")]}


def test_a_vote_topic_is_open_and_ranks_what_is_new_above_what_is_disliked(boss, member, votes):
    assert boss.post("topics/", {"name": "t", "kind": "vote"}).json()["secret"] is False
    assert boss.post("topics/t/authors/", AUTHORS).json()["new"] == 3
    votes("t", liked=["yes"] * 2, disliked=["no"])
    for order in ("-points", "-low", "-common_ground", "-hot"):
        assert member.keys("topics/t/results/", order=order, limit=1) == ["liked", "new", "disliked"]
    assert member.keys("topics/t/results/", min_points=0) == ["liked", "new"]
    karma = [
        (each["source"], each["points"])
        for each in member.walk("topics/t/authors/", order="-points", limit=1)
    ]
    assert karma == [("by-liked", 2), ("by-new", 0), ("by-disliked", -1)]
    assert member.get("topics/t/results/", {"hidden": "true"}).status_code == 400


def test_a_flag_topic_lists_what_is_hidden_and_keeps_its_authors_from_members(boss, member, votes):
    boss.post("topics/", {"name": "t", "kind": "flag", "wrongly_hidden": 0.1})
    votes("t", bad=["yes"], fine=["yes"])
    services.settle("t", "bad", "yes")
    assert [boss.keys("topics/t/results/", hidden=each) for each in ("true", "false")] == [["bad"], ["fine"]]
    assert [each["hidden"] for each in member.walk("topics/t/results/")] == [True, None]
    assert (member.get("topics/t/authors/").status_code, boss.get("topics/t/authors/").status_code) == (
        403,
        200,
    )


def observe(member):
    paths = [
        "results/",
        "results/p/",
        "results/?order=-low",
        "results/?min_opinions=9",
        "authors/?order=-low",
    ]
    replies = [member.get(f"topics/t/{path}") for path in paths]
    explained = member.read("topics/t/explanations/p/")["distribution"]
    return [reply.get("ETag") or reply.json() for reply in replies], explained


@pytest.mark.parametrize(
    ("settings", "good", "bad"),
    [({}, "yes", "no"), ({"scale": (1, 5)}, 4, 1), ({"kind": "vote", "secret": True}, "yes", "no")],
)
def test_what_members_read_moves_only_once_enough_people_have_changed_it(member, votes, settings, good, bad):
    services.create_topic("t", **settings)
    services.add_propositions("t", ["p", "q"], author="writer")
    votes("t", p=[good] * 8, q=[good] * 7 + [bad])
    before = observe(member)
    assert before[0][-1]["results"][0]["score"] is not None
    changes = [
        *(lambda said=said: services.cast("t", "fickle", "p", said) for said in (good, bad) * 3),
        lambda: services.cast("t", "voter0", "p", bad),
        lambda: services.withdraw("t", "voter1", "p"),
        lambda: services.ban("voter2"),
    ]
    for change in changes:
        change()
        jobs.drain()
        assert observe(member) == before
        services.revise()
        assert observe(member) == before
    services.cast("t", "voter3", "p", bad)
    assert member.read("topics/t/results/p/")["score"] == queries.result("t", "p").score
    services.revise()
    assert member.walk("topics/t/authors/")[0]["score"] == queries.reputation("t", "writer").score


def test_a_verdict_that_comes_and_goes_does_not_uncover_a_recent_vote(spam, member):
    services.cast(spam, "late", "clean", "yes")
    services.settle(spam, "clean", "yes")
    assert member.read("topics/spam/results/clean/")["answer"] == "yes"
    services.unsettle(spam, "clean")
    assert member.read("topics/spam/results/clean/")["withheld"]


def test_secrecy_is_the_topic_s_own(spam, member, boss):
    boss.patch("topics/spam/", {"secret": False})
    services.cast(spam, "late", "clean", "no")
    jobs.drain()
    assert member.read("topics/spam/results/quiet/")["opinions"] == 1
    assert member.read("topics/spam/results/clean/")["opinions"] == 7


def test_a_tier_gates_a_view(spam, member):
    def status(topic, user):
        class Gated(APIView):
            permission_classes = [HasTier.on(topic, Tier.ESTABLISHED)]

            def get(self, request):
                return Response()

        request = APIRequestFactory().get("/")
        force_authenticate(request, user)
        return Gated.as_view()(request).status_code

    assert (status("spam", member.user), member.read("topics/spam/my-tier/")["tier"]) == (403, 0)
    services.vouch(member.user)
    top = {"tier": 3, "good_days": 0, "next_tier": None, "days_to_next_tier": None}
    assert (status("spam", member.user), member.read("topics/spam/my-tier/")) == (200, top)
    assert status("spam", None) == 403
    with pytest.raises(NotFound, match="'misspelt'"):
        status("misspelt", member.user)
