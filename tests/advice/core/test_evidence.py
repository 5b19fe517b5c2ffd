"""The simulation, the backtest and their commands."""

import csv
from io import StringIO

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from consuasor_advice import services
from consuasor_advice.core import simulation
from consuasor_advice.core.backtest import backtest
from tests.advice.core.histories import COLUMNS, START, done, random_domain, table


def run(*arguments):
    out = StringIO()
    call_command(*arguments, stdout=out)
    return out.getvalue()


def written(path, header, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return str(path)


def test_users_stray_no_further_than_the_paper_allows():
    rng = np.random.default_rng(0)
    good = simulation.World(simulation.CASES[0], rng)
    assert good.complies.tolist() == good.honours.tolist() == list(range(55))
    every = np.arange(55)
    assert good.plans.similarity[every, good.plans.near(every, 0.4, rng)].min() >= 0.6 - 1e-9
    good.ignorance[:] = 0
    assert {good.follow(plan)[1] for plan in good.advice(rng)} == {1}


@pytest.mark.parametrize("strategy", ["eigentrust", "thompson", "consuasor", "adaptive"])
def test_each_strategy_finds_the_one_good_adviser(strategy):
    rng = np.random.default_rng(3)
    world = simulation.World(simulation.CASES[1], rng)
    success = np.array([world.follow(plan)[1] for plan in range(55)])
    advice = np.array([success.argmin()] * 4 + [success.argmax()])
    assert np.mean(simulation.play(world, [advice] * 30, strategy, rng)[-10:]) >= 0.8


def test_simulate_prints_every_case_and_draws_the_figure(tmp_path):
    out = run("advice_simulate", "--runs=1", "--steps=2", f"--plot={tmp_path / 'figure.svg'}")
    assert out.count("fixed") == out.count("redrawn") == 4
    assert "<svg" in (tmp_path / "figure.svg").read_text()


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--runs=0", "runs must"),
        ("--seed=-1", "seed"),
        ("--plot=a.txt", "ends in"),
        ("--plot=no/such/a.png", "folder"),
    ],
)
def test_simulate_refuses_bad_options(option, message):
    with pytest.raises(CommandError, match=message):
        run("advice_simulate", option)


def test_each_row_is_predicted_from_the_earlier_ones_alone():
    rows, _, vocabularies = random_domain(1, 30, gaps=False)
    result = backtest(table(rows), **vocabularies, methods=["adaptive"], last=4, batch=1)
    assert sorted(rows, key=lambda row: row[7])[-4:] == [rows[at] for at in result.rows]
    last = result.rows[-1]
    rows[last] = (*rows[last][:4], "-", "-", "-" if result.success[-1] else rows[last][2], rows[last][7])
    other = backtest(table(rows), **vocabularies, methods=["adaptive"], last=4, batch=1)
    assert other.success[-1] != result.success[-1]
    assert other.predictions["adaptive"] == pytest.approx(result.predictions["adaptive"])


def test_running_means_and_brier_scores():
    pending = ("coach", "ann", "fit", "run", "run", "run", "")
    result = backtest(
        table([done("run", "fit"), pending, done("run", "-", advisee="bob"), done("run", "fit")])
    )
    assert result.rows.tolist() == [0, 2, 3]
    assert result.predictions["overall mean"] == pytest.approx([0.5, 0.75, 0.5])
    assert result.predictions["advisee's mean"] == pytest.approx([0.5, 0.75, 5 / 9])
    assert result.brier("overall mean") == pytest.approx((0.25 + 0.5625 + 0.25) / 3)


@pytest.mark.django_db
def test_a_domain_and_its_file_give_the_same_report(tmp_path):
    rows = [(*done(f"p{n % 3}", "fit" if n % 3 else "-"), START + n) for n in range(12)]
    services.record_experiences("gym", table(rows))
    report = run("advice_backtest", "--domain=gym")
    assert "Predicted 12 experiences, with a mean success of 0.667" in report
    assert run("advice_backtest", written(tmp_path / "gym.csv", COLUMNS, rows)).endswith(report)


def test_a_file_with_its_own_columns_and_outcomes(tmp_path):
    rows = [("h1", "pill", "well"), ("h1", "pill", "dead"), ("h2", "rest", "fair"), ("h2", "rest", "")]
    arguments = [written(tmp_path / "trial.csv", ("ward", "plan", "outcome"), rows), "--column=advisee=ward"]
    arguments += ["--fill=adviser=trial", "--fill=goal=home", "--success=well"]
    assert "3 experiences, with a mean success of 0.667" in run(
        "advice_backtest", *arguments, "--success=fair"
    )
    with pytest.raises(CommandError, match="No row has the outcome 'fiar'"):
        run("advice_backtest", *arguments, "--success=fiar")


@pytest.mark.django_db
def test_backtest_names_what_is_wrong(tmp_path):
    bad = written(tmp_path / "bad.csv", COLUMNS[:7], [done("run", "fit"), done("run", "fit", goal="-")])
    empty = written(tmp_path / "empty.csv", COLUMNS[:7], [])
    for arguments, message in [
        ([], "either"),
        (["--domain=none"], "none"),
        (["--domain=none", "--success=x"], "--success is for a file"),
        ([bad], "line 3, goal"),
        ([bad, "--batch=0"], "batch must"),
        ([empty], "no experience"),
    ]:
        with pytest.raises(CommandError, match=message):
            run("advice_backtest", *arguments)
