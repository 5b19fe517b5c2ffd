import random
import threading
from contextlib import suppress
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.db.models import F, Q, Value
from django.utils import timezone

from consuasor_advice.models import Erasure
from tests.binding.market.models import (
    Book,
    Page,
    PendingReview,
    Product,
    Review,
    Stall,
    Thumb,
    stalls,
    stars,
)
from tribe_trust import queries, services, signals
from tribe_trust.binding import status
from tribe_trust.binding.changes import receivers
from tribe_trust.binding.declarations import paths
from tribe_trust.binding.sync import reconciler
from tribe_trust.common import jobs
from tribe_trust.exceptions import Conflict
from tribe_trust.models import Opinion, Proposition, Source, Sync

pytestmark = pytest.mark.django_db(transaction=True)
rate = Review.objects.create


def test_a_row_is_followed_through_its_life(product, users, said, pair):
    review = rate(product=product, user=users[0], score=4)
    assert said("stars") == {pair(product, users[0]): 4}
    assert Opinion.objects.get().timestamp == pytest.approx(review.written.timestamp())
    assert queries.result("stars", product).opinions == 1
    for field, value, expected in (
        ("score", F("score") - 2, 2),
        ("approved", False, None),
        ("approved", True, 2),
    ):
        setattr(review, field, value)
        review.save(update_fields=[field])
        assert said("stars").get(pair(product, users[0])) == expected
    review.delete()
    assert said("stars") == {}


def test_a_row_that_moves_leaves_nothing_behind(product, users, said, pair):
    other, review = Product.objects.create(), rate(product=product, user=users[0], score=4)
    stale = Review.objects.get()
    review.product_id, review.user = str(other.pk), users[1]
    review.save()
    assert said("stars") == {pair(other, users[1]): 4}
    stale.delete()
    assert said("stars") == {}


def test_nothing_is_written_before_the_commit_or_after_a_rollback(product, users, said, pair):
    with transaction.atomic():
        with transaction.atomic():
            rate(product=product, user=users[1], score=1)
            transaction.set_rollback(True)
        rate(product=product, user=users[0], score=4)
        assert said("stars") == {}
    assert said("stars") == {pair(product, users[0]): 4}


def test_the_latest_of_several_rows_counts(product, users, said):
    latest = rate(product=product, user=users[0], score=5)
    rate(product=product, user=users[0], score=2, written=timezone.now() - timedelta(days=1))
    assert list(said("stars").values()) == [5]
    latest.delete()
    assert list(said("stars").values()) == [2]
    rate(product=product, user=users[0], score=None)
    assert said("stars") == {}


def test_anonymous_rows_share_one_opinion(product, said, pair, declare):
    declare(anonymous="ignore")
    for score in (4, 4, 5, 4, 1):
        rate(product=product, score=score)
    assert said("stars") == {pair(product, None): 4}
    assert said("extra") == {}


def test_a_good_record_does_not_make_the_anonymous_source_strong(users, declare):
    extra = declare(scale=None, answers={5: "yes", 1: "no"})
    *settled, by_nobody, by_veteran, by_newcomer = Product.objects.bulk_create(Product() for _ in range(43))
    scores = {each: (1, 5)[row % 2] for row, each in enumerate(settled)}
    rows = [(each, user, score) for each, score in scores.items() for user in (None, users[0])]
    rows += [(by_nobody, None, 5), (by_veteran, users[0], 5), (by_newcomer, users[1], 5)]
    Review.objects.bulk_create(Review(product=each, user=user, score=score) for each, user, score in rows)
    extra.sync()
    answers = [extra.answers[score] for score in scores.values()]
    services.record_verdicts("extra", {"proposition": [each.pk for each in settled], "answer": answers})
    services.revise("extra")
    nobody, veteran, newcomer = (
        each.trust_score for each in extra.attach([by_nobody, by_veteran, by_newcomer])
    )
    assert nobody <= newcomer + 1e-6 < veteran


def test_changes_to_related_objects_are_followed(product, users, said, pair):
    rate(product=product, user=users[0], score=5)
    rate(product=product, user=users[1], score=2)
    product.seller = users[0]
    product.save()
    assert said("stars") == {pair(product, users[1]): 2}
    product.listed = False
    product.save()
    assert said("stars") == {}


def test_a_condition_on_a_reverse_relation_is_followed(product, users, said, declare):
    declare(where=Q(user__thumb__isnull=False))
    rate(product=product, user=users[0], score=5)
    assert said("extra") == {}
    thumb = Thumb.objects.create(user=users[0], target=product)
    assert list(said("extra").values()) == [5]
    thumb.delete()
    assert said("extra") == {}


def test_a_single_save_is_read_as_a_sync_reads_it(users, said, pair, declare, monkeypatch):
    monkeypatch.setattr(paths, "is_plain", lambda manager: True)
    thumbs = {"model": Thumb, "subject": "target", "subject_model": Stall, "answer": "up", "scale": None}
    wheres = {"all": Q(), "none": Q(pk__in=[]), "some": Q(email__contains="5%")}
    bound = [declare(topic=name, where=where, **thumbs) for name, where in wheres.items()]
    one, two = Stall.objects.create(), Stall.objects.create()
    Thumb.objects.create(user=users[0], target=one, email="5%")
    moved = Thumb.objects.create(user=users[1], target=one, up=False)
    moved.target = two
    moved.save()
    first = {pair(one, users[0]): "yes"}
    assert [said(name) for name in wheres] == [first | {pair(two, users[1]): "no"}, {}, first]
    assert [each.sync().differences for each in bound] == [0, 0, 0]


def test_a_row_whose_key_the_database_makes_is_followed(product, users, said, pair):
    rate(pk=Value(6) + 1, product=product, user=users[0], score=4)
    assert said("stars") == {pair(product, users[0]): 4}


def test_proxies_and_children_are_followed(users, said):
    book = Book.objects.create()
    PendingReview.objects.create(product=book, user=users[0], score=3)
    assert len(said("stars")) == 1
    book.listed = False
    book.save()
    assert said("stars") == {}


def test_a_deleted_subject_takes_its_proposition_along(product, users):
    rate(product=product, user=users[0], score=4)
    stall = Stall.objects.create()
    thumb = Thumb.objects.create(user=users[0], target=stall)
    assert Proposition.objects.count() == 2
    Product.objects.all().delete()
    Stall.objects.all().delete()
    Thumb.objects.get(pk=thumb.pk).save()
    assert not Proposition.objects.exists()


def test_a_deleted_user_does_not_come_back(product, users, said, pair):
    stall = Stall.objects.create()
    rate(product=product, user=users[0], score=4)
    Thumb.objects.create(user=users[0], target=stall, up=False)
    users[0].delete()
    assert said("stars") == {}
    assert said("stalls") == {pair(stall, None): "no"}
    assert list(Source.objects.values_list("key", flat=True)) == ["anonymous"]


def test_a_generic_key_counts_one_model_and_finds_its_author(product, users, said, pair):
    stall = Stall.objects.create(owner=users[0])
    for user, target in ((users[0], stall), (users[1], stall), (users[2], product)):
        Thumb.objects.create(user=user, target=target)
    assert said("stalls") == {pair(stall, users[1]): "yes"}
    stall.owner = users[1]
    stall.save()
    assert said("stalls") == {pair(stall, users[0]): "yes"}


def test_rows_that_the_default_manager_hides_do_not_count(users, said):
    thumb = Thumb.objects.create(user=users[0], target=Stall.objects.create())
    thumb.hidden = True
    thumb.save(update_fields=["hidden"])
    assert said("stalls") == {}


def test_text_cannot_pass_for_a_user(users, said):
    page = Page.objects.create(slug="007")
    Page.objects.create(slug="7")
    for email in (f"user:{users[0].pk}", "anonymous", ""):
        Thumb.objects.create(email=email, target=page)
    sources = {f"market.thumb.email:user:{users[0].pk}", "market.thumb.email:anonymous", "anonymous"}
    assert set(said("pages")) == {("007", source) for source in sources}


def test_answers_can_be_mapped_or_constant(product, users, said, declare):
    declare(topic="good", scale=None, answers={5: "yes", 1: "no"})
    declare(topic="seen", scale=None, answer=Value("yes"), answers=["yes", "no"])
    for user, score in zip(users, (5, 1, 3), strict=False):
        rate(product=product, user=user, score=score)
    assert sorted(said("good").values()) == ["no", "yes"]
    assert list(said("seen").values()) == ["yes"] * 3


@pytest.mark.parametrize("later", ["edit", "delete", "write again", "delete the product"])
def test_a_miss_stays_on_the_record(later, product, users, declare, said):
    extra = declare(scale=None, answers={5: "yes", 1: "no"}, time="written", method="tribe")
    review = rate(product=product, user=users[0], score=5)
    services.settle("extra", product, "no")
    review.score = 1
    if later != "edit":
        (product if later == "delete the product" else review).delete()
    if not later.startswith("delete"):
        review.save()
    assert list(said("extra").values()) == ([] if later.startswith("delete") else ["no"])
    assert extra.sync().differences == 0
    score = queries.source_scores("extra", [users[0]]).get()
    assert (score.hits, score.misses) == (0, 1)


def test_an_old_row_filled_in_after_the_verdict_earns_nothing(product, users, declare):
    extra = declare(scale=None, answers={5: "yes", 1: "no"}, time="written", method="tribe")
    review = rate(product=product, user=users[0], score=None)
    services.settle("extra", product, "no")
    review.score = 1
    review.save()
    extra.sync()
    assert queries.source_scores("extra", [users[0]]).get().hits == 0


def test_a_bad_row_is_left_out_and_reported_once(product, users, said, caplog):
    review = rate(product=product, user=users[0], score=4)
    review.score = 99
    review.save()
    review.save()
    assert said("stars") == {}
    assert status()[0]["problems"] == {str(review.pk): "99 is not between 1 and 5"}
    assert caplog.text.count("99 is not between") == 1


def test_odd_times_and_long_keys_do_no_harm(product, users, said):
    rate(product=product, user=users[0], score=4, written=timezone.now() + timedelta(days=400))
    rate(product=product, user=users[1], score=4, written=timezone.now() - timedelta(days=40_000))
    assert len(said("stars")) == 2
    Thumb.objects.create(email="a", target=Page.objects.create(slug="x" * 300))
    assert list(status()[2]["problems"].values()) == ["its subject is longer than 255 characters"]


def broken_query(*arguments, **options):
    with connection.cursor() as cursor:
        cursor.execute("SELECT * FROM no_such_table")


@pytest.mark.parametrize(("module", "name"), [(services, "record_opinions"), (receivers, "locate")])
def test_a_fault_never_breaks_the_save(module, name, product, users, said, monkeypatch, faults_expected):
    review = rate(product=product, user=users[0], score=4)
    with monkeypatch.context() as patched, transaction.atomic():
        patched.setattr(module, name, broken_query)
        review.score = 1
        review.save()
    assert Review.objects.get().score == 1
    assert "no_such_table" in status()[0]["fault"]
    stars.sync()
    assert (status()[0]["fault"], list(said("stars").values())) == ("", [1])


def test_the_host_is_the_only_writer(product, users):
    rate(product=product, user=users[0], score=4)
    with pytest.raises(Conflict, match=r"follows market\.Review"):
        services.cast("stars", users[1], product, 5)


def test_a_changed_score_is_announced(product, users):
    heard = []

    def listen(topic, proposition, new, **_):
        heard.append((topic, proposition, new))

    signals.answer_changed.connect(listen)
    rate(product=product, user=users[0], score=5)
    assert heard[-1] == (
        "stars",
        str(product.pk),
        pytest.approx(queries.result("stars", product).score, abs=0.01),
    )


def test_saves_that_change_nothing_are_cheap(product, users, django_assert_max_num_queries):
    review = rate(product=product, user=users[0], score=4)
    with django_assert_max_num_queries(1):
        review.save(update_fields=["views"])
    with django_assert_max_num_queries(2):
        product.save()
    with django_assert_max_num_queries(4):
        review.save()


def test_a_vote_takes_few_statements(product, users, django_assert_max_num_queries, monkeypatch):
    rate(product=product, user=users[0], score=4)
    monkeypatch.setattr("tribe_trust.common.jobs.wake", lambda: None)
    with django_assert_max_num_queries(17):
        rate(product=product, user=users[1], score=2)
    assert queries.result("stars", product).opinions == 2


@pytest.mark.parametrize("drift", ["update", "raw delete", "failed callback"])
def test_the_worker_repairs_what_no_signal_announced(drift, product, users, said, pair, settings):
    rate(product=product, user=users[0], score=4)
    stars.sync()
    if drift == "update":
        Review.objects.update(score=1)
    elif drift == "raw delete":
        connection.cursor().execute(f"DELETE FROM {Review._meta.db_table}")
    else:
        with suppress(ZeroDivisionError), transaction.atomic():
            transaction.on_commit(lambda: 1 / 0)
            rate(product=product, user=users[1], score=2)
    settings.TRIBE_TRUST = {"REFIT_SECONDS": 0}
    Sync.objects.update(seconds=0)
    jobs.schedule()
    jobs.drain()
    assert said("stars") == {pair(product, each.user): each.score for each in Review.objects.all()}
    assert queries.result("stars", product).opinions == Review.objects.count()


def test_what_was_erased_stays_erased_but_new_rows_count(product, users, said, pair):
    stall = Stall.objects.create()
    review = rate(product=product, user=users[0], score=4)
    Thumb.objects.create(user=users[0], target=stall)
    services.erase_person(users[0])
    review.save()
    assert stars.sync().differences == stalls.sync().differences == 0
    assert not Source.objects.filter(key=f"user:{users[0].pk}").exists()
    other = Product.objects.create()
    rate(product=other, user=users[0], score=2)
    Thumb.objects.create(user=users[0], target=(new := Stall.objects.create()))
    assert stars.sync().differences == stalls.sync().differences == 0
    assert (said("stars"), said("stalls")) == ({pair(other, users[0]): 2}, {pair(new, users[0]): "yes"})


def test_loading_a_dump_does_not_bring_an_erased_person_back(product, users, said, pair, command, tmp_path):
    for user in users[:2]:
        rate(product=product, user=user, score=4)
    services.erase_person(users[0])
    command("dumpdata", "market.Review", "--output", tmp_path / "dump.json")
    Review.objects.all().delete()
    command("loaddata", tmp_path / "dump.json")
    assert said("stars") == {pair(product, users[1]): 4}


@pytest.mark.parametrize("brought_back", [False, True])
def test_an_erasure_that_only_the_advice_app_noted_holds(product, users, said, pair, brought_back):
    written = "2024-01-01T00:00Z"
    Review.objects.bulk_create(
        Review(product=product, user=each, score=4, written=written) for each in users[:3]
    )
    if brought_back:
        stars.sync()
    for user in users[:2]:
        Erasure.objects.create(digest=Erasure.digest_of(f"user:{user.pk}"), timestamp=1.71e9)
    rate(product=(other := Product.objects.create()), user=users[1], score=2)
    stars.sync()
    assert said("stars") == {pair(product, users[2]): 4, pair(other, users[1]): 2}
    assert not Source.objects.filter(key=f"user:{users[0].pk}").exists()


def test_the_eager_worker_follows_rows_that_are_never_committed(product, users, settings):
    settings.TRIBE_TRUST = {"WORKER": "eager"}
    with transaction.atomic():
        review = rate(product=product, user=users[0], score=4)
        assert queries.source_scores("stars").get().opinions == queries.result("stars", product).opinions == 1
        review.delete()
        assert queries.result("stars", product).opinions == 0


def test_a_transaction_is_followed_in_one_go(users, settings, django_assert_max_num_queries):
    settings.TRIBE_TRUST = {"WORKER": "cron"}
    products = Product.objects.bulk_create(Product() for _ in range(200))
    stars.sync()
    with django_assert_max_num_queries(200 + 30), transaction.atomic():
        for product in products:
            rate(product=product, user=users[0], score=4)
    assert Opinion.objects.count() == 200


@pytest.mark.parametrize("race", ["edit", "delete user"])
def test_a_writer_that_was_overtaken_puts_it_right(race, product, users, said, monkeypatch):
    write = reconciler.Reconciler._record

    def overtaken(*arguments, **options):
        monkeypatch.undo()
        if race == "edit":
            review = Review.objects.get()
            review.score = 2
            review.save()
        else:
            users[0].delete()
        write(*arguments, **options)

    monkeypatch.setattr(reconciler.Reconciler, "_record", overtaken)
    rate(product=product, user=users[0], score=4)
    assert list(said("stars").values()) == ([2] if race == "edit" else [])
    assert Source.objects.count() == (race == "edit")


def test_concurrent_edits_end_at_the_hosts_values(product, users, said, pair, settings):
    settings.TRIBE_TRUST = {"WORKER": "cron"}
    rate(product=product, user=users[0], score=1)

    def edit(seed):
        for score in random.Random(seed).choices(range(1, 6), k=10):
            review = Review.objects.get()
            review.score = score
            review.save()
        connection.close()

    threads = [threading.Thread(target=edit, args=[seed]) for seed in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert said("stars") == {pair(product, users[0]): Review.objects.get().score}


@pytest.mark.parametrize("seed", range(3))
def test_any_sequence_of_changes_leaves_what_the_rows_say(seed, users, said, pair, settings):
    settings.TRIBE_TRUST = {"WORKER": "cron"}
    rng, products = random.Random(seed), [Product.objects.create() for _ in range(3)]

    def change():
        review = rng.choice([Review(), *Review.objects.order_by("pk")[:4]])
        if (roll := rng.random()) < 0.2:
            product = rng.choice(products)
            product.listed, product.seller = rng.random() < 0.8, rng.choice(users)
            product.save()
        elif roll < 0.35 and review.pk:
            review.delete()
        else:
            review.product, review.user = rng.choice(products), rng.choice(users[:3])
            review.score, review.approved = rng.choice([1, 3, 5, 99]), rng.random() < 0.8
            review.save()

    for _ in range(25):
        with transaction.atomic():
            for _ in range(rng.randint(1, 3)):
                change()
        assert said("stars") == {
            pair(row.product, row.user): row.score
            for row in Review.objects.order_by("written", "pk")
            if row.approved and row.product.listed and row.score <= 5 and row.user != row.product.seller
        }
    assert stars.sync().differences == 0


def test_a_second_report_is_a_new_one_only_after_a_dismissal(declare, product, users):
    def reports():
        Review.objects.create(product=product, user=users[0])
        return len(queries.facts("extra")["opinions"]["source"])

    declare(kind="flag", scale=None, answer=Value("yes"), time="written")
    assert (reports(), reports()) == (1, 1)
    services.settle("extra", product, "no")
    assert (reports(), reports()) == (2, 2)
