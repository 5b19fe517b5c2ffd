"""Each kind of page adds up, before and after bans. With EVERY_PAGE=1, so does every object's page."""

import re

import pytest
from django.contrib.auth.models import Permission, User

from config.forum import brigades, listings
from tests.demo.figures import advice, forum, people, results
from tests.demo.figures.raw import Raw
from tests.demo.figures.reading import ADMIN, Auditor, number
from tribe_trust.common import jobs
from tribe_trust.models import Group, Result

pytestmark = pytest.mark.django_db(transaction=True)

CHECKS = (
    results.overviews,
    results.propositions,
    results.authors,
    people.sources,
    people.groups,
    people.risk,
    people.log,
    people.report,
    people.members,
    forum.forum,
    advice.advice,
)


def outcomes(topic):
    """What each unsettled result says: its answer, its score as a share of the scale, and its points."""
    low, high = topic.scale or (0, 1)
    rows = Result.objects.filter(topic=topic).exclude(status="settled")
    if topic.kind == "choice":
        return {each.pk: (each.answer, 0, 0) for each in rows}
    return {
        each.pk: (each.score is None, (each.score or 0) / (high - low), each.points or 0) for each in rows
    }


def changed(before, after):
    return sum(
        old[0] != after[pk][0] or abs(old[1] - after[pk][1]) >= 0.01 or abs(old[2] - after[pk][2]) >= 0.1
        for pk, old in before.items()
    )


def ban(audit, group, topics):
    """The preview foretells what changes on the group's topic, and the log has what changed anywhere."""
    address, before = f"{ADMIN}group/{group.pk}/change/", {each: outcomes(each) for each in topics}
    page = audit.open(f"{address}?thorough=1", slow=True)
    form = {"reason": "Seen", "seen": re.search(r'name="seen" value="([^"]*)"', page.html)[1]}
    entry = audit.client.post(address, form).url
    jobs.drain()
    moved = {each: changed(before[each], outcomes(each)) for each in topics}
    audit.same("preview", number(re.search(r"\S+ results? would", page.text)[0]), moved[group.topic])
    audit.same("changes", audit.open(entry).after("What this changed"), sum(moved.values()))


def test_every_figure_adds_up_before_and_after_bans(command):
    command("demo", "--no-serve")
    undecided = listings.ours("points").exclude(flags_status="settled")
    for aim, post in zip(("bury", "report"), undecided, strict=False):
        brigades.start(post, aim)
    jobs.drain()
    moderator = User.objects.create(username="auditor", is_staff=True)
    moderator.user_permissions.set(Permission.objects.all())
    audit, raw = Auditor(moderator), Raw()
    for check in CHECKS:
        check(audit, raw)
    groups = list(Group.objects.current().filter(size__gt=0))
    assert {each.topic_id for each in groups} == raw.topics.keys()
    for group in groups:
        ban(audit, group, raw.topics.values())
    raw = Raw()
    for check in CHECKS:
        check(audit, raw)
    print(dict(audit.checked), *audit.faults, sep="\n")
    assert not audit.faults
