import pytest
from django.contrib.auth.models import User
from django.db.models import Q, Value
from django.urls import reverse
from playwright.sync_api import expect
from spirit.comment.flag.models import CommentFlag, Flag
from spirit.comment.models import Comment
from spirit.core.tests import utils

from tests.hosts import moderating
from tests.hosts.board.models import reported
from tests.hosts.moderating import visit  # noqa: F401
from tribe_trust import queries, services
from tribe_trust.binding import bind
from tribe_trust.binding.checks import check_bindings
from tribe_trust.common import jobs
from tribe_trust.models import Notice, ReportDetail, Verdict

pytestmark = pytest.mark.django_db(transaction=True)

TEXT = "Ring <b>0123 456</b> now"
SPAM, OTHER = 0, 1


@pytest.fixture
def moderator():
    return User.objects.create_superuser("moderator")


@pytest.fixture
def write(users, settings):
    # Spirit's migrations would make this one.
    settings.ST_TOPIC_PRIVATE_CATEGORY_PK = utils.create_category(is_private=True).pk
    topic = utils.create_topic(utils.create_category())
    return lambda **fields: utils.create_comment(
        **{"topic": topic, "user": users[5], "comment": TEXT} | fields
    )


def flag(comment, *reporters, reason=SPAM):
    return [
        Flag.objects.create(user=user, comment=comment, reason=reason, body="A note") for user in reporters
    ]


def verdicts():
    return {int(key): answer for key, answer in Verdict.objects.values_list("proposition__key", "answer")}


def test_from_report_to_restoring(visit, write, users, moderator, command):  # noqa: F811
    assert "tribe_trust." not in command("check")
    comment, author = write(comment_html="Ring me now"), users[5]
    reported.sync()
    page = visit(users[0], reverse("spirit:comment:flag:create", args=[comment.pk]))
    page.select_option("[name=reason]", label="Spam")
    page.fill("[name=body]", "A <i>phone</i> number")
    page.locator("input[name=post]").click()
    expect(page.get_by_text("Ring me now")).to_be_visible()

    moderating.uphold(visit, moderator, TEXT, "Spam", "A <i>phone</i> number")
    expect(visit(users[1], comment.get_absolute_url()).get_by_text("Ring me now")).to_have_count(0)
    moderating.appeal_by_keyboard(visit, author, TEXT, "It was reported as: Spam.")
    moderating.restore(visit, moderator, author)
    expect(visit(users[1], comment.get_absolute_url()).get_by_text("Ring me now")).to_be_visible()
    assert reported.sync().differences == 0
    assert [each.kind for each in queries.notices(author)] == ["appeal_accepted", "hidden"]


def test_the_past_trains_the_site_and_tells_nobody(write, users):
    spam, fine, waiting, unreported = write(), write(), write(), write()
    flag(spam, users[0])
    flag(fine, users[1])
    flag(waiting, users[2])
    Comment.objects.filter(pk__in=[spam.pk, unreported.pk]).update(is_removed=True)
    CommentFlag.objects.create(comment=fine, is_closed=True)
    reported.sync()
    assert verdicts() == {spam.pk: "yes", fine.pk: "no", unreported.pk: "yes"}
    trust = {each.source.key: each.trust for each in queries.source_scores("reported")}
    assert trust[f"user:{users[0].pk}"] > trust[f"user:{users[2].pk}"] > trust[f"user:{users[1].pk}"]
    assert queries.upheld_cases(users[5]).count() == 2
    assert not Notice.objects.exists()
    assert reported.sync().differences == 0


def test_spirits_own_button_sends_no_signal_and_still_settles_the_case(write, users, moderator, client):
    comment = write()
    reported.sync()
    flag(comment, users[0])
    client.force_login(moderator)
    client.post(reverse("spirit:comment:delete", args=[comment.pk]))
    jobs.schedule()
    jobs.drain()
    assert verdicts() == {comment.pk: "yes"}
    client.post(reverse("spirit:comment:undelete", args=[comment.pk]))
    reported.sync()
    assert verdicts() == {comment.pk: "no"}
    assert [(each.kind, each.automatic) for each in queries.notices(users[5])] == [
        ("shown", False),
        ("hidden", False),
    ]


def test_a_grave_reason_comes_first_and_a_withdrawn_note_goes(write, users):
    mild, grave = write(), write()
    flag(mild, users[0], reason=OTHER)
    [row] = flag(grave, users[1])
    one, two = (queries.result("reported", each) for each in (mild, grave))
    assert (two.score, two.priority) == pytest.approx((one.score, 2 * one.priority))
    row.delete()
    assert list(ReportDetail.objects.values_list("reason", "note")) == [("Other", "A note")]


def test_a_private_message_has_no_result_for_outsiders(write, users, client):
    private = utils.create_private_topic(user=users[0])
    comment = write(topic=private.topic)
    flag(comment, users[0])
    services.settle("reported", comment, "no")
    for user, expected in ((users[0], 1), (users[1], 0)):
        client.force_login(user)
        for listing in ("results", "verdicts"):
            assert len(client.get(f"/api/v1/topics/reported/{listing}/").json()["results"]) == expected


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"upheld": Q(gone=True)}, "upheld: Cannot resolve keyword 'gone'"),
        ({"hide": {"is_removed": True}}, "give both hide and show"),
        ({"hide": {"gone": True}, "show": print}, "hide: Comment has no field named 'gone'"),
        ({"text": "words"}, "text: must be a function, or an attribute"),
        ({"reason": "reason", "severity": {"Spam": 2}}, "reason never holds 'Spam'"),
        ({"reason": "reason", "severity": {0: float("nan")}}, "severity must be a number above 0"),
        ({"kind": "vote", "note": "body"}, 'note is only for kind="flag"'),
        ({"visible": "everyone"}, "visible must be True, or a function"),
    ],
)
def test_a_mistake_is_named_by_the_checks(mistake, message, faults_expected):
    usual = {"topic": "t", "kind": "flag", "source": "user", "subject": "comment", "answer": Value("yes")}
    binding = bind(Flag, **usual | mistake)
    try:
        [error] = check_bindings()
    finally:
        binding.unbind()
    assert message in error.msg
