import pickle
import random
import statistics

import pytest
from django.core.paginator import Paginator
from django.db import connection
from django.db.models import Avg, Count, F, Q, Window
from django.db.models.functions import RowNumber
from django.db.models.sql import Query
from rest_framework.pagination import CursorPagination
from rest_framework.request import Request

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
            if sign < 0:
                start = page.start or 0
                assert stars.top(shown, page.stop - start, offset=start) == whole[page]
            assert [each.pk for each in annotated.order_by(order, "-pk")[page]] == expected[page]


def test_the_first_page_visits_only_the_leaders(lows, django_assert_num_queries):
    with django_assert_num_queries(3) as captured:
        best = stars.top(Product.objects, 20)
    assert [each.trust_low for each in best] == [lows[pk] for pk in in_order(lows, lows)[:20]]
    assert '"market_product"."id" IN (' in captured[2]["sql"]


def test_pages_hold_each_object_once(lows):
    paginator = Paginator(stars.annotate(Product.objects.all()).order_by("-trust_score"), 35)
    assert sorted(each.pk for page in paginator for each in page) == sorted(lows)


def test_the_latest_and_the_earliest_are_rated(lows):
    rated, annotated = (
        [low for low in lows.values() if low is not None],
        stars.annotate(Product.objects.all()),
    )
    assert annotated.latest("trust_low").trust_low == annotated.earliest("-trust_low").trust_low == max(rated)
    assert annotated.earliest("trust_low").trust_low == annotated.latest("-trust_low").trust_low == min(rated)


def test_building_the_sql_runs_no_query_and_binds_nothing_in_the_order(lows, django_assert_num_queries):
    ranked = stars.annotate(Product.objects.all()).order_by("-trust_low").distinct()[:5]
    with django_assert_num_queries(0):
        sql, _ = ranked.query.sql_with_params()
    assert "%s" not in sql.partition("ORDER BY")[2]


def test_distinct_works_with_server_side_binding(lows, monkeypatch):
    if connection.vendor != "postgresql" or connection.Database.__name__ != "psycopg":
        pytest.skip("only psycopg 3 binds on the server")
    from django.db.backends.postgresql.base import ServerBindingCursor

    monkeypatch.setattr(connection.connection, "cursor_factory", ServerBindingCursor)
    ranked = stars.annotate(Product.objects.all()).order_by("-trust_low")
    assert list(ranked.distinct()[:5]) == list(ranked.annotate(n=Count("reviews"))[:5]) == list(ranked[:5])
    assert len(ranked.values("shelf").distinct()[:5]) == 5


@pytest.mark.parametrize(
    ("order", "ordered_by_the_view"),
    [
        (("-trust_low",), False),
        (("-trust_low", "-pk"), False),
        (("-trust_low",), True),
        (("trust_low",), True),
        (("trust_low", "pk"), True),
    ],
)
def test_cursor_pages_hold_each_object_once(lows, rf, order, ordered_by_the_view):
    class Pages(CursorPagination):
        ordering, page_size = order, 35

    products = stars.annotate(Product.objects.all())

    def fetch(address):
        paginator = Pages()
        given = products.order_by(*order) if ordered_by_the_view else products
        page = paginator.paginate_queryset(given, Request(rf.get(address)))
        return page, paginator.get_previous_link(), paginator.get_next_link()

    pages = [fetch("/")]
    while pages[-1][2]:
        pages.append(fetch(pages[-1][2]))
    assert [each for page, *_ in pages for each in page] == list(products.order_by(*order))
    first_with_unrated = next(place for place, page in enumerate(pages) if page[0][0].trust_low is None)
    assert fetch(pages[first_with_unrated][1])[0]
    assert fetch(pages[1][1])[:2] == (pages[0][0], None)


def test_a_topics_name_is_never_read_as_sql(db):
    name = "it's 100%s \\ é"
    services.create_topic(name, scale=(1, 5))
    services.cast(name, "someone", Product.objects.create(), 4)
    assert Product.objects.annotate(n=rankings.result_column(name, "opinions", 0)).get().n == 1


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
    assert (isinstance(ranked, ProductQuerySet), type(ranked.query)) == (True, ListedOnly)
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
