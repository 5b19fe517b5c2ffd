"""Replaying decisions on accounts, from tables, files and topics."""

from itertools import product
from random import Random

import numpy as np
import pytest
from django.core.management import CommandError

from tribe_trust import services
from tribe_trust.common import jobs
from tribe_trust.common.db.bulk import as_columns
from tribe_trust.core.backtest import NothingToPredict
from tribe_trust.core.risk_backtest import backtest_risk, compared
from tribe_trust.models import Topic

ACCOUNTS = [f"account{number}" for number in range(60)]
FAKES = ACCOUNTS[::3]


def opinions():
    """Fakes rate as anyone does."""
    rng = Random(0)
    rows = [
        (source, f"shop{shop}", rng.randint(1, 5), 1e9 + rng.randrange(1000))
        for source in ACCOUNTS
        for shop in rng.sample(range(30), rng.randint(2, 6))
    ]
    return as_columns(("source", "proposition", "answer", "time"), rows)


def marks(**more):
    return {"source": ACCOUNTS, "mark": ["fake" if each in FAKES else "genuine" for each in ACCOUNTS], **more}


TRAITS = {"source": ACCOUNTS, "orders": [0 if each in FAKES else 3 for each in ACCOUNTS]}


def errors(table, decided, **more):
    trial = backtest_risk(table, decided, scale=(1, 5), rounds=3, **more)
    return {score.method: score.error for score in trial.scores}


def test_the_measures_match_a_count_of_every_pair():
    rng = np.random.default_rng(0)
    fake, suspicion = np.arange(40) < 15, {name: rng.integers(5, size=40) for name in ("risk", "other")}
    wrong = {
        name: np.array([(g > f) + (g == f) / 2 for f, g in product(each[fake], each[~fake])]).reshape(15, 25)
        for name, each in suspicion.items()
    }
    scores = {each.method: each for each in compared(suspicion | {"chance": np.zeros(40)}, fake).scores}
    assert {name: scores[name].error for name in wrong} == pytest.approx(
        {name: pairs.mean() for name, pairs in wrong.items()}
    )
    gap = wrong["risk"] - wrong["other"]
    variance = gap.mean(1).var(ddof=1) / 15 + gap.mean(0).var(ddof=1) / 25
    assert scores["other"].margin == pytest.approx(1.96 * variance**0.5, rel=1e-4)
    assert (scores["chance"].error, scores["chance"].second) == pytest.approx((0.5, 25 / 40))


def test_it_learns_a_trait_from_earlier_decisions_and_never_sees_the_later():
    found = errors(opinions(), marks(), traits=TRAITS)
    assert found["risk"] < 0.1
    assert min(found["risk without evidence"], found["risk without decisions"]) > 0.3


def test_bans_and_what_was_said_after_a_decision_give_nobody_away():
    table, decided = opinions(), marks(time=[1e9 + 2000 + number for number in range(60)])
    later = [(each, "late", 5, at + 0.5) for each, at in zip(ACCOUNTS, decided["time"], strict=True)]
    later = as_columns(list(table), [row for row in later if row[0] not in FAKES])
    longer = {name: cells + later[name] for name, cells in table.items()}
    assert errors(longer, decided, banned=FAKES) == pytest.approx(errors(table, decided))


@pytest.mark.parametrize(
    "decided",
    [marks(time=[2e9] * 60), marks(mark=["fake"] * 60), {"source": ["stranger"], "mark": ["fake"]}],
    ids=["at one stroke", "one sort", "no voter"],
)
def test_some_decisions_leave_nothing_to_predict(decided):
    with pytest.raises(NothingToPredict):
        errors(opinions(), decided)


@pytest.fixture
def saved(tmp_path):
    def save(name, table):
        lines = [",".join(map(str, row)) for row in [table, *zip(*table.values(), strict=True)]]
        (path := tmp_path / f"{name}.csv").write_text("\n".join(lines) + "\n")
        return path

    return save


def risk_rows(printed):
    return printed[printed.index("later decisions") :]


def test_files_and_a_topic_give_the_same_figures(run, saved):
    decided = saved("marks", marks(time=[2e9 + number for number in range(60)]))
    files = [saved("opinions", opinions()), "--marks", decided, "--traits", saved("traits", TRAITS)]
    printed = run("trust_backtest", *files, "--scale", 1, 5, "--rounds=2")
    assert "later ratings" in printed
    assert "risk without evidence" in printed
    assert not Topic.objects.exists()
    with jobs.postponed():
        services.record_opinions(services.create_topic("stars", scale=(1, 5)), opinions())
        services.record_traits(TRAITS)
        assert "decisions" not in run("trust_backtest", "--topic=stars", "--rounds=1")
        for each in ACCOUNTS:
            (services.mark_fake if each in FAKES else services.mark_genuine)(each)
        for more in ([], ["--marks", decided]):
            stored = run("trust_backtest", "--topic=stars", "--rounds=2", *more)
            assert risk_rows(stored) == risk_rows(printed)


def test_marks_are_replayed_where_results_cannot_be(run, saved):
    likes = opinions() | {"answer": ["yes"] * len(opinions()["answer"])}
    arguments = [saved("likes", likes), "--kind=vote", "--rounds=1"]
    printed = run("trust_backtest", *arguments, "--marks", saved("marks", marks()))
    assert "every vote is a like" in printed
    assert "30 later decisions" in printed
    with pytest.raises(CommandError, match="every vote is a like"):
        run("trust_backtest", *arguments)


def test_bad_arguments_and_files_are_named(run, saved):
    ratings, odd = saved("opinions", opinions()), saved("marks", marks(mark=["fake", "spam"] * 30))
    for arguments, message in [
        ([], "either a FILE or --topic"),
        ([ratings, "--topic=stars"], "either a FILE or --topic"),
        (["--topic=stars", "--traits", odd], "--traits is for a file"),
        ([ratings, "--marks", odd], "file of marks: line 3, mark: must be fake or genuine"),
        ([ratings, "--scale", 1, 4], r"file of opinions: line \d+, answer"),
        ([ratings, "--marks", "missing.csv"], "missing.csv"),
    ]:
        with pytest.raises(CommandError, match=message):
            run("trust_backtest", *arguments)
