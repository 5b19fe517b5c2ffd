import pytest

from tribe_trust.core import Adaptive, Tribe
from tribe_trust.core.encoding import encode
from tribe_trust.core.method import fit
from tribe_trust.core.review import priority


@pytest.mark.parametrize("method", [Adaptive(), Tribe()])
@pytest.mark.parametrize("scale", [None, (1, 5)])
def test_doubt_comes_first_and_the_settled_or_unheard_never(method, scale):
    said = {"split": [1, 5, 1, 5], "agreed": [5, 5, 5, 5], "settled": [1, 5, 1, 5]}
    rows = [(f"{key}{seat}", key, answer) for key in said for seat, answer in enumerate(said[key])]
    columns = zip(*rows, ("spammer", "unheard", 1), strict=True)
    opinions = dict(zip(("source", "proposition", "answer"), columns, strict=True))
    facts = encode(opinions, {"proposition": ["settled"], "answer": [5]}, scale, banned=["spammer"])
    shard = facts.shard()
    state = fit(method, facts.frame, [shard])
    worth = priority(facts.frame, state, shard, method.conclude(facts.frame, state, shard, explain=False))
    found = dict(zip(facts.propositions, worth, strict=True))
    assert found["split"] > found["agreed"] > found["settled"] == found["unheard"] == 0
