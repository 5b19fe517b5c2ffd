"""Ranking by what advice earns, and keeping that from the people who get it."""

import base64
import json
import struct
from io import BytesIO

import pytest

from consuasor_advice import core, queries, services
from consuasor_advice.exchange.facts import export_facts, import_facts
from consuasor_advice.models import Experience
from tests.advice.test_advice_api import caller
from tribe_trust.exceptions import InvalidInput

pytestmark = pytest.mark.django_db

ASKING = {"adviser": "site", "goal": "kept"}
# The same prior for both, so that the order of the list says nothing.
OFFERS = [{"plan": "sock", "prior": 0}, {"plan": "coat", "prior": 0}]


@pytest.fixture(autouse=True)
def history():
    """Six in ten socks are kept, and earn 2. Two in ten coats are, and earn 30."""
    kept = [n % 10 < 6 for n in range(200)] + [n % 10 < 2 for n in range(200)]
    table = {name: [cell] * 400 for name, cell in ASKING.items()} | {
        "advisee": list(range(400)),
        "plan": ["sock"] * 200 + ["coat"] * 200,
        "committed": [True] * 400,
        "executed": [True] * 400,
        "outcome": kept,
        "earned": [(2 if n < 200 else 30) * each for n, each in enumerate(kept)],
    }
    services.record_experiences("shop", table)
    services.catch_up()
    return table


def offered(sock=None, coat=None, **options):
    offers = [offer | {"value": value} for offer, value in zip(OFFERS, (sock, coat), strict=True)]
    return services.rerank("shop", offers, advisee="ann", **ASKING, **options)


def test_a_domain_ranks_by_trust_unless_it_is_told_to_rank_by_value():
    assert [(each.plan, each.value, each.expected_value) for each in offered(1, 100)] == [
        ("sock", 1, None),
        ("coat", 100, None),
    ]
    services.save_domain("shop", rank_by="value")
    assert [each.plan for each in offered(10, 20)] == ["sock", "coat"]
    assert {each.plan: each.expected_value for each in offered(10, 50)} == pytest.approx(
        {"coat": 10, "sock": 6}, rel=0.1
    )
    assert [offered(10, 50)[0].plan, offered(1, -50)[0].plan] == ["coat", "sock"]


@pytest.mark.parametrize("method", ["adaptive", "consuasor"])
def test_an_offer_without_a_value_has_what_its_plan_has_earned_when_it_succeeded(history, method):
    services.save_domain("shop", rank_by="value", method=method)
    assert {each.plan: each.expected_value / each.trust for each in offered()} == pytest.approx(
        {"sock": 2, "coat": 30}
    )
    asked = {"plan": ["sock", "coat"], "advisee": ["ann"] * 2} | {name: [x] * 2 for name, x in ASKING.items()}
    scores = core.score(history, asked, rank_by="value", method=method)
    assert scores["expected_value"] / scores["trust"] == pytest.approx([2, 30])


def test_a_stage_carries_a_value_and_the_latest_word_counts_through_an_export():
    token = offered(3.25)[0].token
    services.record_stages(token, executed=True, value=4)
    services.record_stages(token, committed=True)
    assert Experience.objects.values_list("value", "earned").last() == (3.25, 4)
    services.record_stages(token, outcome=False, value=-1.5)
    export = "".join(export_facts()).encode()
    services.delete_domain("shop")
    import_facts(BytesIO(export))
    assert Experience.objects.values_list("value", "earned").last() == (3.25, -1.5)


def test_a_token_does_not_reveal_the_value():
    services.save_domain("shop", rank_by="value", mode="shadow")

    def readable(value):
        text = offered(value)[0].token.partition(".")[2].partition(":")[0]
        return json.loads(base64.urlsafe_b64decode(text + "=="))

    first, again, other = readable(1234.5), readable(1234.5), readable(9876543.25)
    assert "1234.5" not in str(first[:5] + first[6:])
    assert struct.pack("<d", 1234.5).hex() not in str(first)
    assert first[6] != again[6]
    assert (len(first[6]), first[7:]) == (len(other[6]), other[7:])


def test_members_can_neither_see_nor_give_values():
    services.save_domain("shop", rank_by="value")
    member, backend, body = caller(), caller("advise_for_others"), ASKING | {"offers": OFFERS}
    assert [each["expected_value"] for each in member.ok("post", "domains/shop/rerank/", body)["offers"]] == [
        None,
        None,
    ]
    body = ASKING | {"offers": [{"plan": "sock", "value": 5}], "advisee": member.key}
    assert member.post("domains/shop/rerank/", body).status_code == 403
    [offer] = backend.ok("post", "domains/shop/rerank/", body)["offers"]
    assert offer["expected_value"] == pytest.approx(5 * offer["trust"])
    report = {"token": offer["token"], "executed": True, "value": 7}
    assert member.post("stages/", report).status_code == 403
    backend.ok("post", "stages/", report)
    assert queries.experiences("shop").first().earned == 7
    assert not {"value", "earned"} & member.rows("domains/shop/my-experiences/")[0].keys()


@pytest.mark.parametrize("wrong", ["5", True, float("inf"), 1e16])
def test_a_wrong_value_is_refused(wrong):
    with pytest.raises(InvalidInput, match=r"value:? must be a finite number"):
        offered(wrong)
    with pytest.raises(InvalidInput, match="value must be a finite number"):
        services.record_stages(offered()[0].token, executed=True, value=wrong)
    assert Experience.objects.count() == 400
