import pytest
from django.core.paginator import Paginator
from django.template import Context, Template
from django.utils.html import strip_tags
from rest_framework import serializers

from tests.binding.market.models import Product, Review, stars
from tribe_trust import queries, services
from tribe_trust.binding import host_objects
from tribe_trust.binding.serializers import TrustField
from tribe_trust.exceptions import InvalidInput, NotFound

pytestmark = pytest.mark.django_db
BADGES = '{% for product in products %}{% trust_badge product "stars" %}|{% endfor %}'


def render(text, **context):
    return Template("{% load tribe_trust %}" + text).render(Context(context))


@pytest.fixture
def products(users):
    made = Product.objects.bulk_create(Product(seller=users[5]) for _ in range(8))
    Review.objects.bulk_create(
        Review(product=each, user=user, score=4) for each in made[1:] for user in users[:3]
    )
    stars.sync()
    return Product.objects.order_by("pk")


def test_a_badge_shows_the_stored_result(products):
    result = queries.result("stars", products[1])
    shown = [each.strip() for each in strip_tags(render(BADGES, products=products)).split("|")]
    assert shown[:2] == [
        "Not rated yet",
        f"{result.score:.1f} ({result.low:.1f}–{result.high:.1f}, 3 opinions)",
    ]
    assert render('{% trust_of product "stars" as t %}{{ t.opinions }}', product=products[1]) == "3"
    assert "Not rated yet" in render('{% trust_badge missing "stars" %}')


def test_annotated_and_attached_results_have_the_same_types(products):
    annotated, attached = stars.annotate(products)[1], stars.attach(products)[1]
    names = [name for name in vars(attached) if name.startswith("trust_")]
    assert "trust_counted" in names
    for name in names:
        assert type(getattr(annotated, name)) is type(getattr(attached, name)), name


def test_lists_of_badges_take_no_query_each(products, django_assert_num_queries):
    expected = render(BADGES, products=products.all())
    with django_assert_num_queries(1):
        assert render(BADGES, products=stars.annotate(products, prefix="stars")) == expected
    with django_assert_num_queries(2):
        assert render('{% with_trust products "stars" as products %}' + BADGES, products=products) == expected


def test_with_trust_keeps_a_page_and_takes_rows_of_values(products, django_assert_num_queries):
    loaded, expected = (
        '{% with_trust products "stars" as products %}',
        render(BADGES, products=products.all()),
    )
    page = Paginator(products.all(), 1).page(1)
    assert render(loaded + "{{ products.next_page_number }}", products=page) == "2"
    for rows in (products.values(), products.values("pk"), Paginator(products.all(), 99).page(1)):
        with django_assert_num_queries(2):
            assert render(loaded + BADGES, products=rows) == expected
    with pytest.raises(InvalidInput, match="add 'id' to values"):
        render(loaded, products=products.values("shelf"))


def test_a_badge_is_of_its_own_topic_and_escapes_the_answer(products):
    services.create_topic("kind", answers=["<b>", "other"])
    services.settle("kind", products[1], "<b>")
    services.revise("kind")
    text = '{% autoescape off %}{% trust_badge product "kind" %}{% endautoescape %}'
    assert strip_tags(render(text, product=stars.annotate(products)[1])).strip() == "&lt;b&gt; (settled)"
    with pytest.raises(NotFound, match="'knid'"):
        render('{% trust_badge product "knid" %}', product=products[1])


class ProductSerializer(serializers.ModelSerializer):
    trust = TrustField(stars)

    class Meta:
        model = Product
        fields = ["id", "trust"]


class ReviewSerializer(serializers.Serializer):
    trust = TrustField("stars", source="product_id")


def test_the_serializer_field_loads_a_list_at_once(products, django_assert_num_queries):
    with django_assert_num_queries(2):
        plain = ProductSerializer(products, many=True).data
    with django_assert_num_queries(1):
        assert ProductSerializer(stars.annotate(products), many=True).data == plain
    with django_assert_num_queries(2):
        assert (
            ReviewSerializer(Review.objects.order_by("pk"), many=True).data[0]["trust"] == plain[1]["trust"]
        )
    assert [row["trust"]["score"] for row in plain[:2]] == [None, queries.result("stars", products[1]).score]
    assert ProductSerializer(products[1]).data == plain[1]


def test_host_objects_come_with_links_in_one_query(products, django_assert_num_queries):
    pk = products[0].pk
    with django_assert_num_queries(1):
        found = host_objects("stars", [str(pk), f"0{pk}", "0", "word", "9" * 30, "\x00"])
    assert {key: each[1:4] for key, each in found.items()} == {
        str(pk): ("thing by member5@example.com", f"/products/{pk}/", f"/admin/market/product/{pk}/change/")
    }
    assert host_objects("unbound", ["1"]) == {}
