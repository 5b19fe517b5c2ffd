import numpy as np
import pytest

from tests.core.votes import encoded
from tribe_trust.core import Adaptive, Tribe


@pytest.mark.parametrize("method", [Adaptive(), Tribe()])
@pytest.mark.parametrize("scale", [None, (1, 5)])
def test_doubt_comes_first_and_the_settled_or_unheard_never(method, scale):
    said = {"split": [1, 5, 1, 5], "agreed": [5, 5, 5, 5], "settled": [1, 5, 1, 5]}
    rows = [(f"{key}{seat}", key, answer) for key in said for seat, answer in enumerate(said[key])]
    columns = zip(*rows, ("spammer", "unheard", 1), strict=True)
    opinions = dict(zip(("source", "proposition", "answer"), columns, strict=True))
    facts = encoded(opinions, {"proposition": ["settled"], "answer": [5]}, scale, banned=["spammer"])
    known, model = facts.facts(), facts.kind.model(method)
    conclusion = model.conclude(known, model.fit(known).state, explain=False)
    heard = ~known.roster.banned[known.opinions.source]
    worth = facts.kind.priority(known, conclusion, np.bincount(known.opinions.proposition, heard))
    found = dict(zip(facts.propositions, worth, strict=True))
    assert found["split"] > found["agreed"] > found["settled"] == found["unheard"] == 0
