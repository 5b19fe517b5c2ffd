import time
from collections import Counter

import pytest

from config import demo_fakes, demo_trust
from tribe_trust import queries, services
from tribe_trust.common import jobs
from tribe_trust.core import fuse
from tribe_trust.models import Group, Opinion

pytestmark = pytest.mark.django_db(transaction=True)

# The ring sends at least so many to a target, and fewer elsewhere.
ON_A_TARGET = 9


@pytest.fixture
def shoppers(monkeypatch):
    """Fills the marketplace, and tells who was paid."""
    drawn, decide = [], demo_fakes.decide_a_few
    monkeypatch.setattr(demo_fakes, "decide_a_few", lambda rng, who: (drawn.append(who), decide(rng, who)))
    with jobs.postponed():
        demo_trust.populate()
    return drawn[0]


@pytest.mark.usefixtures("shoppers")
def test_the_ring_is_still_named_after_any_target_is_settled_against_it():
    group = Group.objects.current().get(kind="ring")
    ring, facts = set(group.members.values_list("key", flat=True)), queries.facts(demo_trust.SCAMS)
    said = Opinion.objects.filter(source__key__in=ring, proposition__topic=group.topic)
    votes = Counter(said.filter(proposition__verdict=None).values_list("proposition__key", "answer"))
    against = {
        key: "yes" if lie == "no" else "no" for (key, lie), size in votes.items() if size >= ON_A_TARGET
    }
    assert (len(ring), "listing-312" in against) == (demo_trust.RING, True)
    for listing, answer in against.items():
        verdict = {"proposition": listing, "answer": answer, "time": time.time()}
        verdicts = {name: [*cells, verdict.get(name)] for name, cells in facts["verdicts"].items()}
        groups = fuse(**facts | {"verdicts": verdicts}).groups
        assert [set(each["sources"]) for each in groups] == [ring], listing
    services.settle(demo_trust.SCAMS, "listing-312", against["listing-312"])
    services.revise(demo_trust.SCAMS)
    assert Group.objects.current().get(kind="ring", size=len(ring)) == group


def test_only_risk_finds_the_paid_reviewers(shoppers):
    unmarked = queries.facts(demo_trust.RATINGS) | {"fake": [], "banned": [], "cleared": []}
    assert not [each for each in fuse(**unmarked).groups if set(each["sources"]) & set(shoppers.paid)]
    left = queries.risks(demo_trust.RATINGS, shoppers.paid + shoppers.buyers).filter(source__marked="")
    riskiest = left[: demo_fakes.PAID - demo_fakes.MARKED_FAKE]
    assert sum(each.source.key in shoppers.paid for each in riskiest) >= 0.8 * len(riskiest)
    assert queries.risk_report(demo_trust.RATINGS).influence > 0
