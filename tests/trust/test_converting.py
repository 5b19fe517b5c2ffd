import pytest

from tribe_trust import queries, services
from tribe_trust.exceptions import InvalidInput
from tribe_trust.models import Opinion, Verdict

pytestmark = pytest.mark.django_db


def test_a_choice_of_numbers_becomes_a_rating_and_back(drain):
    services.create_topic("t", answers=list("12345"))
    services.cast("t", "ann", "shop", "2")
    services.cast("t", "ann", "shop", "4")
    services.settle("t", "other", "1")
    correction = services.settle("t", "other", "5")
    before = queries.facts("t")["opinions"]

    assert services.configure_topic("t", kind="rating").scale == (1, 5)
    drain()
    assert queries.facts("t")["opinions"]["answer"] == [2, 4]
    assert (queries.result("t", "other").score, queries.result("t", "other").answer) == (5, "")
    services.undo(correction)
    assert Verdict.objects.get().value == {"answer": 1}

    assert services.configure_topic("t", kind="choice").answers == list("12345")
    drain()
    assert queries.facts("t")["opinions"] == before
    assert (queries.result("t", "shop").answer, queries.result("t", "shop").score) == ("4", None)


@pytest.mark.parametrize("answers", [["7", "007"], ["7", "many"], ["7", "nan"], ["7", "70"]])
def test_an_answer_that_is_no_rating_of_its_own_stops_the_change(answers):
    services.create_topic("t", answers=answers)
    for answer in answers:
        services.cast("t", answer, "shop", answer)
    with pytest.raises(InvalidInput, match="does not fit"):
        services.configure_topic("t", kind="rating", scale=(0, 10))
    assert list(Opinion.objects.order_by("id").values_list("answer", flat=True)) == answers


def test_a_rating_between_the_given_answers_stops_the_change():
    services.cast(services.create_topic("t", scale=(1, 3)), "ann", "shop", 2.5)
    with pytest.raises(InvalidInput, match="does not fit"):
        services.configure_topic("t", kind="choice", answers=["1", "2", "3"])
    assert services.configure_topic("t", kind="choice").answers == ["1", "2", "2.5", "3"]


def test_no_before_yes_keeps_its_order_and_changes_no_result(drain):
    for name, answers in (("usual", ["yes", "no"]), ("turned", ["no", "yes"])):
        services.create_topic(name, answers=answers)
        services.cast(name, "ann", "post", "yes")
        services.cast(name, "bob", "post", belief=0.7, disbelief=0.1)
        assert services.configure_topic(name, public=True).answers == answers
    drain()
    usual, turned = (queries.explain(name, "post").distribution for name in ("usual", "turned"))
    assert turned == pytest.approx(usual)
    assert queries.result("turned", "post").score == pytest.approx(turned["yes"])
    assert turned["yes"] > 0.5
