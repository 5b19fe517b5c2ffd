"""Visitors who have not signed in."""

import pytest
from django.contrib.auth import login, logout
from django.contrib.auth.models import AnonymousUser, User
from django.contrib.sessions.backends.db import SessionStore
from django.utils.functional import SimpleLazyObject

from consuasor_advice import queries, services
from consuasor_advice.models import Advisee, Experience, Merge
from tests.advice.test_advice_api import caller
from tribe_trust.exceptions import InvalidInput, NotFound
from tribe_trust.services import erase_person

pytestmark = pytest.mark.django_db

ASKING = {"adviser": "site", "goal": "kept"}


@pytest.fixture
def visit(rf):
    def new():
        request = rf.get("/")
        request.user, request.session = SimpleLazyObject(AnonymousUser), SessionStore()
        return request

    return new


@pytest.fixture
def ann():
    return User.objects.create(username="ann")


def offered(advisee, domain="shop", **options):
    return services.rerank(domain, ["hat", "cap"], advisee=advisee, **ASKING, **options)


def owners():
    return set(Experience.objects.values_list("advisee__key", flat=True))


def test_a_guest_is_recognised_by_their_session_and_owns_their_tokens(visit):
    guest, other = visit(), visit()
    hat = offered(guest)[0]
    assert offered(guest)[0].advisee == hat.advisee != offered(other)[0].advisee
    with pytest.raises(NotFound):
        services.record_stages(hat.token, committed=True, advisee=other)
    assert services.record_stages(hat.token, committed=True, advisee=guest).new == 1


def test_an_anonymous_user_gets_a_list_and_may_use_only_guests_tokens(visit, ann):
    nobody = visit().user
    hat, cap = offered(nobody, show=2)
    assert hat.advisee == cap.advisee != offered(nobody)[0].advisee
    assert queries.score_advice("shop", advisee=nobody, plan="hat", **ASKING).unknown == ["advisee"]
    assert services.record_stages(hat.token, committed=True, advisee=nobody).changed == 1
    with pytest.raises(NotFound):
        services.record_stages(offered(ann)[0].token, committed=True, advisee=nobody)


def test_signing_in_brings_the_history_and_the_tokens_of_every_domain(visit, ann):
    guest = visit()
    offered(ann, show=1)
    shown, unshown = offered(guest, show=1)
    for _ in range(5):
        services.record_stages(services.advise("blog", advisee=guest, plan="hat", **ASKING), committed=False)
    services.catch_up()
    before = queries.score_advice("blog", advisee=guest, plan="hat", **ASKING)
    login(guest, ann)
    services.record_stages(shown.token, executed=True, advisee=ann)
    services.record_stages(unshown.token, committed=True, advisee=guest)
    services.catch_up()
    assert (owners(), Experience.objects.count(), Advisee.objects.count()) == ({f"user:{ann.pk}"}, 8, 2)
    after = queries.score_advice("blog", advisee=guest, plan="hat", **ASKING)
    assert (after.advisee, after.trust) == (f"user:{ann.pk}", pytest.approx(before.trust, rel=0.01))
    logout(guest)
    assert offered(guest)[0].advisee not in (shown.advisee, after.advisee)


def test_each_person_on_a_shared_device_gets_only_the_tokens_from_before_they_signed_in():
    tokens = []
    for person in ("ann", "bob"):
        tokens.append(offered("device")[0].token)
        services.merge_guest("device", person)
    services.record_shown([*tokens, offered("device")[0].token])
    assert [each.advisee.key for each in Experience.objects.order_by("timestamp")] == ["ann", "bob", "device"]


def test_erasure_covers_what_the_person_did_as_a_guest(visit, ann):
    guest = visit()
    offers = offered(guest, show=1)
    login(guest, ann)
    erase_person(ann)
    services.record_shown([each.token for each in offers])
    assert (owners(), Merge.objects.count()) == (set(), 0)


def test_a_back_end_merges_its_own_guests_and_nobody_merges_a_user(ann):
    offered("visitor-17", show=2)
    body = {"guest": "visitor-17", "advisee": "ann"}
    assert caller().post("guests/", body).status_code == 403
    assert caller("advise_for_others").ok("post", "guests/", body) == {"experiences": 2}
    with pytest.raises(InvalidInput, match="neither a user"):
        services.merge_guest(f"user:{ann.pk}", "bob")


def test_a_table_takes_a_requests_user_by_key_and_not_by_name(visit, ann):
    guest = visit()
    table = {"advisee": [SimpleLazyObject(lambda: ann), guest, guest.user], "plan": ["hat"] * 3}
    services.record_experiences("shop", table | {name: [cell] * 3 for name, cell in ASKING.items()})
    assert sorted(key.partition(":")[0] for key in owners()) == ["guest", "guest", "user"]
    assert {f"user:{ann.pk}", offered(guest)[0].advisee} < owners()
