import json
from unittest import mock
from urllib.parse import quote

import pytest
from django.core.cache.backends.dummy import DummyCache

from tribe_trust import services
from tribe_trust.common import limits
from tribe_trust.models import Opinion, Proposition

VOTE = "topics/spam/my-opinions/busy/"
INGEST = "topics/spam/opinions/"
GOOD = {"source": "ann", "proposition": "new", "answer": "yes"}


def fault(response, status=400):
    assert (response.status_code, response["Content-Type"]) == (status, "application/json"), response.content
    return response.json()["faults"][0]


def send(client, method, path, text, kind="application/json"):
    return client.generic(method, path, text, kind)


@pytest.mark.parametrize(
    "answer",
    [
        "true",
        "null",
        "[]",
        "{}",
        '""',
        '"maybe"',
        '"\\u0000"',
        '"\\ud800"',
        "NaN",
        "1e999",
        "9" * 400,
        "6",
        '"nan"',
    ],
)
@pytest.mark.parametrize("topic", ["spam", "stars"])
def test_a_bad_answer_is_named(spam, member, topic, answer):
    services.add_propositions(services.create_topic("stars", scale=(1, 5)), ["busy"])
    response = send(member, "PUT", f"topics/{topic}/my-opinions/busy/", f'{{"answer": {answer}}}')
    assert fault(response)["field"] == "answer"


@pytest.mark.parametrize(
    "text", ["{", "[]", "null", '"yes"', b"\xff\xfe\xfd", "[" * 100_000, "9" * 5000], ids=range(7)
)
def test_a_bad_body_is_named(spam, member, text):
    assert fault(send(member, "PUT", VOTE, text))["field"] == "body"


def test_only_json_is_read(spam, member):
    assert fault(send(member, "PUT", VOTE, "answer=yes", "application/x-www-form-urlencoded"), 415)
    assert fault(member.put(VOTE))["field"] == "answer"
    assert member.get("topics/?format=api", headers={"Accept": "text/html"}).json()["results"]


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"source": None}, "source"),
        ({"source": True}, "source"),
        ({"source": "x" * 256}, "source"),
        ({"proposition": " "}, "proposition"),
        ({"proposition": "\x00"}, "proposition"),
        ({"proposition": 1.5}, "proposition"),
        ({"answer": "maybe"}, "answer"),
        ({"anwser": "yes"}, "anwser"),
        ({"\ud800": 1}, "\ud800"),
        ({"answer": None, "positive": 1}, "negative"),
        ({"answer": None, "positive": "1", "negative": 1}, "positive"),
        ({"answer": None, "positive": 10**400, "negative": 1}, "positive"),
        ({"answer": None, "positive": 1e13, "negative": 1}, "positive"),
        ({"answer": None, "belief": float("nan"), "disbelief": 0}, "belief"),
        ({"answer": None, "belief": 0.8, "disbelief": 0.8}, "belief"),
        ({"time": "yesterday"}, "time"),
        ({"time": "0001-01-01T00:00:00+23:00"}, "time"),
        ({"time": "2200-01-01T00:00:00Z"}, "time"),
        ({"time": None}, "time"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_written(spam, boss, change, field):
    good = GOOD | {"time": "2024-01-01T00:00:00Z"}
    found = fault(send(boss, "POST", INGEST, json.dumps({"opinions": [good, good | change]})))
    assert (found["row"], found["field"]) == (2, field)
    assert not Proposition.objects.filter(key="new").exists()


@pytest.mark.parametrize(
    ("query", "field"),
    [
        ("limit=0", "limit"),
        ("limit=1001", "limit"),
        ("cursor=abc", "cursor"),
        ("order=priority", "order"),
        ("min_score=nan", "min_score"),
        ("min_opinions=" + "9" * 30, "min_opinions"),
        ("status=open", "status"),
        ("answer=%00", "answer"),
        ("proposition=a&proposition=%00", "proposition"),
        ("&".join(["proposition=a"] * 1001), "query"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_parameter_is_named(spam, member, query, field):
    assert fault(member.get(f"topics/spam/results/?{query}"))["field"] == field


def test_a_cursor_fits_only_its_own_list(spam, boss):
    link = boss.read("topics/spam/results/", limit=1)["next"]
    assert fault(boss.get(f"{link}&order=-low"))["field"] == "cursor"


@pytest.mark.parametrize("key", ["%00", "x" * 256], ids=["nul", "long"])
def test_a_bad_key_in_a_path_is_named(spam, member, key):
    assert fault(member.get(f"topics/spam/results/{key}/"))["field"] == "proposition"
    assert fault(member.get(f"topics/{key}/"))["field"] == "topic"


@pytest.mark.parametrize(
    "key", ["007", " a ", "a/b//c/", "https://x.test/?q=1#top", "50%25", "a\nb", "ключ", "NA"]
)
def test_keys_are_never_altered(spam, boss, key):
    boss.post("topics/spam/propositions/", {"propositions": [key]})
    cast = boss.put(f"topics/spam/my-opinions/{quote(key, safe='')}/", {"answer": "no"})
    assert cast.json()["proposition"] == Opinion.objects.get(source__key=boss.key).proposition.key == key


def test_too_much_is_refused(spam, boss):
    rows = [GOOD] * (limits.BATCH_ROWS + 1)
    assert fault(boss.post(INGEST, {"opinions": rows}))["field"] == "opinions"
    assert boss.post(INGEST, {"opinions": rows[1:]}).json()["new"] == 1
    assert fault(boss.post("topics/", {"name": "x", "answers": list(range(101))}))["field"] == "answers"
    assert fault(send(boss, "POST", INGEST, " " * (limits.REQUEST_BYTES + 1)), 413)["field"] == "body"
    assert len(boss.post(INGEST, {"opinions": [{}] * limits.BATCH_ROWS}).content) < 20_000


def test_the_hosts_own_size_limit_is_a_json_413_too(spam, boss, settings):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 100
    assert fault(boss.post(INGEST, {"opinions": [GOOD] * 10}), 413)["field"] == "body"


@pytest.mark.parametrize("backend", ["locmem.LocMemCache", "dummy.DummyCache"])
def test_writes_are_throttled_for_each_caller(spam, caller, settings, backend):
    settings.CACHES = {"default": {"BACKEND": f"django.core.cache.backends.{backend}"}}
    settings.TRIBE_TRUST = {"RATES": {"write": 2, "costly": 1, "backend": 3}}
    ann, bob, back_end = caller(), caller(), caller("write_for_others")
    with mock.patch("tribe_trust.common.api.throttling.time") as clock:
        clock.time.return_value = 6000 + 15
        sent = [ann.put(VOTE, {"answer": "no"}), ann.delete(VOTE), ann.put(VOTE, {"answer": "no"})]
        assert [each.status_code for each in sent] == [200, 204, 429]
        assert sent[2]["Retry-After"] == "45"
        assert (bob.delete(VOTE).status_code, ann.get("topics/").status_code) == (204, 200)
        assert [ann.get("topics/spam/explanations/busy/").status_code for _ in range(2)] == [200, 429]
        assert [back_end.post(INGEST, {"opinions": [GOOD]}).status_code for _ in range(4)] == [
            200,
            200,
            200,
            429,
        ]
        clock.time.return_value += 45
        assert ann.delete(VOTE).status_code == 204


@pytest.mark.parametrize("path", ["topics/spam/results/", "topics/spam/results/busy/", "health/"])
def test_an_unknown_parameter_is_refused_unless_it_is_the_hosts(spam, boss, settings, path):
    assert fault(boss.get(path, {"api_key": "1"}))["field"] == "api_key"
    settings.TRIBE_TRUST = {"HOST_PARAMETERS": ["api_key"]}
    assert boss.get(path, {"api_key": "1"}).status_code == 200


def test_a_list_in_memory_refuses_a_bad_cursor_too(spam, boss):
    assert fault(boss.get("topics/spam/weights/busy/?cursor=abc"))["field"] == "cursor"


class SilentCache(DummyCache):
    """As django-redis is with IGNORE_EXCEPTIONS while its server is down."""

    def incr(self, *args, **kwargs):
        return None


def test_a_cache_that_answers_none_still_leaves_a_limit(spam, member, settings):
    settings.TRIBE_TRUST = {"RATES": {"write": 2}}
    with mock.patch.multiple(
        "tribe_trust.common.api.throttling", cache=SilentCache("", {}), time=mock.Mock(time=lambda: 6000)
    ):
        assert [member.delete(VOTE).status_code for _ in range(3)] == [204, 204, 429]
