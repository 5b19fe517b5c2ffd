"""The host's moderators and ours decide one case at once. Neither decision is lost, and both sides agree."""

import pytest
from django.db import connection, transaction
from django.urls import reverse
from django_comments.models import CommentFlag
from django_comments_xtd.models import XtdComment

from config import servers
from tests.faults.test_races import elsewhere, locks
from tests.hosts.comments.case_moderation import flag, is_removed, moderator, write  # noqa: F401
from tests.hosts.comments.models import reported
from tribe_trust import services
from tribe_trust.binding.sync import decisions
from tribe_trust.common import jobs
from tribe_trust.common.db import transactions
from tribe_trust.models import AuditEntry, Proposition, Verdict

pytestmark = pytest.mark.django_db(transaction=True)

on_postgres = pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has one writer at a time")


@pytest.fixture
def comment(write, users, settings):  # noqa: F811
    """It has been reported, and waits. From here on, only `outcome` runs the worker."""
    flag(made := write(), users[0])
    settings.TRIBE_TRUST = {"WORKER": "cron"}
    return made


def on_host(comment, *, removed):
    stored = XtdComment.objects.get(pk=comment.pk)
    stored.is_removed = removed
    stored.save()


def outcome(comment):
    """The verdict, and whether the host has removed it, once nothing is left to do."""
    jobs.drain()
    found = Verdict.objects.get().answer, is_removed(comment)
    assert reported.sync().differences == 0
    jobs.drain()
    assert (Verdict.objects.get().answer, is_removed(comment)) == found
    return found


def once_before(monkeypatch, step, action):
    """Runs the action just before the worker first reaches that step of acting on the host."""
    original = getattr(decisions, step)

    def interrupted(*arguments):
        monkeypatch.setattr(decisions, step, original)
        action()
        return original(*arguments)

    monkeypatch.setattr(decisions, step, interrupted)


def until_it_waits(other):
    servers.wait_until(lambda: other.done() or locks("NOT granted"), "the other to wait")
    return other


def test_a_removal_on_the_host_outlasts_our_showing_it_again(comment, monkeypatch):
    services.settle("reported", comment, "yes")
    assert outcome(comment) == ("yes", True)
    services.settle("reported", comment, "no")
    once_before(monkeypatch, "_finish", lambda: on_host(comment, removed=True))
    assert outcome(comment) == ("yes", True)


def test_a_restoring_on_the_host_outlasts_our_hiding(comment, monkeypatch):
    services.settle("reported", comment, "yes")
    once_before(monkeypatch, "_finish", lambda: on_host(comment, removed=False))
    assert outcome(comment) == ("no", False)


@pytest.mark.parametrize("step", ["_begin", "_carry_out"])
def test_an_approval_on_the_host_is_not_overwritten_by_our_hiding(comment, users, monkeypatch, step):
    services.settle("reported", comment, "yes")
    approval = {"user": users[1], "comment": comment, "flag": CommentFlag.MODERATOR_APPROVAL}
    once_before(monkeypatch, step, lambda: CommentFlag.objects.create(**approval))
    assert outcome(comment) == ("no", False)


@on_postgres
def test_the_hosts_button_waits_while_we_hide_and_then_counts(comment, monkeypatch):
    carry_out, pressed = decisions.moderation.carry_out, []

    def hide_while_they_restore(act, subject):
        carry_out(act, subject)
        pressed.append(until_it_waits(elsewhere(lambda: on_host(comment, removed=False))))

    monkeypatch.setattr(decisions.moderation, "carry_out", hide_while_they_restore)
    once_before(monkeypatch, "_finish", lambda: pressed[0].result())
    services.settle("reported", comment, "yes")
    assert outcome(comment) == ("no", False)


@on_postgres
def test_a_dismissal_that_the_host_has_overtaken_changes_nothing(comment, moderator, client):  # noqa: F811
    client.force_login(moderator)
    address = reverse("admin:tribe_trust_proposition_change", args=[Proposition.objects.get().pk])
    form = {"answer": "no", "seen": client.get(address).context["seen"]}
    XtdComment.objects.update(is_removed=True)
    with transactions.write():
        decisions.read_verdicts(reported.field_map, Proposition.objects.get().topic, [str(comment.pk)])
        other = until_it_waits(elsewhere(lambda: client.post(address, form, follow=True)))
    assert "Nothing was changed, because the site acted on" in other.result().text
    assert (outcome(comment), AuditEntry.objects.count()) == (("yes", True), 1)


@on_postgres
@pytest.mark.parametrize("ours", ["yes", "no"])
def test_a_removal_on_the_host_that_comes_second_stands(comment, ours):
    with transaction.atomic():
        services.settle("reported", comment, ours)
        other = until_it_waits(elsewhere(lambda: on_host(comment, removed=True)))
    other.result()
    assert outcome(comment) == ("yes", True)
