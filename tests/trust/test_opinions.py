import math
import time
from datetime import UTC, datetime

import pytest
from django.db import IntegrityError, transaction
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.django import TestCase

from tribe_trust import queries, services
from tribe_trust.common.db.transactions import write
from tribe_trust.exceptions import Conflict, InvalidInput, InvalidRows, NotFound
from tribe_trust.models import Mark, Opinion, PastOpinion, Proposition, Source, Topic

pytestmark = pytest.mark.django_db


@pytest.fixture
def spam():
    return services.create_topic("spam", answers=["yes", "no"])


def standing():
    return {(each.source.key, each.proposition.key): each.value for each in Opinion.objects.stated()}


def test_a_repeated_vote_changes_nothing_and_a_changed_one_keeps_its_history(spam):
    assert services.cast(spam, "a", "p", "yes").new == 1
    Mark.objects.all().delete()
    assert services.cast(spam, "a", "p", True) == services.Recorded(rows=1)
    assert not Mark.objects.exists()
    assert services.cast(spam, "a", "p", positive=3, negative=1).changed == 1
    assert standing() == {("a", "p"): {"positive": 3, "negative": 1}}
    assert PastOpinion.objects.get().answer == "yes"


def test_a_withdrawn_vote_is_not_revived_by_importing_it_again(spam):
    table = {"source": ["a"], "proposition": ["p"], "answer": ["yes"]}
    services.record_opinions(spam, table)
    assert services.withdraw(spam, "a", "p")
    assert not services.withdraw(spam, "a", "p")
    services.record_opinions(spam, table)
    assert standing() == {}


def test_a_live_vote_replaces_one_imported_with_a_clock_that_runs_ahead(spam):
    services.cast(spam, "a", "p", "yes", time=time.time() + 3600)
    services.cast(spam, "a", "p", "no")
    assert standing() == {("a", "p"): {"answer": "no"}}


def test_keys_stay_text(spam):
    keys = ["007", "7", "NA", " 7", "é", "'; --", '"\\', "%s", "1e3", "null", "😀", "[1]"]
    table = {"source": keys, "proposition": keys, "answer": ["yes"] * len(keys)}
    assert services.record_opinions(spam, table).new == len(keys)
    assert services.record_opinions(spam, table).new == 0
    assert set(standing()) == {(key, key) for key in keys}


def test_a_user_is_not_the_imported_source_with_the_same_number(spam, django_user_model):
    user = django_user_model.objects.create(username="u")
    services.cast(spam, user, "p", "yes")
    services.cast(spam, str(user.pk), "p", "no")
    assert Source.objects.count() == 2


@pytest.mark.parametrize(
    ("arguments", "field"),
    [
        ({"answer": "maybe"}, "answer"),
        ({"answer": None}, "answer"),
        ({"positive": 1}, "negative"),
        ({"positive": math.inf, "negative": 0}, "positive"),
        ({"belief": 0.8, "disbelief": 0.8}, "belief"),
        ({"answer": "yes", "belief": 1, "disbelief": 0}, "belief"),
        ({"answer": "yes", "time": datetime(2200, 1, 1, tzinfo=UTC)}, "time"),
        ({"answer": "yes", "source": "a\0"}, "source"),
        ({"answer": "yes", "proposition": "x" * 256}, "proposition"),
        ({"anwser": "yes"}, "anwser"),
    ],
)
def test_a_bad_vote_names_its_field_and_writes_nothing(spam, arguments, field):
    with pytest.raises(InvalidInput) as caught:
        services.cast(spam, **{"source": "a", "proposition": "p", **arguments})
    assert caught.value.field == field
    assert not Proposition.objects.exists()


def test_a_table_is_all_or_nothing_and_names_each_bad_row():
    services.create_topic("stars", scale=(1, 5))
    with pytest.raises(InvalidRows) as caught:
        services.record_opinions(
            "stars", {"source": list("abc"), "proposition": list("ppp"), "answer": [9, 3, "x"]}
        )
    assert [problem.row for problem in caught.value.problems] == [1, 3]
    assert not Source.objects.exists()


def test_an_open_topic_gains_answers_unless_it_holds_evidence():
    services.create_topic("t")
    services.cast("t", "a", "p", positive=2, negative=0)
    with pytest.raises(InvalidInput, match="does not fit"):
        services.cast("t", "b", "p", "maybe")
    services.create_topic("u")
    services.cast("u", "a", "p", "dog")
    services.cast("u", "b", "p", "cat")
    assert queries.get_topic("u").answers == ["dog", "cat"]
    with pytest.raises(InvalidInput, match="yes and no"):
        services.cast("u", "c", "p", belief=1, disbelief=0)


def test_a_topic_refuses_a_change_that_its_facts_do_not_fit():
    services.create_topic("stars", scale=(0, 10))
    services.cast("stars", "a", "p", 8)
    with pytest.raises(InvalidInput, match="answer 8"):
        services.configure_topic("stars", scale=(1, 5))
    assert services.ensure_topic("stars", scale=(1, 8)).scale == (1, 8)


@pytest.mark.parametrize(
    "settings",
    [
        {"scale": (5, 1)},
        {"scale": (1, 5), "answers": ["a"]},
        {"method": "x"},
        {"options": {"x": 1}},
        {"answers": "ab"},
    ],
)
def test_a_bad_topic_is_refused(settings):
    with pytest.raises(InvalidInput):
        services.create_topic("t", **settings)
    with pytest.raises(NotFound):
        queries.get_topic("t")


def test_only_its_host_writes_to_a_bound_topic():
    services.create_topic("t", answers=["a", "b"], bound_to="shop.Review")
    with pytest.raises(Conflict, match=r"shop\.Review"):
        services.cast("t", "s", "p", "a")


def test_deleting_a_topic_takes_its_facts_and_leaves_no_failing_work(spam, drain):
    services.cast(spam, "a", "p", "yes")
    services.settle(spam, "p", "no")
    services.delete_topic(spam)
    drain()
    assert [model.objects.count() for model in (Topic, Opinion, Mark)] == [0, 0, 0]


@pytest.mark.parametrize(
    "value",
    [
        {"answer": "yes", "rating": 1},
        {"answer": "", "positive": 1},
        {"answer": "", "positive": -1, "negative": 0},
        {"answer": "", "positive": math.nan, "negative": 0},
        {"answer": "", "rating": math.inf},
        {"answer": "", "belief": 0.7, "disbelief": 0.7},
    ],
)
def test_the_database_refuses_what_the_services_would(spam, value):
    services.cast(spam, "a", "p", "yes")
    with pytest.raises(IntegrityError), transaction.atomic():
        Opinion.objects.update(**value)


class TestArrivalOrder(TestCase):
    rows = st.lists(
        st.tuples(
            st.sampled_from("ab"),
            st.sampled_from("pq"),
            st.sampled_from(["x", "y", None]),
            st.integers(0, 30),
        ),
        unique_by=lambda row: row[3],
        min_size=1,
    )

    @given(rows, st.integers(1, 5))
    def test_the_latest_opinion_stands_however_the_rows_arrive(self, rows, batch):
        services.create_topic("t", answers=["x", "y"])
        with write():
            for start in [*range(0, len(rows), batch), 0]:
                columns = zip(*rows[start : start + batch], strict=True)
                services.record_opinions(
                    "t", dict(zip(["source", "proposition", "answer", "time"], columns, strict=True))
                )
        latest = {
            (source, proposition): answer
            for source, proposition, answer, _ in sorted(rows, key=lambda row: row[3])
        }
        assert standing() == {pair: {"answer": answer} for pair, answer in latest.items() if answer}
        assert PastOpinion.objects.count() == len(rows) - len(latest)
