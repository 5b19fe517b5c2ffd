from datetime import timedelta

import pytest
from django.db import connection
from django.db.models.functions import Length
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from tests.binding.market.models import Review
from tribe_trust import services
from tribe_trust.binding.checks import check_bindings
from tribe_trust.common import jobs
from tribe_trust.identifiers import SimilarText
from tribe_trust.models import AccountTrait, Identifier, OpinionTrait

pytestmark = pytest.mark.django_db(transaction=True)

BODY = " ".join(f"remark number {n * n}" for n in range(30))
EVIDENCE = {
    "traits": {"verified": "bought", "length": Length("body")},
    "account_traits": {"staff": "user__is_staff", "joined": "user__date_joined"},
    "identifiers": {"device": "device", "text": SimilarText("body")},
}


def held(user):
    data = services.export_person(user)
    said = {each["name"]: each["value"] for each in data["opinion_traits"]}
    return data["traits"], said, {each["type"] for each in data["identifiers"]}


def test_evidence_follows_the_hosts_rows(declare, product, users):
    declare(**EVIDENCE)
    review = Review.objects.create(
        product=product, user=users[0], score=5, bought=True, device="a", body=BODY
    )
    Review.objects.create(product=product, user=users[1], score=5, body=BODY + " indeed")
    Review.objects.create(product=product, user=None, score=1, device="a")
    joined = pytest.approx(users[0].date_joined.timestamp())
    assert held(users[0]) == (
        {"staff": False, "joined": joined},
        {"verified": True, "length": len(BODY)},
        {"device", "text"},
    )
    assert held(users[0])[1]["verified"] is True
    assert held(users[1])[2] == {"text"}
    assert Identifier.objects.values("digest").distinct().count() < Identifier.objects.count()
    review.bought = None
    review.save(update_fields=["bought"])
    users[0].is_staff = True
    users[0].save()
    assert (held(users[0])[0]["staff"], set(held(users[0])[1])) == (True, {"length"})


def test_a_sync_brings_back_neither_the_expired_nor_the_erased(declare, product, users):
    Review.objects.bulk_create(
        Review(product=product, user=user, score=3, device="a", written=timezone.now() - timedelta(days=days))
        for user, days in zip(users, (1, 2, 100), strict=False)
    )
    binding = declare(time="written", **EVIDENCE)
    binding.sync()
    services.erase_person(users[1])
    binding.sync()
    assert [each.source.key for each in Identifier.objects.all()] == [f"user:{users[0].pk}"]
    assert held(users[1]) == ({}, {}, set())
    assert (AccountTrait.objects.count(), OpinionTrait.objects.count()) == (4, 2)


def test_without_times_a_sync_does_not_renew_an_identifier(declare, product, users):
    Review.objects.bulk_create([Review(product=product, user=users[0], score=3, device="a")])
    binding = declare(identifiers={"device": "device"})
    binding.sync()
    assert Identifier.objects.all().delete()[0] == 1
    binding.sync()
    assert not Identifier.objects.exists()


def test_a_bad_trait_costs_no_vote(declare, product, users, said, pair):
    declare(traits={"body": "body"})
    Review.objects.create(product=product, user=users[0], score=4, body="x" * 300)
    assert (said("extra"), OpinionTrait.objects.count()) == ({pair(product, users[0]): 4}, 0)


def test_a_vote_with_empty_evidence_does_not_touch_its_tables(declare, product, users):
    declare(traits={"verified": "bought"}, identifiers=EVIDENCE["identifiers"])
    with CaptureQueriesContext(connection) as run, jobs.postponed():
        Review.objects.create(product=product, user=users[0], score=4)
    assert [each["sql"] for each in run if "trait" in each["sql"] or "identifier" in each["sql"]] == []


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"traits": ["bought"]}, "must map"),
        ({"traits": {"source": "bought"}}, "a trait's name"),
        ({"account_traits": {"age": "user__age"}}, "has no field 'age'"),
        ({"traits": {"length": Length("missing")}}, "missing"),
        ({"identifiers": {"ip:v4": "device"}}, "a type is"),
    ],
)
def test_a_wrong_declaration_fails_the_system_check(declare, wrong, cause, faults_expected):
    declare(**wrong)
    assert [cause in each.msg for each in check_bindings() if each.is_serious()] == [True]
