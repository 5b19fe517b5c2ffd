from io import StringIO

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from tests.core.forum import Forum
from tests.core.test_flags import Reports
from tests.core.votes import encoded, rulings, table
from tribe_trust import services
from tribe_trust.core import Tribe
from tribe_trust.core.attacks import attack
from tribe_trust.core.backtest import Score, Trial, backtest
from tribe_trust.core.evaluation.replay import Replay
from tribe_trust.exceptions import InvalidInput


def history(size=120, each=5):
    """Proposition n is voted on during second n, and settled half a second later."""
    rng = np.random.default_rng(0)
    truth, proposition = rng.integers(0, 2, size), np.arange(size * each) // each
    source = np.concatenate([rng.choice(12, each, replace=False) for _ in range(size)])
    answer = truth[proposition] ^ (rng.random(len(source)) < np.where(source < 4, 0.5, 0.1))
    opinions = {"source": source, "proposition": proposition, "answer": answer, "time": proposition + 1.0}
    return opinions, {"proposition": np.arange(size), "answer": truth, "time": np.arange(size) + 1.5}


def errors(trial):
    return {score.method: score.error for score in trial.scores}


def replay_of(opinions, verdicts, scale=None):
    facts = encoded(opinions, verdicts, scale)
    ruled = facts.verdicts.latest()
    shown = np.ones(len(ruled), bool)
    return Replay(
        roster=facts.roster,
        propositions=len(facts.propositions),
        history=facts.history,
        verdicts=ruled,
        shown=shown,
        rounds=5,
        seed=0,
    )


def test_majority_is_scored_on_all_but_the_first_part():
    opinions, verdicts = history(each=4)
    (trial,) = backtest(opinions, verdicts, rounds=5)
    right = (opinions["answer"].reshape(-1, 4) == verdicts["answer"][:, None]).sum(1)[20:]
    assert trial.cases == 100
    assert errors(trial)["majority"] == pytest.approx(np.mean((right < 2) + 0.5 * (right == 2)))


def test_no_round_sees_its_own_verdicts_or_the_future():
    replay = replay_of(*history())
    rounds = list(replay.next_verdicts(replay.shown))
    assert len(rounds) == 5
    for each in rounds:
        assert max(each.past.opinions.time.max(), each.past.verdicts.time.max()) < each.targets.time.min()
        assert len(each.asked.verdicts) == 0


def test_votes_after_a_verdict_do_not_help_to_predict_it():
    opinions, verdicts = history()
    copied = {"answer": verdicts["answer"][opinions["proposition"]], "time": opinions["time"] + 0.9}
    both = {name: np.append(column, copied.get(name, column)) for name, column in opinions.items()}
    assert (
        errors(backtest(both, verdicts)[0])["majority"]
        == errors(backtest(opinions, verdicts)[0])["majority"]
        > 0
    )


def test_later_ratings_are_unseen_and_by_sources_new_to_the_proposition():
    rng = np.random.default_rng(0)
    sizes = {"source": 30, "proposition": 20, "answer": 6, "time": 1000}
    replay = replay_of({name: rng.integers(0, size, 400) for name, size in sizes.items()}, None, (0, 5))
    rounds = list(replay.next_opinions(np.arange(30) > 3))
    assert len(rounds) == 5
    for each in rounds:
        past, targets = each.past.opinions, each.targets
        assert past.time.max() <= targets.time.min()
        assert targets.source.min() > 3
        assert not np.isin(
            targets.proposition * 30 + targets.source, past.proposition * 30 + past.source
        ).any()


def test_a_scale_is_tried_on_verdicts_and_on_ratings_in_its_own_units():
    opinions, verdicts = history()
    del opinions["time"]
    small = backtest(opinions, verdicts, scale=(0, 1))
    tenfold = (table | {"answer": table["answer"] * 10} for table in (opinions, verdicts))
    assert [trial.task for trial in small] == ["verdicts", "later ratings"]
    for one, ten in zip(small, backtest(*tenfold, scale=(0, 10)), strict=True):
        assert {"mean", "bayesian mean", "brs"} < set(errors(one))
        assert errors(ten) == pytest.approx({name: 10 * error for name, error in errors(one).items()})


def test_an_attack_breaks_the_majority():
    found = errors(backtest(*history(), attack="ring")[0])
    assert found["majority"] > 0.9
    assert found["adaptive"] < 0.3


def test_votes_are_tried_on_later_votes_and_hold_up_under_bombing():
    opinions = table(Forum(posts=200, turnout=0.15).rows)
    del opinions["time"]
    (calm,), (bombed,) = (
        backtest(opinions, kind="vote", attack=name, rounds=3) for name in (None, "bombing")
    )
    assert (calm.task, calm.cases) == ("later votes", pytest.approx(bombed.cases, rel=0.02))
    assert errors(calm)["adaptive"] == pytest.approx(errors(calm)["bayesian mean"], abs=0.003)
    assert errors(bombed)["adaptive"] < errors(bombed)["bayesian mean"]


def test_likes_alone_leave_nothing_to_predict():
    with pytest.raises(InvalidInput, match="every vote is a like"):
        backtest(table(Forum(posts=50, likes=True).rows), kind="vote")


@pytest.mark.parametrize("name", [None, "ring", "camouflage"])
def test_flags_are_tried_on_verdicts_and_attackers_only_report(name):
    site = Reports(1500)
    opinions, verdicts = table([row[:3] for row in site.rows]), rulings([row[:2] for row in site.verdicts])
    (trial,) = backtest(opinions, verdicts, kind="flag", attack=name, rounds=3)
    found = errors(trial)
    assert set(found) == {"adaptive", "usual share", "report count", "best record"}
    assert found["adaptive"] < min(found["usual share"], found["report count"])
    assert set(attack(opinions, name or "brigade", verdicts, kind="flag")["answer"]) == {"yes"}


def test_bans_apply_to_every_method():
    opinions, verdicts = history()
    without = {name: column[opinions["source"] > 3] for name, column in opinions.items()}
    banned = backtest(opinions, verdicts, banned=["0", "1", "2", "3"])
    assert errors(banned[0]) == pytest.approx(errors(backtest(without, verdicts)[0]))


def test_the_topics_own_settings_and_the_verdict_share_apply():
    usual = errors(backtest(*history())[0])
    assert errors(backtest(*history(), Tribe(prior_weight=1e6))[0])["tribe"] != usual["tribe"]
    blind = errors(backtest(*history(), verdict_share=0)[0])
    assert blind["discounting"] == blind["majority"] != usual["discounting"]


def test_the_margin_is_that_of_a_paired_t_test():
    from scipy.stats import sem, t

    from tribe_trust.core.backtest import _margin

    gaps = np.random.default_rng(0).normal(size=30)
    assert _margin(gaps, np.arange(30)) == pytest.approx(t.ppf(0.975, 29) * sem(gaps))
    assert _margin(gaps.repeat(4), np.arange(30).repeat(4)) == pytest.approx(_margin(gaps, np.arange(30)))


@pytest.mark.parametrize(
    ("lead", "words"),
    [
        (0.05, "LOSES to brs"),
        (0.01, "behind brs"),
        (0, "not clearly better than brs"),
        (-0.05, "beats every"),
    ],
)
def test_the_finding_is_plain(lead, words):
    scores = [Score(method="brs", error=0.1, second=0, lead=lead, margin=0.02)]
    assert words in Trial(task="verdicts", measures=("", ""), cases=99, scores=scores).finding()


@pytest.mark.parametrize("setting", [{"rounds": 0}, {"verdict_share": 2}, {"seed": -1}, {"attack": "x"}])
def test_bad_settings_are_named(setting):
    with pytest.raises(InvalidInput) as caught:
        backtest(*history(), **setting)
    assert [caught.value.field] == list(setting)


@pytest.mark.django_db
def test_the_command():
    opinions, verdicts = ({name: column.tolist() for name, column in table.items()} for table in history())
    services.create_topic("flags", answers=["0", "1"])
    for _ in ("without opinions", "without verdicts"):
        with pytest.raises(CommandError, match="needs verdicts"):
            call_command("trust_backtest", "--topic", "flags")
        services.record_opinions("flags", opinions)
    services.record_verdicts("flags", verdicts)
    out = StringIO()
    call_command("trust_backtest", "--topic", "flags", "--attack", "ring", stdout=out)
    assert "in time order" in out.getvalue()
    assert out.getvalue().count("109 verdicts") == 2
    with pytest.raises(CommandError, match="missing"):
        call_command("trust_backtest", "--topic", "missing")
