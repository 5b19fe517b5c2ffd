import pickle
import random
import statistics

import pytest
from django.core.paginator import Paginator
from django.db.models import Avg, Count, F, Q, Window
from django.db.models.functions import RowNumber
from django.db.models.sql import Query

from tests.binding.market.models import (
    Book,
    Page,
    Product,
    ProductQuerySet,
    Review,
    Stall,
    Thumb,
    pages,
    stalls,
    stars,
)
from tribe_trust import queries, services
from tribe_trust.binding.scores import ranking, results
from tribe_trust.exceptions import InvalidInput
from tribe_trust.storage import rankings

pytestmark = pytest.mark.django_db


@pytest.fixture
def lows(users):
    """300 products with many ties. A fifth were never rated, and some no longer are. Gives pk -> low."""
    rng = random.Random(0)
    products = Product.objects.bulk_create(Product(shelf=rng.randrange(10)) for _ in range(300))
    Review.objects.bulk_create(
        Review(product=product, user=user, score=rng.choice([1, 5]), written="2024-01-01T00:00Z")
        for product in products[60:]
        for user in users[: rng.randint(1, 2)]
    )
    stars.sync()
    Review.objects.filter(product__in=products[60:70]).update(approved=False)
    stars.sync()
    stored = dict(queries.results("stars").values_list("key", "low"))
    return {each.pk: stored[str(each.pk)] if row >= 70 else None for row, each in enumerate(products)}


def in_order(lows, pks, sign=-1):
    return sorted(pks, key=lambda pk: (lows[pk] is None, sign * (lows[pk] or 0), -pk))


@pytest.mark.parametrize(
    ("order", "sign"), [("-trust_low", -1), ("trust_low", 1), (F("trust_low").desc(), -1)]
)
def test_every_slice_is_that_of_the_whole_order(order, sign, lows):
    for shown in (Product.objects.all(), Product.objects.on_shelf(3), Product.objects.exclude(shelf=3)):
        expected = in_order(lows, [each.pk for each in shown], sign)
        annotated = stars.annotate(shown)
        whole = list(annotated.order_by(order))
        assert [each.trust_low for each in whole] == [lows[pk] for pk in expected]
        for page in (slice(1), slice(20), slice(20, 40), slice(200, 260), slice(290, 400)):
            assert list(annotated.order_by(order)[page]) == whole[page]
            assert [each.pk for each in annotated.order_by(order, "-pk")[page]] == expected[page]


def test_the_first_page_visits_only_the_leaders(lows, django_assert_num_queries):
    with django_assert_num_queries(3) as captured:
        best = stars.top(Product.objects, 20)
    assert [each.trust_low for each in best] == [lows[pk] for pk in in_order(lows, lows)[:20]]
    assert '"market_product"."id" IN (' in captured[2]["sql"]


def test_pages_hold_each_object_once(lows):
    paginator = Paginator(stars.annotate(Product.objects.all()).order_by("-trust_score"), 35)
    assert sorted(each.pk for page in paginator for each in page) == sorted(lows)


def test_it_stays_an_ordinary_queryset(lows):
    ranked = stars.annotate(Product.objects.all()).order_by("-trust_low")
    whole, rated = list(ranked), [low for low in lows.values() if low is not None]
    assert (ranked.all().first(), ranked.all().last()) == (whole[0], whole[-1])
    assert list(ranked.reverse()[:5]) == whole[::-1][:5]
    assert list(ranked.on_shelf(2)[:3]) == [each for each in whole if each.shelf == 2][:3]
    assert list(ranked.values_list("pk", flat=True)[:5]) == [each.pk for each in whole[:5]]
    assert list(ranked.distinct()[:5]) == list(ranked.annotate(n=Count("reviews"))[:5]) == whole[:5]
    assert ranked.filter(trust_low__isnull=True).count() == 70
    assert ranked.filter(trust_low__lt=99).count() == 230
    assert ranked.aggregate(mean=Avg("trust_low"))["mean"] == pytest.approx(sum(rated) / len(rated))
    counts = ranked.values("trust_opinions").annotate(n=Count("pk")).order_by("trust_opinions")
    assert (len(counts), counts[0]) == (3, {"trust_opinions": 0, "n": 70})
    numbered = ranked.annotate(row=Window(RowNumber(), order_by="pk"))[0]
    assert numbered.row == sorted(lows).index(numbered.pk) + 1
    assert list(pickle.loads(pickle.dumps(ranked)).on_shelf(2)[:3]) == list(ranked.on_shelf(2)[:3])
    assert Review.objects.filter(product__in=ranked.filter(trust_opinions=1)).count() == sum(
        each.trust_opinions == 1 for each in whole
    )
    assert "reviews" in ranked.prefetch_related("reviews")[0]._prefetched_objects_cache
    assert ranked.filter(trust_opinions=0).update(shelf=99) == 70


def test_an_unrated_object_has_no_numbers_even_before_the_topic_exists(product):
    for each in (
        stars.annotate(Product.objects.all()).get(),
        *stars.attach([product]),
        *stars.top(Product.objects),
    ):
        assert (each.trust_score, each.trust_low, each.trust_answer) == (None, None, None)
        assert (each.trust_status, each.trust_opinions) == ("insufficient", 0)


@pytest.mark.parametrize("binding", [stalls, pages], ids=["uuid", "text"])
def test_uuid_and_text_keys_are_ranked(binding, users):
    if binding is stalls:
        unrated, bad, good = (Stall.objects.create() for _ in range(3))
    else:
        unrated, bad, good = (Page.objects.create(slug=slug) for slug in ("7", "07", "007"))
    for user in users:
        for target in (bad, good):
            Thumb.objects.create(user=user, email=user.username, target=target, up=target is good)
    binding.sync()
    objects = binding.subject_model.objects
    assert binding.top(objects, 2) == [good, bad]
    assert [(each, each.trust_answer) for each in binding.top(objects, by="score")] == [
        (good, "yes"),
        (bad, "no"),
        (unrated, None),
    ]


def test_two_topics_a_child_model_and_a_stray_key(users, declare):
    book, extra = Book.objects.create(), declare()
    Review.objects.create(product=book, user=users[0], score=5, approved=False)
    stars.sync()
    extra.sync()
    services.settle("extra", "not a number", 5)
    services.revise("extra")
    both = extra.annotate(stars.annotate(Book.objects.all()), prefix="extra").order_by("-extra_low")[0]
    assert (both.trust_opinions, both.extra_opinions) == (0, 1)


def test_another_model_is_refused(users):
    with pytest.raises(InvalidInput, match=r"about market\.Product, not market\.Review"):
        stars.annotate(Review.objects.all())
    with pytest.raises(InvalidInput, match=r"not auth\.User"):
        stars.attach(users)


def test_the_hosts_classes_and_row_shapes_are_kept(lows):
    class ListedOnly(Query):
        def get_compiler(self, *args, **kwargs):
            listed = self.clone()
            listed.add_q(Q(shelf=1))
            return Query.get_compiler(listed, *args, **kwargs)

    ranked = stars.annotate(ProductQuerySet(Product, ListedOnly(Product))).order_by("-trust_low")
    assert type(ranked) is ProductQuerySet
    assert [each.shelf for each in ranked[:5]] == [1] * 5
    assert isinstance(stars.annotate(Product.objects.values_list("pk"))[0], tuple)


@pytest.mark.parametrize("joined", [True, False])
def test_an_unrated_object_sorts_as_its_columns_default_does(lows, monkeypatch, joined):
    middle = statistics.mean(low for low in lows.values() if low is not None)
    for module in (ranking, results):
        monkeypatch.setattr(module, "unrated", lambda topic: results.Trust(low=middle))
    monkeypatch.setattr(rankings, "has_plain_key", lambda model: joined)
    expected = sorted((middle if low is None else low for low in lows.values()), reverse=True)
    for count in (5, expected.index(middle) + 5, 300):
        assert [each.trust_low for each in stars.top(Product.objects, count)] == expected[:count]
