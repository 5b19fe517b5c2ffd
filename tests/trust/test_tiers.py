"""Writing earns a tier as voting does, and everyone can be told what the next one takes."""

import time

import pytest
from django.contrib.auth.models import AnonymousUser, User

from tribe_trust import queries, services, signals
from tribe_trust.binding import with_tier
from tribe_trust.common import jobs
from tribe_trust.common.db.bulk import as_columns
from tribe_trust.core import fuse
from tribe_trust.models import Source, Tier

pytestmark = pytest.mark.django_db


@pytest.fixture
def writer():
    """They never vote. Twelve readers liked each of their posts, on fifteen days."""
    user, now = User.objects.create(username="writer"), time.time()
    services.create_topic("posts", kind="vote")
    services.add_propositions("posts", [f"p{day}" for day in range(15)], author=user)
    rows = [(f"r{n}", f"p{day}", "yes", now - 86_400 * 2 * day - n) for n in range(12) for day in range(15)]
    with jobs.postponed():
        services.record_opinions("posts", as_columns(("source", "proposition", "answer", "time"), rows))
    return user


def test_an_author_who_never_voted_has_a_tier_and_no_trust(writer, drain, admin_client):
    heard = []

    def hear(source, new, signal, **kwargs):
        heard.append((signal, source, new))

    for signal in (signals.tier_changed, signals.trust_changed):
        signal.connect(hear)
    services.revise()
    drain()
    key, tier = f"user:{writer.pk}", queries.tier("posts", writer)
    assert tier == fuse(**queries.facts("posts")).authors["tier"][0] > Tier.NEW
    assert with_tier(User.objects.all(), "posts").get(pk=writer.pk).tier == tier
    assert [each for each in heard if each[1] == key] == [(signals.tier_changed, key, tier)]
    assert not queries.source_scores("posts", [writer]).exists()
    progress = queries.tier_progress("posts", writer)
    assert (progress.tier, progress.next_tier) == (tier, tier + 1)
    assert 0 < progress.good_days <= 15
    source, reputation = Source.objects.get(key=key), queries.reputation("posts", writer)
    for page in (f"source/{source.pk}", f"reputation/{reputation.pk}"):
        text = admin_client.get(f"/admin/tribe_trust/{page}/change/").text
        assert f"{progress.next_tier.label}, takes {progress.days_to_next_tier} more" in text
    services.cast("posts", writer, "other", "yes")
    services.revise()
    drain()
    assert [each[0] for each in heard if each[1] == key].count(signals.trust_changed) == 1
    assert queries.source_scores("posts", [writer]).exists()


def test_what_the_next_tier_takes_for_strangers_the_banned_and_the_vouched(writer):
    services.create_topic("paper", method="tribe")
    services.ban("r0")
    services.vouch("r1")
    services.revise()

    def ahead(source, topic="posts"):
        progress = queries.tier_progress(topic, source)
        return progress.tier, progress.next_tier, progress.days_to_next_tier

    assert ahead("stranger") == (Tier.NEW, Tier.UNPROVEN, 2)
    assert ahead("r1") == (Tier.PROVEN, None, None)
    assert ahead("r0") == ahead(AnonymousUser()) == ahead("r2", "paper") == (Tier.NEW, None, None)
