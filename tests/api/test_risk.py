"""Risk and evidence are for moderators and back ends, and never reach a member."""

import json
from collections import Counter
from dataclasses import asdict

import pytest
from django.contrib.auth.models import User

from tribe_trust import queries, services
from tribe_trust.api.v1 import explanations
from tribe_trust.binding import with_risk
from tribe_trust.models import Identifier, OpinionTrait, SourceScore
from tribe_trust.queries.weighing import Weighed

RISK = 0.876543


@pytest.fixture
def suspect(spam, member):
    """A member whose stored risk is easy to spot in a reply."""
    services.cast(spam, member.user, "busy", "yes", traits={"spam_score": 0.654321}, identifiers=["card:1"])
    services.revise()
    SourceScore.objects.update(risk=0.1, own_risk=0.1)
    SourceScore.objects.filter(source__key=member.key).update(risk=RISK, own_risk=RISK, worth_checking=RISK)
    return member


def test_hosts_read_filter_and_sort_by_risk(suspect, caller):
    reader = caller("view_risk")
    assert (queries.risk(suspect.user), queries.risk("voter0", "spam"), queries.risk(reader.user)) == (
        RISK,
        0.1,
        None,
    )
    assert queries.risks("spam").first().source.key == suspect.key
    for order in ("risk", "-risk"):
        assert list(with_risk(User.objects.all(), "spam").order_by(order)) == [suspect.user, reader.user]
    assert with_risk(User.objects.all()).get(risk__gte=0.5) == suspect.user
    listed = reader.walk("topics/spam/risks/", limit=2)
    assert [each["risk"] for each in listed] == [RISK] + [0.1] * 8
    assert reader.walk("topics/spam/risks/", min_risk=0.5, marked="false") == listed[:1]
    assert reader.walk("topics/spam/risks/", marked="true") == []


def test_hosts_read_how_well_risk_predicts(suspect, caller):
    services.mark_fake("voter0")
    services.revise()
    reader = caller("view_risk")
    report = reader.read("topics/spam/risk-report/")
    assert report == asdict(queries.risk_report("spam"))
    assert (report["fake"], report["misordered"], report["influence"], report["needs"]) == (
        1,
        None,
        0,
        "genuine",
    )
    services.create_topic("published", method="tribe")
    services.revise()
    assert reader.get("topics/published/risk-report/").status_code == 404


def test_no_other_reply_has_risk_or_evidence(suspect, caller):
    parts = ("", "my-tier/", "my-weights/", "my-opinions/", "results/", "explanations/busy/", "authors/")
    own = [
        suspect.get(path) for path in ("me/data/", "me/trust/", *(f"topics/spam/{each}" for each in parts))
    ]
    staff = caller("view_sourcescore", "view_opinion", "view_group", "moderate_source")
    others = [staff.get(f"topics/spam/{each}") for each in ("sources/", "weights/busy/", "groups/")]
    for response in (*own, *others):
        assert response.status_code == 200
        text = response.getvalue().decode()
        assert [each for each in ("risk", "0.876", "spam_score", "0.654", "card") if each in text] == []
    assert json.loads(suspect.get("me/data/").getvalue())["evidence"] == {"traits": 1, "identifiers": 1}
    assert "risk" not in str(services.export_person(suspect.user))


@pytest.mark.parametrize("reason", ["risk", "linked"])
def test_a_member_who_is_held_back_sees_a_pattern_and_can_appeal(suspect, caller, monkeypatch, reason):
    def weigh(topic, source_id, proposition_ids):
        return dict.fromkeys(proposition_ids, Weighed(0.1, reason))

    monkeypatch.setattr("tribe_trust.queries.members.weigh", weigh)
    monkeypatch.setattr(explanations, "summary", lambda *_: ({}, Counter({reason: 9})))
    services.configure_topic("spam", secret=False)
    (vote,) = suspect.walk("topics/spam/my-weights/")
    assert (vote["counts_in_full"], vote["reason"], vote["appealable"]) == (False, "pattern", True)
    assert suspect.put("topics/spam/my-appeal/", {"message": "I am real"}).json()["status"] == "open"
    told = [
        who.read("topics/spam/explanations/busy/")["discounts"][0] for who in (suspect, caller("view_risk"))
    ]
    assert [each["reason"] for each in told] == ["pattern", reason]


def test_the_admin_shows_risk_only_with_its_permission(suspect, caller):
    source = SourceScore.objects.get(source__key=suspect.key)
    page, files = f"/admin/tribe_trust/source/{source.source_id}/change/", "/admin/tribe_trust/topic/files/"
    usual = ("view_topic", "view_source", "view_opinion", "view_sourcescore", "moderate_source")
    without, allowed = caller(*usual, is_staff=True), caller(*usual, "view_risk", is_staff=True)
    assert ["88%" in each.get(page).text for each in (without, allowed)] == [False, True]
    download = {"of": source.topic_id, "format": "csv"}
    trust = without.get(files, download | {"download": "sources"}).getvalue()
    assert [each in trust for each in (b"trust", b"risk", b"sign", b"worth")] == [True, False, False, False]
    assert without.get(files, download | {"download": "risks"}).status_code == 403
    assert b"0.876543" in allowed.get(files, download | {"download": "risks"}).getvalue()


def test_only_a_back_end_supplies_evidence(spam, member, caller):
    for extra in ({"traits": {"verified": True}}, {"identifiers": ["card:1"]}, {"verified": True}):
        assert member.put("topics/spam/my-opinions/busy/", {"answer": "yes", **extra}).status_code == 400
    backend, rows = caller("record_evidence"), [{"source": 7, "proposition": "busy", "verified": True}]
    assert backend.post("traits/", {"traits": rows}).json()["faults"][0]["field"].endswith("proposition")
    assert backend.post("traits/", {"topic": "spam", "traits": rows}).json()["new"] == 1
    backend.post("identifiers/", {"identifiers": [{"source": 7, "identifier": "card:1"}]})
    assert (OpinionTrait.objects.get().flag, Identifier.objects.get().source.key) == (True, "7")
