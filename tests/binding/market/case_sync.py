from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.db import connection
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from tests.binding.market.models import Page, Product, Review, Stall, Thumb, pages, stalls, stars
from tribe_trust import queries, services
from tribe_trust.binding import status
from tribe_trust.binding.sync.full_sync import sync
from tribe_trust.core import fuse
from tribe_trust.models import Opinion, Proposition, Topic

pytestmark = pytest.mark.django_db


@pytest.fixture
def reviews(users):
    products = Product.objects.bulk_create(Product() for _ in range(12))
    return Review.objects.bulk_create(
        Review(product=product, user=user, score=1 + (row + column) % 5)
        for row, product in enumerate(products)
        for column, user in enumerate(users[:5])
    )


def test_a_backfill_gives_what_fuse_gives_on_the_table(reviews, command):
    assert "60 rows read, 0 bad. Opinions: 60 new" in command("trust_sync")
    columns = {"source": "user_id", "proposition": "product_id", "answer": "score", "time": "written"}
    table = {column: [getattr(review, name) for review in reviews] for column, name in columns.items()}
    expected = fuse(table, scale=(1, 5)).propositions
    assert dict(queries.results("stars").values_list("key", "score")) == pytest.approx(
        dict(zip(expected["proposition"], expected["score"], strict=True)), abs=1e-4
    )
    assert stars.sync().differences == 0


def test_it_repairs_what_sent_no_signal(reviews, said, pair, command):
    stars.sync()
    Review.objects.filter(pk=reviews[0].pk).update(score=5)
    Review.objects.filter(pk=reviews[1].pk).update(score=99)
    Review.objects.filter(product=reviews[5].product).update(approved=False)
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM market_review WHERE product_id = %s", [reviews[10].product_id])
        cursor.execute("DELETE FROM market_product WHERE id = %s", [reviews[10].product_id])
    before = said("stars")
    totals = "50 rows read, 1 bad. Opinions: 0 new, 1 changed, 6 withdrawn. Propositions deleted: 1."
    assert totals in command("trust_sync", "--dry-run")
    assert said("stars") == before
    output = command("trust_sync", "--topic", "stars")
    assert totals in output
    assert f"market.Review '{reviews[1].pk}': 99 is not between 1 and 5" in output
    good = Review.objects.filter(approved=True, score__lte=5)
    assert said("stars") == {pair(row.product, row.user): row.score for row in good}
    assert Proposition.objects.count() == 11


def test_a_dry_run_creates_no_topic(reviews, command):
    assert "60 new" in command("trust_sync", "--dry-run")
    assert not Topic.objects.exists()


def test_opinions_get_their_times_once_the_binding_names_them(reviews, declare):
    Review.objects.update(written=(written := timezone.now() - timedelta(days=9)))
    (untimed := declare()).sync()
    untimed.unbind()
    timed = declare(time="written")
    assert [timed.sync().changed, timed.sync().differences] == [60, 0]
    assert set(Opinion.objects.values_list("timestamp", flat=True)) == {written.timestamp()}


def interrupt(rows):
    raise KeyboardInterrupt


@pytest.mark.parametrize("restart", [False, True])
def test_it_goes_on_where_it_stopped(restart, reviews, said):
    with pytest.raises(KeyboardInterrupt):
        sync(stars.field_map, batch=12, progress=interrupt)
    assert (len(said("stars")), status()[0]["syncing"]) == (15, True)
    read = []
    synced = sync(stars.field_map, batch=12, restart=restart, progress=read.append)
    assert (synced.resumed, synced.rows, synced.new) == (not restart, 60, 45 if restart else 60)
    assert (sum(read), max(read), len(said("stars")), status()[0]["syncing"]) == (60, 15, 60, False)


def test_it_resumes_only_under_the_same_condition(reviews, declare):
    def declared(lowest):
        return declare(where=Q(Exists(Product.objects.filter(pk=OuterRef("product"), shelf__gte=lowest))))

    for lowest, resumed in ((0, True), (-1, False)):
        with pytest.raises(KeyboardInterrupt):
            sync((first := declared(0)).field_map, batch=12, progress=interrupt)
        first.unbind()
        second = declared(lowest)
        assert sync(second.field_map).resumed == resumed
        second.unbind()


def test_it_starts_over_for_a_topic_that_was_deleted(reviews, said):
    with pytest.raises(KeyboardInterrupt):
        sync(stars.field_map, batch=12, progress=interrupt)
    services.delete_topic("stars")
    assert not stars.sync().resumed
    assert len(said("stars")) == 60


def test_uuid_and_text_subjects_are_walked_in_batches(users, said):
    targets = [Stall.objects.create() for _ in range(7)]
    targets += [Page.objects.create(slug=slug) for slug in ("007", "7", "NA", "a/b", "Z", "é", "it's")]
    Thumb.objects.bulk_create(
        Thumb(user=user, email=user.username, target=each) for each in targets for user in users
    )
    Thumb.objects.filter(object_id=str(targets[0].pk)).update(object_id="not a UUID")
    assert [sync(binding.field_map, batch=4).new for binding in (stalls, pages)] == [36, 42]
    assert {key for key, _ in said("pages")} == {page.pk for page in targets[7:]}


def test_data_from_elsewhere_is_only_replaced_on_request(reviews, said, command):
    services.create_topic("stars", scale=(1, 5))
    services.cast("stars", "imported", "thing", 3)
    with pytest.raises(CommandError, match="--adopt"):
        command("trust_sync")
    assert said("stars") == {("thing", "imported"): 3}
    command("trust_sync", "--topic", "stars", "--adopt")
    assert len(said("stars")) == 60


def test_a_verdict_on_an_unrated_object_stays(product):
    stars.sync()
    services.settle("stars", product, 5)
    stars.sync()
    assert queries.result("stars", product).status == "settled"


def test_a_moderators_settings_stay(reviews):
    stars.sync()
    services.configure_topic("stars", public=True, method="tribe")
    stars.sync()
    assert Topic.objects.values_list("public", "method").get() == (True, "tribe")


def test_an_unknown_topic_is_named(command):
    with pytest.raises(CommandError, match=r"'star'\. Bound topics: stars, stalls, pages"):
        command("trust_sync", "--topic", "star")
