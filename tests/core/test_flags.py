import numpy as np
import pytest

from tests.core.votes import accounts, fused, outcome, trust
from tribe_trust.core.kinds.flag import hidden


class Reports:
    """Three in ten posts are bad. Careful members report mostly those, and careless ones anything."""

    def __init__(self, posts=3000, seed=0):
        rng = np.random.default_rng(seed)
        self.bad = rng.random(posts) < 0.3
        chances = [np.where(self.bad, 0.08, 0.004)] * 20 + [np.full(posts, 0.03)] * 20
        reported = np.argwhere(rng.random((40, posts)) < chances)
        self.rows = [(f"m{member}", str(post), "yes", 0) for member, post in reported]
        self.verdicts = [(str(post), "yes" if self.bad[post] else "no", 10) for post in range(posts // 3)]

    def fused(self, extra=(), verdicts=(), **options):
        return fused([*self.rows, *extra], [*self.verdicts, *verdicts], kind="flag", **options)

    def open_cases(self, result):
        found = result.propositions
        rows = found["status"] != "settled"
        return {name: part[rows] for name, part in found.items()}, self.bad[
            found["proposition"][rows].astype(int)
        ]


@pytest.mark.parametrize(("reporters", "most"), [(1, 0.3), (3, 0.5), (500, 0.5)])
def test_it_starts_cautious(reporters, most):
    found = outcome(fused(accounts("a", reporters, "yes"), kind="flag"))
    assert found["low"] < found["score"] < min(most, found["high"])
    assert found["status"] != "decided"


@pytest.mark.parametrize("seed", range(2))
def test_scores_match_the_share_that_is_upheld(seed):
    site = Reports(seed=seed)
    found, bad = site.open_cases(site.fused())
    for band in np.array_split(np.argsort(found["score"]), 4):
        assert found["score"][band].mean() == pytest.approx(bad[band].mean(), abs=0.1)


@pytest.mark.parametrize("wrongly", [0.02, 0.1, 0.3])
def test_hiding_keeps_to_the_accepted_share_and_needs_two_reporters(wrongly):
    site = Reports()
    found, bad = site.open_cases(site.fused())
    gone = hidden(found["forecast"], found["reporters"], wrongly)
    assert gone.sum() > 20
    assert 1 - bad[gone].mean() <= wrongly
    assert found["opinions"][gone].min() == 2


@pytest.mark.parametrize("members", [[], ["m0"]])
@pytest.mark.parametrize("size", [2, 200])
def test_new_accounts_never_make_up_the_reporters_that_hiding_takes(members, size):
    extra = [*accounts("a", size, "yes", 0), *((member, "target", "yes", 0) for member in members)]
    found = outcome(Reports().fused(extra))
    assert found["opinions"] == size + len(members)
    assert not hidden(found["forecast"], found["reporters"], wrongly=0.99)


def test_new_accounts_cannot_tip_a_case_into_hiding():
    site, members = Reports(), [(f"m{member}", "target", "yes", 0) for member in (30, 31, 32)]
    before, after = (outcome(site.fused(members + accounts("a", size, "yes", 0))) for size in (0, 200))
    assert after["forecast"] == pytest.approx(before["score"], abs=0.01)


def test_a_reporter_with_none_of_thirty_upheld_adds_nothing():
    site = Reports()
    record = [("crank", f"c{post}", "yes", 0) for post in range(30)]
    dismissed = [(post, "no", 10) for _, post, *_ in record]
    alone, joined = (
        site.fused([*record, ("m0", "target", "yes", 0), *more], dismissed)
        for more in ([], [("crank", "target", "yes", 0)])
    )
    assert outcome(joined)["score"] == pytest.approx(outcome(alone)["score"])
    assert outcome(joined)["reporters"] == 1
    assert trust(joined, "crank") < 0.15 < 0.8 < trust(joined, "m0")


def test_a_further_report_never_lowers_a_score():
    order = np.random.default_rng(0).permutation(40)
    extra = [(f"m{member}", f"t{size}", "yes", 0) for size in range(1, 12) for member in order[:size]]
    result = Reports().fused(extra)
    assert (np.diff([outcome(result, f"t{size}")["score"] for size in range(1, 12)]) >= 0).all()


@pytest.mark.parametrize(
    ("reporters", "time", "status"),
    [(["m0", "m1"], 20, "contested"), (["m0", "m1"], 5, "settled"), (["m30"], 20, "settled")],
)
def test_only_new_reports_from_reliable_members_reopen_a_dismissed_case(reporters, time, status):
    extra = [("m2", "target", "yes", 0), *((member, "target", "yes", time) for member in reporters)]
    found = outcome(Reports().fused(extra, [("target", "no", 10)]))
    assert (found["status"], found["reopened"]) == (status, status != "settled")
    assert found["score"] > 0.5 if found["reopened"] else (found["score"], found["answer"]) == (0, "no")


def test_a_case_s_own_verdict_is_left_out_of_its_forecast():
    cases = ("up", "down", "open")
    extra = [row for case in cases for row in accounts(case, 2, "yes", 0, proposition=case)]
    extra += [(source, f"earlier-{source}", "yes", 0) for source, *_ in extra]
    earlier = [(case, "yes", 10) for _, case, *_ in extra if case not in cases]
    result = Reports().fused(extra, [("up", "yes", 10), ("down", "no", 10), *earlier])
    forecasts = [outcome(result, case)["forecast"] for case in ("up", "down")]
    assert forecasts == pytest.approx([outcome(result, "open")["score"]] * 2)


def test_a_no_from_a_topic_that_was_a_choice_is_no_report():
    found = outcome(fused(accounts("a", 5, "no"), kind="flag"))
    assert (found["score"], found["reporters"], found["status"]) == (0, 0, "insufficient")
