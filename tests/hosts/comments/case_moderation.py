import io

import pytest
from django.contrib.auth.models import User
from django.contrib.sites.models import Site
from django.urls import reverse
from django_comments.models import CommentFlag
from django_comments_xtd.models import XtdComment
from playwright.sync_api import expect

from tests.hosts import moderating
from tests.hosts.comments.models import Article, reported
from tests.hosts.moderating import visit  # noqa: F401
from tribe_trust import queries, services
from tribe_trust.common import jobs
from tribe_trust.exchange.facts import export_facts, import_facts
from tribe_trust.models import AuditEntry, Mark, Notice, Proposition, Verdict

pytestmark = pytest.mark.django_db(transaction=True)

TEXT = "Ring <b>0123 456</b> now"


@pytest.fixture
def moderator():
    return User.objects.create_superuser("moderator")


@pytest.fixture
def write(users):
    article = Article.objects.create()
    reported.sync()
    return lambda: XtdComment.objects.create(content_object=article, site_id=1, user=users[5], comment=TEXT)


def flag(comment, *reporters):
    for user in reporters:
        CommentFlag.objects.create(user=user, comment=comment, flag=CommentFlag.SUGGEST_REMOVAL)


def is_removed(comment):
    return XtdComment.objects.get(pk=comment.pk).is_removed


@pytest.fixture
def hidden_by_the_system(write, users):
    services.vouch(*users[:5])
    comment = write()
    flag(comment, *users[:5])
    assert is_removed(comment)
    return comment


def test_from_report_to_restoring(visit, write, users, moderator, client, live_server):  # noqa: F811
    Site.objects.update_or_create(pk=1, defaults={"domain": live_server.url.removeprefix("http://")})
    comment, author = write(), users[5]
    served = reverse("comments-xtd-api-list", args=["comments-article", comment.object_pk])
    page = visit(users[0], reverse("comments-flag", args=[comment.pk]))
    page.get_by_role("button", name="Flag").click()
    expect(page.get_by_text("An article")).to_be_visible()
    moderating.uphold(visit, moderator, TEXT)
    assert "0123 456" not in client.get(served).text
    moderating.appeal_by_keyboard(visit, author, TEXT)
    moderating.restore(visit, moderator, author)
    assert "0123 456" in client.get(served).text
    assert (reported.sync().differences, AuditEntry.objects.count()) == (0, 2)


def test_the_hosts_buttons_give_verdicts_at_once(write, users, moderator, client):
    spam, fine = write(), write()
    client.force_login(moderator)
    for comment, button, answer in (
        (spam, "delete", "yes"),
        (fine, "approve", "no"),
        (spam, "approve", "no"),
    ):
        if not queries.result("reported", comment):
            flag(comment, users[0])
        client.post(reverse(f"comments-{button}", args=[comment.pk]))
        assert (queries.result("reported", comment).answer, is_removed(comment)) == (answer, answer == "yes")
    assert AuditEntry.objects.count() == 3


def test_an_automatic_hiding_does_not_come_back_as_a_verdict(hidden_by_the_system, users):
    reported.sync()
    saved = "".join(export_facts())
    services.delete_topic("reported")
    import_facts(io.BytesIO(saved.encode()))
    reported.sync()
    assert not Verdict.objects.exists()
    assert [(each.kind, each.automatic) for each in queries.notices(users[5]).exclude(topic=None)] == [
        ("hidden", True)
    ]
    CommentFlag.objects.all().delete()
    assert not is_removed(hidden_by_the_system)
    assert not Verdict.objects.exists()


def test_restoring_on_the_host_dismisses_the_case(hidden_by_the_system):
    comment = XtdComment.objects.get()
    comment.is_removed = False
    comment.save()
    assert (Verdict.objects.get().answer, is_removed(comment)) == ("no", False)


def test_a_host_that_fails_is_asked_again(write, users, monkeypatch, faults_expected):
    comment = write()
    flag(comment, users[0])
    with monkeypatch.context() as broken:
        broken.setattr(XtdComment, "save", lambda *args, **kwargs: 1 / 0)
        services.settle("reported", comment, "yes")
    assert not is_removed(comment)
    Mark.objects.update(due=0)
    jobs.drain()
    assert is_removed(comment)


def test_a_case_that_was_upheld_before_the_binding_could_act_is_hidden(write, users):
    comment = write()
    flag(comment, users[0])
    services.settle("reported", comment, "yes")
    XtdComment.objects.update(is_removed=False)
    Proposition.objects.update(host_verdict="", host_hidden=False)
    reported.sync()
    jobs.drain()
    assert is_removed(comment)


def test_a_classifier_earns_a_record_and_outlasts_a_sync(write, users, said):
    comments = [write() for _ in range(3)]
    for comment in comments:
        reported.report(comment, classifier="filter", reason="Spam", note="Score 0.97")
    for comment in comments[:2]:
        services.settle("reported", comment, "yes")
    assert (reported.sync().differences, len(said("reported"))) == (0, 3)
    assert queries.source_scores("reported", ["classifier:filter"]).get().hits == 2
    assert Notice.objects.filter(source__key=f"user:{users[5].pk}", reported_as="Spam").count() == 2
    reported.withdraw_report(comments[2], classifier="filter")
    assert len(said("reported")) == 2


def test_members_read_nothing_of_a_bound_topic_until_it_is_public(write, users, moderator, client):
    CommentFlag.objects.create(user=users[0], comment=(comment := write()), flag="I liked it")
    address = f"/api/v1/topics/liked/results/{comment.pk}/"
    client.force_login(moderator)
    assert client.get(address).status_code == 200
    client.force_login(users[1])
    assert client.get(address).status_code == 404
    services.configure_topic("liked", public=True)
    assert client.get(address).status_code == 200
