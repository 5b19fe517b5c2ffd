"""Two moderators open their pages, and then act at once. The first wins, and the second is told."""

from itertools import combinations_with_replacement
from types import SimpleNamespace

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse

from config import servers
from consuasor_advice import services as advice
from consuasor_advice.models import Override
from tests.faults.test_races import elsewhere, locks
from tribe_trust import services
from tribe_trust.common.db.transactions import write
from tribe_trust.models import Appeal, AuditEntry, CaseAppeal, Clearance, Group, Source, Topic, Verdict

pytestmark = pytest.mark.django_db(transaction=True)


def url(view, *args, app="tribe_trust"):
    return reverse(f"admin:{app}_{view}", args=args)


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


def on_ontology(client, scene, **form):
    return on_page(client, url("ontology_change", scene.override.ontology_id, app="consuasor_advice"), **form)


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
ON_AN_OVERRIDE = {
    "set": lambda client, scene: on_ontology(
        client, scene, term="a", other="b", kind="similarity", value=0.1
    ),
    "remove": lambda client, scene: on_ontology(client, scene, remove=scene.override.pk),
}


def deleting(model, row, app="tribe_trust"):
    return lambda client, scene: on_page(
        client, url(f"{model}_delete", getattr(scene, row).pk, app=app), post="yes"
    )


# Each with the actions that it must not wipe out unseen.
DELETIONS = {
    "account": (deleting("source", "eve"), ON_AN_ACCOUNT),
    "proposition": (deleting("proposition", "post"), ON_A_VERDICT),
    "topic": (deleting("topic", "topic"), ON_SETTINGS),
    "override": (deleting("override", "override", "consuasor_advice"), {"set": ON_AN_OVERRIDE["set"]}),
}


def set_the_scene():
    advice.set_overrides(advice.ensure_ontology("actions"), {"term": ["a"], "other": ["b"], "value": [0.5]})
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
        override=Override.objects.get(),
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
    models = (AuditEntry, Source, Clearance, Appeal, CaseAppeal, Verdict, Topic, Override)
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


@pytest.fixture
def race(at_once):
    """Ann and Bob prepare an action each. Hers is carried out, and he is told."""
    ann, bob = signed_in("ann"), signed_in("bob")

    def prepared(client, action, scene):
        address, form = action(client, scene)
        return lambda: client.post(address, form | {"reason": "Seen"})

    def run(first, second, label):
        scene = set_the_scene()
        before = decided()
        left, response = at_once(prepared(ann, first, scene), prepared(bob, second, scene))
        assert before != left == decided(), label
        assert "Nothing was changed, because ann acted on" in bob.get(response.url).text, label

    return run


@pytest.mark.parametrize(
    "actions",
    [ON_AN_ACCOUNT, ON_A_VERDICT, ON_A_CASE, ON_SETTINGS, ON_AN_OVERRIDE],
    ids=["account", "verdict", "case", "settings", "override"],
)
def test_of_any_two_actions_the_second_changes_nothing_and_names_the_first(race, actions):
    for pair in combinations_with_replacement(actions, 2):
        race(actions[pair[0]], actions[pair[1]], pair)


@pytest.mark.parametrize("name", DELETIONS)
def test_a_deletion_that_comes_second_changes_nothing(race, name):
    delete, actions = DELETIONS[name]
    for first in actions:
        race(actions[first], delete, first)


@pytest.mark.parametrize(
    ("first", "second"), [("ban", "dismiss"), ("dismiss", "ban"), ("dismiss", "mark_fake")]
)
def test_of_two_decisions_on_a_group_in_code_the_second_finds_nobody_left(at_once, first, second):
    group = set_the_scene().group
    left, entry = at_once(
        lambda: services.decide_group(group, first), lambda: services.decide_group(group, second)
    )
    assert (entry, decided()) == (None, left)
