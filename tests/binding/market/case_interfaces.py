"""A bound topic in Python, the admin and the REST API."""

import pytest
from django.db.models import Value

from tests.binding.market.models import Page, Product, Review, Thumb, stars
from tribe_trust import queries, services
from tribe_trust.common.admin.base import person_names
from tribe_trust.exceptions import NotFound
from tribe_trust.models import Tier, Topic

pytestmark = pytest.mark.django_db
JSON = "application/json"


def test_a_bound_topic_is_there_before_its_first_row(product, users, admin_client, declare):
    for use, expected in (
        (lambda: list(queries.results("stars")), []),
        (lambda: list(queries.reputations("stars")), []),
        (lambda: queries.tier("stars", users[0]), Tier.NEW),
        (lambda: admin_client.get("/api/v1/topics/stars/results/").json()["results"], []),
        (lambda: services.settle("stars", product, 4).after["rating"], 4),
    ):
        assert use() == expected
        assert Topic.objects.get().bound_to == "market.Review"
        services.delete_topic("stars")
    declare().unbind()
    with pytest.raises(NotFound):
        queries.results("extra")


def test_what_a_binding_declares_cannot_be_changed_elsewhere(admin_client, declare):
    declare(kind="flag", scale=None, answer=Value("yes"), public=True)
    page = f"/admin/tribe_trust/topic/{queries.get_topic('extra').pk}/change/"
    editable = set(admin_client.get(page).context["adminform"].form.fields)
    assert editable == {"secret", "wrongly_hidden", "method", "options"}
    admin_client.post(page, {"kind": "vote", "secret": "false", "wrongly_hidden": 10, "method": "adaptive"})
    stored = Topic.objects.values_list("kind", "public", "secret", "wrongly_hidden")
    assert stored.get() == ("flag", True, False, 0.1)
    replies = [
        admin_client.patch("/api/v1/topics/extra/", {name: False}, JSON) for name in ("public", "secret")
    ]
    assert [each.status_code for each in replies] == [409, 200]


def test_members_cannot_tell_what_a_few_have_reported(users, client, declare):
    reports = declare(kind="flag", scale=None, answer=Value("yes"), visible=True)
    often, once, never = (Product.objects.create() for _ in range(3))
    Review.objects.bulk_create(Review(product=often, user=user) for user in users)
    Review.objects.create(product=once, user=users[1])
    reports.sync()
    client.force_login(users[0])
    topic = "/api/v1/topics/extra"
    assert [each["proposition"] for each in client.get(f"{topic}/results/").json()["results"]] == [
        str(often.pk)
    ]

    def seen(product):
        reads = [client.get(f"{topic}/{route}/{product.pk}/") for route in ("results", "explanations")]
        write = client.put(f"{topic}/my-opinions/{product.pk}/", {"answer": "yes"}, JSON)
        return [(each.status_code, each.text.replace(f'"{product.pk}"', "")) for each in (*reads, write)]

    assert seen(once) == seen(never)
    assert [status for status, _ in seen(never)] == [200, 200, 409]


def test_the_admin_finds_a_proposition_as_it_finds_the_object(users, admin_client):
    kettle, mug = (Product.objects.create(name=name) for name in ("Blue kettle", "Mug"))
    Review.objects.bulk_create(Review(product=each, user=users[0], score=3) for each in (kettle, mug))
    stars.sync()
    found = admin_client.get("/admin/tribe_trust/proposition/", {"q": "kettle"}).context["cl"].result_list
    assert [each.key for each in found] == [str(kettle.pk)]


def test_the_admin_names_the_objects_that_a_binding_makes_authors(product, users, declare):
    declare(author="product")
    thumb = Thumb.objects.create(target=Page.objects.create(slug="a"))
    plain = [f"market.thumb:{thumb.pk}", "market.product:word", f"user:{10**30}"]
    named = {f"market.product:{product.pk}": "thing by None", f"user:{users[0].pk}": users[0].username}
    assert person_names([*plain, *named]) == {key: key for key in plain} | named
