import json
import random
import tracemalloc
from datetime import datetime
from unittest import mock

import pytest

from tribe_trust import services
from tribe_trust.common import jobs
from tribe_trust.core import fuse
from tribe_trust.models import AuditEntry, Mark, Opinion, PastOpinion, Source

VOTE = "topics/spam/my-opinions/busy/"


def test_cast_change_and_withdraw(spam, member, settings):
    settings.TRIBE_TRUST = {"WORKER": "cron"}

    def counted():
        assert member.read("topics/spam/results/busy/")["stale"]
        jobs.drain()
        result = member.read("topics/spam/results/busy/")
        assert not result["stale"]
        assert 0 <= result["age_seconds"] < 60
        return result["opinions"], result["score"]

    services.configure_topic("spam", secret=False)
    first = member.put(VOTE, {"answer": "yes"}).json()
    agreed = counted()
    assert member.put(VOTE, {"answer": "yes"}).json() == member.read(VOTE) == first
    assert (PastOpinion.objects.count(), Mark.objects.count()) == (0, 0)
    assert member.put(VOTE, {"answer": "no"}).json()["answer"] == "no"
    disagreed = counted()
    assert (agreed[0], disagreed[0], disagreed[1] <= agreed[1]) == (9, 9, True)
    assert [member.delete(VOTE).status_code for _ in range(2)] == [204, 204]
    assert counted()[0] == 8
    assert member.get(VOTE).status_code == 404


@pytest.mark.parametrize("shape", [{"answers": ["1", "2", "3"]}, {"scale": [1, 3]}, {}])
def test_a_back_end_gets_what_the_library_gives(boss, shape):
    rng = random.Random(0)
    rows = [
        {"source": f"s{s}", "proposition": f"p{p}", "answer": p % 3 + 1 if s > 2 else rng.randint(1, 3)}
        for s in range(9)
        for p in range(25)
        if rng.random() < 0.8
    ]
    verdicts = [{"proposition": f"p{p}", "answer": p % 3 + 1} for p in range(5)]
    assert boss.post("topics/", {"name": "t", **shape}).status_code == 200
    for new in (len(rows), 0):
        sent = boss.post("topics/t/opinions/", {"opinions": rows})
        assert sent.json() == {"rows": len(rows), "new": new, "changed": 0}
    assert boss.post("topics/t/verdicts/", {"verdicts": verdicts}).json()["new"] == 5
    jobs.drain()

    tables = ({name: [row[name] for row in each] for name in each[0]} for each in (rows, verdicts))
    expected = fuse(*tables, scale=shape.get("scale"))
    figure = "score" if "scale" in shape else "probability"
    for path, table, key, name in (
        ("results", expected.propositions, "proposition", figure),
        ("sources", expected.sources, "source", "trust"),
    ):
        listed = {row[key]: row[name] for row in boss.walk(f"topics/t/{path}/", limit=4)}
        assert listed == pytest.approx(dict(zip(table[key], table[name], strict=True)), abs=1e-6)
    weights = boss.walk("topics/t/weights/p9/", limit=2)
    opinions = zip(*(expected.opinions[name] for name in ("source", "proposition", "weight")), strict=True)
    assert {row["source"]: row["weight"] for row in weights} == pytest.approx(
        {source: weight for source, key, weight in opinions if key == "p9"}, abs=1e-6
    )
    assert weights == sorted(weights, key=lambda row: -row["weight"])


def test_a_retried_batch_changes_nothing(spam, boss):
    rows = [{"source": "voter0", "proposition": "busy", "answer": answer} for answer in ("yes", None, "no")]
    stored = []
    for _ in range(2):
        boss.post("topics/spam/opinions/", {"opinions": rows})
        stored.append((list(Opinion.objects.order_by("pk").values()), PastOpinion.objects.count()))
    assert stored[0] == stored[1]
    assert boss.walk("topics/spam/opinions/", source="voter0", proposition="busy")[0]["answer"] == "no"


def test_ingest_takes_every_form_of_opinion(spam, boss, settings):
    settings.TIME_ZONE = "Europe/Paris"
    said = [
        {"source": 1, "positive": 3, "negative": 1, "time": "2024-01-01T12:00:00"},
        {"source": "2", "belief": 0.5, "disbelief": 0.25, "time": "2024-01-01T12:00:00Z"},
        {"source": "2", "answer": "no", "time": "2023-01-01T12:00:00Z"},
    ]
    boss.post("topics/spam/opinions/", {"opinions": [row | {"proposition": "x"} for row in said]})
    expected = [said[0] | {"source": "1", "time": "2024-01-01T11:00:00Z"}, said[1]]
    assert boss.walk("topics/spam/opinions/", proposition="x") == [
        row | {"proposition": "x", "answer": None} for row in expected
    ]
    assert boss.post("topics/spam/opinions/", {"opinions": []}).json()["rows"] == 0
    boss.post("topics/spam/opinions/", {"opinions": [{"source": 1, "proposition": "x"}]})
    assert len(boss.walk("topics/spam/opinions/", proposition="x")) == 1


@pytest.mark.parametrize(
    "order", ["proposition", "-proposition", "-low", "score", "-opinions", "uncertainty"]
)
def test_pages_hold_each_result_once_despite_ties(spam, member, votes, order):
    votes("spam", **{f"p{n:02}": ["yes"] * 5 + ["no"] * (n % 3) for n in range(20)})
    name = order.lstrip("-")
    rows = member.walk("topics/spam/results/", order=order, limit=3)
    assert len({row["proposition"] for row in rows}) == len(rows) == (24 if name == "proposition" else 22)
    assert [row[name] for row in rows] == sorted((row[name] for row in rows), reverse=order != name)


def test_results_are_filtered(spam, member):
    def keys(**query):
        return member.keys("topics/spam/results/", **query)

    assert keys(proposition=["clean", "gone", "quiet"]) == ["clean", "quiet"]
    assert keys(answer="no") == keys(max_score=0.5) == ["clean"]
    assert keys(min_opinions=7) == keys(min_score=0.5) == ["busy"]
    assert keys(status="settled") == []


def test_an_order_that_the_topic_lacks_is_refused(member):
    services.create_topic("colour", answers=["red", "blue"])
    assert member.get("topics/colour/results/?order=-low").json()["faults"][0]["field"] == "order"


def test_a_result_not_yet_computed_is_stale(spam, boss, settings):
    settings.TRIBE_TRUST = {"WORKER": "cron"}
    boss.post("topics/spam/propositions/", {"propositions": ["new"]})
    result = boss.read("topics/spam/explanations/new/")["result"]
    assert (result["status"], result["stale"], result["as_of"]) == ("insufficient", True, None)


def test_results_are_stale_after_a_large_batch(spam, boss):
    rows = [{"source": "x", "proposition": key, "answer": "no"} for key in ("busy", *range(1500))]
    boss.post("topics/spam/opinions/", {"opinions": rows})
    assert boss.read("topics/spam/results/busy/")["stale"]


@pytest.mark.parametrize("use_tz", [True, False])
def test_times_are_utc(member, votes, settings, use_tz):
    settings.USE_TZ, settings.TIME_ZONE = use_tz, "Asia/Tokyo"
    services.create_topic("spam")
    votes("spam", busy=["yes"] * 5)
    as_of = member.read("topics/spam/results/busy/")["as_of"]
    assert as_of.endswith("Z")
    assert abs(datetime.fromisoformat(as_of).timestamp() - datetime.now().timestamp()) < 60


def test_settle_and_unsettle(spam, boss, member):
    for _ in range(2):
        assert (
            boss.put("topics/spam/verdicts/busy/", {"answer": "no", "reason": "checked"}).status_code == 200
        )
    jobs.drain()
    assert member.read("topics/spam/explanations/busy/")["distribution"] == {"yes": 0, "no": 1}
    for changed in (1, 0):
        sent = boss.post("topics/spam/verdicts/", {"verdicts": [{"proposition": "busy", "answer": "yes"}]})
        assert sent.json()["changed"] == changed
    assert [row["answer"] for row in member.walk("topics/spam/verdicts/")] == ["yes"]
    for _ in range(2):
        assert boss.delete("topics/spam/verdicts/busy/?reason=mistake").status_code == 204
    assert list(AuditEntry.objects.order_by("pk").values_list("action", "actor", "reason")) == [
        ("settle", boss.key, "checked"),
        ("settle", boss.key, ""),
        ("unsettle", boss.key, "mistake"),
    ]


def test_ban_a_ring(spam, boss):
    ring = spam.groups.create(kind="ring", size=2, evidence={"agreement": 1.0})
    ring.members.set(Source.objects.filter(key__in=["voter0", "voter1"]))
    assert boss.walk("topics/spam/groups/", kind="burst") == []
    (listed,) = boss.walk("topics/spam/groups/")
    sources = [row["source"] for row in boss.walk(f"topics/spam/groups/{listed['id']}/members/")]
    for changed in (True, False):
        assert boss.post("standing/", {"action": "ban", "sources": sources}).json() == {"changed": changed}
    boss.post("standing/", {"action": "vouch", "sources": ["voter2"]})
    boss.post("standing/", {"action": "unban", "sources": ["voter1"]})
    assert boss.walk("standing/", standing="banned") == [
        {"source": "voter0", "banned": True, "vouched": False, "marked": ""}
    ]
    assert boss.walk("topics/spam/sources/", source="voter2")[0]["vouched"]
    assert boss.get(f"topics/spam/groups/{'9' * 30}/members/").status_code == 404


def test_topics(spam, boss, stranger):
    assert boss.post("topics/", {"name": "spam"}).status_code == 409
    assert boss.patch("topics/spam/", {"answers": ["a", "b"]}).json()["faults"][0]["field"] == "answers"
    assert boss.patch("topics/spam/", {"public": True}).json() == stranger.read("topics/spam/")
    assert [(row["name"], row["answers"]) for row in boss.walk("topics/")] == [("spam", ["yes", "no"])]


def test_export_and_erase(spam, boss):
    assert {row["proposition"] for row in boss.read("people/voter0/")["opinions"]} == {
        "busy",
        "clean",
        "quiet",
    }
    assert [boss.delete("people/voter0/").status_code for _ in range(2)] == [204, 204]
    jobs.drain()
    assert boss.read("people/voter0/")["opinions"] == []
    assert boss.read("topics/spam/results/busy/")["opinions"] == 7


def test_health(spam, boss):
    report = boss.read("health/")
    assert (report["healthy"], report["backlog"], report["topics"][0]["opinions"]) == (True, 0, 15)
    services.cast(spam, "ann", "busy", "no")
    services.request_refit("spam")
    Mark.objects.update(failures=3, error="boom")
    report = boss.read("health/")
    assert (report["healthy"], report["backlog"], report["failures"][0]["error"]) == (False, 1, "boom")
    assert report["oldest_stale_seconds"] >= 0


def test_a_busy_members_data_takes_little_memory_and_is_rarely_given(spam, member):
    size = 20_000
    table = {"source": [member.key] * size, "proposition": list(range(size)), "answer": ["no"] * size}
    services.record_opinions(spam, table)
    member.get("topics/")
    tracemalloc.start()
    response = member.get("me/data/")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 5_000_000
    rows = json.loads(response.getvalue())["opinions"]
    assert sorted(int(row["proposition"]) for row in rows) == list(range(size))
    services.erase_person(member.key)
    with mock.patch("tribe_trust.common.api.throttling.time", time=lambda: 6000):
        assert [member.get("me/data/").status_code for _ in range(4)] == [200, 200, 200, 429]
