"""Two moderators open their pages, and then act at once. The first wins, and the second is told."""

from itertools import combinations_with_replacement
from types import SimpleNamespace

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse

from config import servers
from tests.faults.test_races import elsewhere, locks
from tribe_trust import services
from tribe_trust.common.db.transactions import write
from tribe_trust.models import Appeal, AuditEntry, CaseAppeal, Clearance, Group, Source, Topic, Verdict

pytestmark = pytest.mark.django_db(transaction=True)


def url(view, *args):
    return reverse(f"admin:tribe_trust_{view}", args=args)


def on_page(client, address, **form):
    return address, form | {"seen": client.get(address).context["seen"]}


def in_bulk(client, model, action, *rows):
    address = url(f"{model}_changelist")
    form = {"action": action, "_selected_action": [row.pk for row in rows]}
    return address, form | {"seen": client.post(address, form).context["seen"], "confirmed": ""}


def in_queue(client, scene, mark):
    form = {"account": scene.eve.pk, f"seen-{scene.eve.pk}": scene.unvouching.pk, "mark": mark}
    return url("source_check", scene.topic.pk), form


def in_review(client, scene, **form):
    _, form = on_page(client, url("proposition_change", scene.post.pk), **form)
    return url("proposition_review", scene.topic.pk), form | {"proposition": scene.post.pk}


def in_settings(client, scene, **changes):
    form = {
        "kind": "choice",
        "answers": "yes\nno\nmaybe",
        "method": "adaptive",
        "options": "{}",
        "secret": "true",
    }
    return on_page(client, url("topic_change", scene.topic.pk), **form | changes)


def on_source(act):
    return lambda client, scene: on_page(client, url("source_change", scene.eve.pk), act=act)


def on_group(**form):
    return lambda client, scene: on_page(client, url("group_change", scene.group.pk), **form)


def on_appeal(act):
    return lambda client, scene: on_page(client, url("appeal_change", scene.appeal.pk), act=act)


def on_proposition(**form):
    return lambda client, scene: on_page(client, url("proposition_change", scene.post.pk), **form)


# Each opens a page, and gives the address and the form that it would send.
ON_AN_ACCOUNT = {
    "ban": on_source("ban"),
    "vouch": on_source("vouch"),
    "mark fake": on_source("mark_fake"),
    "mark genuine": on_source("mark_genuine"),
    "ban the group": on_group(),
    "mark the group": on_group(mark_fake=""),
    "dismiss the group": on_group(dismiss=""),
    "accept the appeal": on_appeal("accept"),
    "decline the appeal": on_appeal("decline"),
    "ban in bulk": lambda client, scene: in_bulk(client, "source", "ban", *scene.group.members.all()),
    "fake in the queue": lambda client, scene: in_queue(client, scene, "fake"),
    "genuine in the queue": lambda client, scene: in_queue(client, scene, "genuine"),
    "undo": lambda client, scene: on_page(client, url("auditentry_change", scene.unvouching.pk)),
}
ON_A_VERDICT = {
    "correct": on_proposition(answer="no"),
    "remove": on_proposition(unsettle=""),
    "remove in bulk": lambda client, scene: in_bulk(client, "proposition", "unsettle", scene.post),
    "review": lambda client, scene: in_review(client, scene, answer="maybe"),
    "undo in the queue": lambda client, scene: (
        url("proposition_review", scene.topic.pk),
        {"undo": scene.verdict.pk},
    ),
    "undo": lambda client, scene: on_page(client, url("auditentry_change", scene.verdict.pk)),
}
ON_A_CASE = {
    "show it again": lambda client, scene: on_page(
        client, url("caseappeal_change", scene.plea.pk), act="restore"
    ),
    "remove the verdict": lambda client, scene: on_page(
        client, url("proposition_change", scene.case.pk), unsettle=""
    ),
}
ON_SETTINGS = {
    "publish": lambda client, scene: in_settings(client, scene, public="on"),
    "change the method": lambda client, scene: in_settings(client, scene, method="tribe"),
}


def set_the_scene():
    Topic.objects.all().delete()
    Source.objects.all().delete()
    topic = services.create_topic("spam", answers=["yes", "no", "maybe"])
    table = {"source": ["eve", "mal"], "proposition": ["post"] * 2, "answer": ["yes"] * 2}
    services.record_opinions(topic, table)
    group, eve = Group.objects.create(topic=topic, kind="ring", size=2), Source.objects.get(key="eve")
    group.members.set(Source.objects.all())
    services.vouch(eve)
    case = services.settle(services.create_topic("reports", kind="flag"), "case", "yes").proposition
    return SimpleNamespace(
        case=case,
        plea=CaseAppeal.objects.create(proposition=case, source=eve, message="Why?"),
        topic=topic,
        group=group,
        eve=eve,
        post=topic.propositions.get(),
        appeal=Appeal.objects.create(topic=topic, source=eve, message="Why?"),
        verdict=services.settle(topic, "post", "yes"),
        unvouching=services.unvouch(eve),
    )


def decided():
    models = (AuditEntry, Source, Clearance, Appeal, CaseAppeal, Verdict, Topic)
    return [list(model.objects.order_by("pk").values()) for model in models]


def signed_in(name):
    client = Client()
    client.force_login(User.objects.create(username=name, is_staff=True, is_superuser=True))
    return client


@pytest.fixture
def at_once(request, settings):
    """Commits `first` only once `second` waits for it. Gives what `first` left, and what `second` gave."""
    if not request.config.getoption("--postgres"):
        pytest.skip("on SQLite, writes run one at a time")
    settings.TRIBE_TRUST = {"WORKER": "cron"}

    def run(first, second):
        with write():
            first()
            left, other = decided(), elsewhere(second)
            servers.wait_until(lambda: other.done() or locks("NOT granted"), "the second to wait")
        return left, other.result()

    return run


@pytest.mark.parametrize(
    "actions",
    [ON_AN_ACCOUNT, ON_A_VERDICT, ON_A_CASE, ON_SETTINGS],
    ids=["account", "verdict", "case", "settings"],
)
def test_of_any_two_actions_the_second_changes_nothing_and_names_the_first(at_once, actions):
    ann, bob = signed_in("ann"), signed_in("bob")

    def prepared(client, name, scene):
        address, form = actions[name](client, scene)
        return lambda: client.post(address, form | {"reason": "Seen"})

    for pair in combinations_with_replacement(actions, 2):
        scene = set_the_scene()
        before = decided()
        left, response = at_once(prepared(ann, pair[0], scene), prepared(bob, pair[1], scene))
        assert before != left == decided(), pair
        assert "Nothing was changed, because ann acted on" in bob.get(response.url).text, pair


@pytest.mark.parametrize(
    ("first", "second"), [("ban", "dismiss"), ("dismiss", "ban"), ("dismiss", "mark_fake")]
)
def test_of_two_decisions_on_a_group_in_code_the_second_finds_nobody_left(at_once, first, second):
    group = set_the_scene().group
    left, entry = at_once(
        lambda: services.decide_group(group, first), lambda: services.decide_group(group, second)
    )
    assert (entry, decided()) == (None, left)
