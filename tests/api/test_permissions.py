import pytest
from django.contrib.auth.models import Permission

from tribe_trust import services
from tribe_trust.api import v1
from tribe_trust.models import AuditEntry, Group, Opinion, Proposition, Source, Topic

ROW = {"proposition": "busy", "answer": "no"}
GUARDED = [
    ("post", "topics/", {"name": "new"}, "add_topic"),
    ("patch", "topics/spam/", {"public": True}, "change_topic"),
    ("post", "topics/spam/propositions/", {"propositions": ["new"]}, "write_for_others"),
    ("post", "topics/spam/opinions/", {"opinions": [ROW | {"source": "voter0"}]}, "write_for_others"),
    (
        "post",
        "topics/spam/authors/",
        {"authors": [{"proposition": "busy", "source": "a"}]},
        "write_for_others",
    ),
    ("get", "topics/spam/opinions/", None, "view_opinion"),
    ("get", "topics/spam/weights/busy/", None, "view_opinion"),
    ("post", "topics/spam/verdicts/", {"verdicts": [ROW]}, "settle_proposition"),
    ("put", "topics/spam/verdicts/busy/", {"answer": "no"}, "settle_proposition"),
    ("delete", "topics/spam/verdicts/busy/", None, "settle_proposition"),
    ("get", "topics/spam/sources/", None, "view_sourcescore"),
    ("get", "topics/spam/risks/", None, "view_risk"),
    ("get", "topics/spam/risk-report/", None, "view_risk"),
    ("get", "topics/spam/groups/", None, "view_group"),
    ("get", "topics/spam/groups/999/members/", None, "view_group"),
    ("get", "topics/spam/groups/999/", None, "view_group"),
    ("post", "topics/spam/groups/999/decisions/", {"decision": "ban"}, "moderate_source"),
    ("post", "traits/", {"traits": [{"source": "a", "verified": True}]}, "record_evidence"),
    ("post", "identifiers/", {"identifiers": [{"source": "a", "identifier": "card:1"}]}, "record_evidence"),
    ("get", "standing/", None, "moderate_source"),
    ("post", "standing/", {"action": "ban", "sources": ["voter0"]}, "moderate_source"),
    ("get", "people/voter0/", None, "export_person"),
    ("delete", "people/voter0/", None, "erase_person"),
    ("get", "digest/", None, "settle_proposition"),
    ("get", "moderation-report/", None, "view_auditentry"),
    ("get", "topics/spam/upheld-cases/", {"author": "a"}, "settle_proposition"),
    ("get", "health/", None, "view_mark"),
]
FOR_MEMBERS = {
    "list_topics",
    "list_my_opinions",
    "get_my_opinion",
    "list_my_weights",
    "get_my_appeal",
    "appeal",
    "cast_opinion",
    "withdraw_opinion",
    "explain_result",
    "list_verdicts",
    "list_my_trust",
    "get_my_tier",
    "get_my_standing",
    "list_my_notices",
    "list_reputations",
    "export_my_data",
}


def handlers():
    for pattern in v1.urlpatterns:
        path = str(pattern.pattern)
        for argument, value in {"str:topic": "spam", "int:group": "999", "str:file": "start.js"}.items():
            path = path.replace(f"<{argument}>", value)
        path = path.replace("<trust_key:proposition>", "busy").replace("<trust_key:key>", "voter0")
        for method in ("get", "post", "put", "patch", "delete"):
            if handler := getattr(pattern.callback.cls, method, None):
                yield method, path, getattr(handler, "operation", None)


def test_every_operation_is_guarded_or_meant_for_members():
    left = [each for method, path, each in handlers() if (method, path) not in [row[:2] for row in GUARDED]]
    assert {each.name for each in left if each and not each.public} == FOR_MEMBERS


@pytest.mark.parametrize(("method", "path", "body", "permission"), GUARDED)
def test_needs_its_own_permission(spam, caller, method, path, body, permission):
    Group.objects.create(pk=999, topic=spam, kind="ring", size=0)
    others = Permission.objects.filter(content_type__app_label="tribe_trust").exclude(codename=permission)
    all_but = caller(*others.values_list("codename", flat=True))
    refused = getattr(all_but, method)(path, body)
    assert (refused.status_code, permission in refused.json()["detail"]) == (403, True)
    assert getattr(caller(permission), method)(path, body).status_code in (200, 204)


@pytest.mark.parametrize("public", [False, True])
def test_strangers_get_only_public_results(spam, stranger, public):
    services.configure_topic(spam, public=public)
    statuses = {(method, path): getattr(stranger, method)(path).status_code for method, path, _ in handlers()}
    opened = {path for (_, path), status in statuses.items() if status != 403}
    assert opened - {"scoring/"} == (
        {"topics/spam/", "topics/spam/results/", "topics/spam/results/busy/"} if public else set()
    )
    assert stranger.head("topics/spam/opinions/").status_code == 403
    assert stranger.options("topics/spam/results/").status_code == 403


def test_a_private_topic_looks_like_a_missing_one(spam, stranger):
    assert stranger.get("topics/spam/results/").json() == stranger.get("topics/none/results/").json()


def test_an_inactive_user_is_a_stranger(spam, caller, stranger):
    stranger.force_authenticate(caller(is_active=False, is_superuser=True).user)
    assert stranger.get("topics/spam/results/").status_code == 403


def test_a_session_needs_its_csrf_token(spam, member):
    member.handler.enforce_csrf_checks = True
    assert member.put("topics/spam/my-opinions/busy/", {"answer": "no"}).status_code == 403
    csrf = member.read("csrf/")
    sent = member.put(
        "topics/spam/my-opinions/busy/", {"answer": "no"}, headers={csrf["header"]: csrf["token"]}
    )
    assert sent.status_code == 200


@pytest.mark.parametrize("field", ["source", "time", "positive", "belief", "proposition"])
def test_a_member_gives_one_plain_vote_as_themselves(spam, member, field):
    response = member.put("topics/spam/my-opinions/busy/", {"answer": "yes", field: 1000})
    assert (response.status_code, response.json()["faults"][0]["field"]) == (400, field)
    assert not Source.objects.filter(key=member.key).exists()


def test_a_member_invents_nothing(member, votes):
    services.create_topic("colour")
    votes("colour", sky=["blue", "1"])
    assert member.put("topics/new/my-opinions/sky/", {"answer": "blue"}).status_code == 404
    assert member.put("topics/colour/my-opinions/sea/", {"answer": "blue"}).status_code == 404
    for answer in ("green", "Blue", " blue", 1.5):
        assert member.put("topics/colour/my-opinions/sky/", {"answer": answer}).status_code == 400
    assert (Topic.objects.get().answers, Proposition.objects.count()) == (["1", "blue"], 1)
    assert member.put("topics/colour/my-opinions/sky/", {"answer": 1}).json()["answer"] == "1"


def test_a_member_sees_only_their_own_record(spam, member):
    member.put("topics/spam/my-opinions/clean/", {"answer": "yes"})
    services.revise()
    assert member.keys("topics/spam/my-opinions/") == ["clean"]
    assert [row["opinions"] for row in member.walk("me/trust/")] == [1]
    for path in ("topics/spam/my-opinions/", "me/trust/"):
        assert member.get(path, {"source": "voter0"}).status_code == 400
    assert member.get("topics/spam/my-opinions/busy/").status_code == 404
    assert b"voter" not in member.get("me/data/").content


def test_a_bound_topic_takes_no_opinions(spam, boss):
    services.configure_topic(spam, bound_to="shop.Review")
    refused = [
        boss.put("topics/spam/my-opinions/busy/", {"answer": "no"}),
        boss.delete("topics/spam/my-opinions/busy/"),
        boss.post("topics/spam/opinions/", {"opinions": [ROW | {"source": "x"}]}),
        boss.post("topics/spam/propositions/", {"propositions": ["new"]}),
        boss.patch("topics/spam/", {"answers": ["yes", "no", "maybe"]}),
    ]
    assert [each.status_code for each in refused] == [409] * 5


def test_erasure_is_no_way_to_lift_a_ban(spam, caller):
    eraser = caller("erase_person")
    services.ban("voter0", eraser.user)
    assert eraser.delete("me/data/").status_code == 405
    assert [eraser.delete(f"people/{key}/").status_code for key in ("voter0", eraser.key)] == [403, 403]
    assert caller("erase_person", "moderate_source").delete("people/voter0/").status_code == 204
    assert not Opinion.objects.filter(source__key="voter0").exists()
    assert list(AuditEntry.objects.values_list("source__key", flat=True)) == [eraser.key]


def test_no_reply_may_be_cached_for_someone_else(spam, boss):
    assert set(boss.get("topics/spam/opinions/")["Cache-Control"].split(", ")) == {"private", "no-store"}
