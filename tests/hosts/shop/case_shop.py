from datetime import timedelta
from decimal import Decimal

import pytest
from django.urls import reverse
from django.utils import timezone
from oscar.core.loading import get_class, get_model
from oscar.test.factories import create_order, create_product
from oscar_shop import recommendations
from oscar_shop.bindings import helpful, stars

from consuasor_advice import queries as advice
from tribe_trust.models import Proposition, Source

pytestmark = pytest.mark.django_db(transaction=True)
Product, Review = get_model("catalogue", "Product"), get_model("reviews", "ProductReview")


def goods(*titles):
    return [create_product(title=title, price=Decimal(10), num_in_stock=100) for title in titles]


def review(product, user, score):
    return product.reviews.create(user=user, score=score, title="Title", body="Body")


def test_reviews_and_votes_are_followed(client, users, said, pair, command):
    [kettle], (author, reader, *_) = goods("Kettle"), users
    where, form = {"product_slug": kettle.slug, "product_pk": kettle.pk}, {"title": "Title", "body": "Body"}
    for score in (0, 0, 5):
        visitor = {"score": score, "name": "Visitor", "email": "visitor@example.com"}
        client.post(reverse("catalogue:reviews-add", kwargs=where), form | visitor)
    client.force_login(author)
    client.post(reverse("catalogue:reviews-add", kwargs=where), form | {"score": 4})
    assert said("stars") == {pair(kettle, author): 4, pair(kettle, None): 0}
    assert Product.objects.get().rating == 2.25

    written = Review.objects.get(user=author)
    written.vote_up(author)
    client.force_login(reader)
    client.post(reverse("catalogue:reviews-vote", kwargs=where | {"pk": written.pk}), {"delta": -1})
    assert said("helpful") == {pair(written, reader): "no"}

    written.status = Review.REJECTED
    written.save()
    assert (said("stars"), said("helpful")) == ({pair(kettle, None): 0}, {})
    Review.objects.update(status=Review.APPROVED)
    Review.objects.bulk_create([Review(product=None, user=reader, score=1)])
    command("trust_sync")
    assert (len(said("stars")), len(said("helpful"))) == (2, 1)

    author.delete()
    assert set(Source.objects.values_list("key", flat=True)) == {
        "anonymous",
        f"user:{reader.pk}",
        f"partner.partner:{kettle.stockrecords.get().partner_id}",
    }
    assert not Proposition.objects.filter(topic__name="helpful").exists()
    kettle.delete()
    assert not Proposition.objects.exists()


def test_the_catalogue_prefers_many_good_reviews_to_one_perfect(client, users):
    unrated, once, often = goods("Unrated", "Once", "Often")
    review(once, users[0], 5)
    for user, score in zip(users[1:], (5, 5, 5, 4, 5), strict=True):
        review(often, user, score)
    assert list(Product.objects.exclude(rating=None).order_by("-rating")) == [once, often]
    page = client.get("/best/")
    assert list(page.context["object_list"]) == [often, once, unrated]
    assert page.text.count('class="trust-badge ') == 3
    assert "Not rated yet" in page.text


def test_sellers_are_ranked_by_the_reviews_of_their_products(client, users):
    for seller, scores in {"New": (), "Poor": (1, 2), "Good": (5, 4)}.items():
        products = [create_product(price=Decimal(10), partner_name=seller) for _ in range(2)]
        for product, score in zip(products, scores, strict=False):
            for user in users:
                review(product, user, score)
    page = client.get("/sellers/")
    assert [seller.name for seller in page.context["object_list"]] == ["Good", "Poor", "New"]
    assert (page.text.count('class="reputation-badge"'), page.text.count("Not rated yet")) == (3, 1)


def visit(client, user, product):
    client.force_login(user)
    return client.get(f"/best/{product.pk}/").context["recommended"]


def add_to_basket(client, product):
    assert client.post(reverse("basket:add", args=[product.pk]), {"quantity": 1}).status_code == 302


def check_out(user):
    basket = get_model("basket", "Basket").open.get(owner=user)
    basket.strategy = get_class("partner.strategy", "Default")()
    return create_order(basket=basket, user=user)


def stages(user):
    rows = advice.experiences(recommendations.DOMAIN, advisee=user)
    parts = rows.values_list("plan__key", "committed__key", "executed__key", "outcome__key")
    return {int(plan): tuple(rest) for plan, *rest in parts}


def test_baskets_orders_and_returns_rerank_the_recommendations(client, users, command):
    kettle, leaky, sound = goods("Kettle", "Leaky mug", "Sound mug")
    for ranking, product in enumerate((sound, leaky)):
        kettle.primary_recommendations.create(recommendation=product, ranking=ranking)
    bad, good = str(leaky.pk), str(sound.pk)
    for user in users[:3]:
        shown = visit(client, user, kettle)
        assert user is not users[0] or shown == [leaky, sound]
        visit(client, user, kettle)
        assert advice.experiences(recommendations.DOMAIN, advisee=user).count() == 2
        add_to_basket(client, leaky)
        assert stages(user) == {leaky.pk: (bad, None, None), sound.pk: (None, None, None)}
        add_to_basket(client, sound)
        order = check_out(user)
        order.lines.get(product=leaky).set_status("Returned")
        assert stages(user) == {leaky.pk: (bad, bad, "-"), sound.pk: (good, good, None)}
    get_model("order", "Order").objects.update(date_placed=timezone.now() - timedelta(days=31))
    command("record_kept")
    assert stages(users[0])[sound.pk] == (good, good, "kept")
    assert visit(client, users[5], kettle) == [sound, leaky]

    add_to_basket(client, sound)
    check_out(users[5]).set_status("Cancelled")
    assert stages(users[5])[sound.pk] == (good, "-", "-")


def test_the_example_runs_as_documented(client, admin_client, command):
    assert "no issues" in command("check")
    command("stock_shop")
    assert stars.sync().differences == helpful.sync().differences == 0
    best = client.get("/best/").context["object_list"][0]
    page = client.get(f"/best/{best.pk}/")
    assert page.context["reviews"][0].trust_points > 0
    assert len(page.context["recommended"]) == recommendations.SLOTS
    assert admin_client.get("/admin/").status_code == 200
