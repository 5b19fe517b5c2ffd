"""Identifiers: where they come from, and how little of them is kept."""

import io
import random
import time

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.test import RequestFactory

from tribe_trust import services
from tribe_trust.common import jobs
from tribe_trust.exceptions import InvalidInput
from tribe_trust.exchange.facts import export_facts, import_facts
from tribe_trust.identifiers import from_request, from_text
from tribe_trust.models import Identifier, Source

DAY = 86_400
REVIEW = (
    "I bought this kettle for my mother last spring and she has used it every single morning since. "
    "It boils quickly, pours without dripping and the handle stays cool. Best purchase of the year."
)


def digests(key):
    return set(Identifier.objects.filter(source__key=key).values_list("digest", flat=True))


@pytest.mark.parametrize(
    ("trusted", "peer", "forwarded", "expected"),
    [
        (None, "203.0.113.7", None, "203.0.113.7"),
        (None, "203.0.113.7", "198.51.100.1", None),
        (None, "10.0.0.2", None, None),
        (None, "127.0.0.1", "198.51.100.1", None),
        (None, "2001:db8:1:2:3:4:5:6", None, "2001:db8:1:2::/64"),
        (None, "::ffff:203.0.113.7", None, "203.0.113.7"),
        (0, "203.0.113.7", "198.51.100.1", "203.0.113.7"),
        (1, "", "192.0.2.66, 198.51.100.1", "198.51.100.1"),
        (1, "10.0.0.2", "198.51.100.1:4711", "198.51.100.1"),
        (1, "10.0.0.2", "[2001:db8::1]:4711", "2001:db8::/64"),
        (1, "203.0.113.7", None, None),
        (1, "10.0.0.2", "198.51.100.1, 10.0.0.9", None),
        (2, "10.0.0.2", "198.51.100.1", None),
        (
            ["10.0.0.0/8", "203.0.113.0/24"],
            "10.0.0.2",
            "192.0.2.66, 198.51.100.1, 203.0.113.7",
            "198.51.100.1",
        ),
        (["10.0.0.0/8"], "203.0.113.7", "198.51.100.1", "203.0.113.7"),
        (["203.0.113.0/24"], "203.0.113.7", None, None),
        (["10.0.0.0/8"], "10.0.0.2", "192.0.2.66, unknown", None),
    ],
)
def test_only_trusted_proxies_are_believed(settings, trusted, peer, forwarded, expected):
    settings.TRIBE_TRUST = {"TRUSTED_PROXIES": trusted}
    headers = {"X-Forwarded-For": forwarded} if forwarded else {}
    request = RequestFactory().get("/", REMOTE_ADDR=peer, headers=headers)
    assert from_request(request) == ([f"address:{expected}"] if expected else [])


@pytest.mark.parametrize("wrong", [True, -1, "10.0.0.0/8", ["proxy"], ["0.0.0.0/0"]])
def test_proxies_that_make_no_sense_are_refused(settings, wrong):
    settings.TRIBE_TRUST = {"TRUSTED_PROXIES": wrong}
    with pytest.raises(ImproperlyConfigured, match="TRUSTED_PROXIES"):
        from_request(RequestFactory().get("/"))


def test_near_copies_share_an_identifier_and_other_texts_do_not():
    own = set(from_text(REVIEW))
    assert own == set(from_text(REVIEW.upper().replace(",", " ;")))
    for old, new in (("mother", "father"), ("kettle", "teapot"), ("year.", "year. Wow")):
        assert own & set(from_text(REVIEW.replace(old, new)))
    rng, words = random.Random(0), REVIEW.split()
    others = [each for _ in range(200) for each in from_text(" ".join(rng.sample(words, len(words))))]
    assert len(own | set(others)) == len(own) * 201


@pytest.mark.parametrize(
    "text",
    [None, "", "Great product, fast shipping, would definitely buy again. Recommended!", "Good! " * 99],
)
def test_a_stock_phrase_links_nobody(text):
    assert from_text(text) == []


def test_only_a_keyed_hash_and_the_type_are_stored(db, settings):
    services.identify("ann", ["card:4111-1111", "untyped-secret", "device:", "device:None"])
    services.identify("bob", ["card:4111-1111"])
    services.identify("anonymous", ["card:4111-1111"])
    (shared,) = digests("ann") & digests("bob")
    assert (shared[:5], Identifier.objects.count()) == ("card:", 3)
    kept = "".join(export_facts()) + str(services.export_person("ann"))
    assert not any(secret in kept for secret in ("4111-1111", "untyped"))
    settings.SECRET_KEY = "another site"
    services.identify("cat", ["card:4111-1111"])
    assert shared not in digests("cat")


@pytest.mark.parametrize("wrong", ["device:41", ["ann@example.com:443"], ["2001:db8::1"], ["a:" + "x" * 300]])
def test_a_bad_identifier_refuses_the_whole_vote(db, wrong):
    services.create_topic("spam", answers=["yes", "no"])
    with pytest.raises(InvalidInput, match="identifier"):
        services.cast("spam", "ann", "post", "yes", traits={"verified": True}, identifiers=wrong)
    assert not Source.objects.exists()


def test_they_expire_by_themselves_unless_seen_again(db, settings):
    now = time.time()
    for name, days in (("old", 80), ("renewed", 80), ("renewed", 1), ("renewed", 70), ("late", 91)):
        services.identify(name, ["device:1"], time=now - days * DAY)
    saved = "".join(export_facts())
    assert Identifier.objects.count() == 2
    settings.TRIBE_TRUST = settings.TRIBE_TRUST | {"IDENTIFIER_DAYS": 30}
    assert services.export_person("old")["identifiers"] == []
    jobs.schedule()
    jobs.drain()
    import_facts(io.BytesIO(saved.encode()))
    assert [each.source.key for each in Identifier.objects.all()] == ["renewed"]


def test_they_are_erased_with_the_person_and_restored_as_they_were(db):
    services.identify("ann", ["device:1", "plain"])
    before, saved = digests("ann"), "".join(export_facts())
    services.erase_person("ann")
    assert not Identifier.objects.exists()
    import_facts(io.BytesIO(saved.encode()))
    assert digests("ann") == before


def test_past_the_limit_the_oldest_go(db, monkeypatch):
    monkeypatch.setattr("tribe_trust.common.limits.IDENTIFIERS", 3)
    for age in (4, 1, 5, 2, 3):
        services.identify("ann", [f"day{age}:x"], time=time.time() - age * DAY)
    assert {each[:4] for each in digests("ann")} == {"day1", "day2", "day3"}


def test_accounts_stay_linked_when_the_secret_key_is_rotated(db, settings):
    services.identify("first", ["device:41", "card:7"])
    services.identify("second", ["device:41"])
    before = digests("second")
    settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS = "a new key", [settings.SECRET_KEY, "a new key"]

    assert services.identify("third", ["device:41"]).new == 1
    assert services.identify("first", ["device:41"]).new == 0
    assert digests("second") == digests("third") != before
    assert digests("third") < digests("first")
    assert Identifier.objects.count() == 4
