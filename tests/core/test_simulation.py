from io import StringIO

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from tribe_trust.core import Tribe
from tribe_trust.core.evaluation.baselines import estimator_of
from tribe_trust.core.paper.simulation import errors, simulate, society
from tribe_trust.core.subjective import Opinion, combine, revise


def test_a_society_follows_the_paper():
    world = society(0.3, 1, seed=0)
    assert set(world.evidence.sum(2).ravel()) == set(range(3, 11))
    says_true = (world.evidence[..., 0] > world.evidence[..., 1]) == (world.truth > 0.5)[:, None]
    assert says_true.mean(0).round().tolist() == [0] * 6 + [1] * 15
    stays = world.source[1:] == world.source[:-1]
    assert not stays[:, :6].any()
    assert stays[:, 6:].mean() == pytest.approx(0.9, abs=0.04)


def test_societies_run_together_match_a_step_by_step_consumer():
    worlds = [society(0.7, 0.3, seed) for seed in range(2)]
    for world, measured in zip(worlds, errors(worlds, {"": estimator_of(Tribe())})[""], strict=True):
        records, gaps = np.zeros((world.source.max() + 1, 2)), []
        for truth, sources, evidence in zip(world.truth, world.source, world.evidence, strict=True):
            *said, own = (Opinion.from_evidence(*pair) for pair in evidence)
            gaps.append(
                abs(combine(each.opinion for each in revise(said, records[sources])).expectation[0] - truth)
            )
            for source, opinion in zip(sources, said, strict=True):
                gap = round(abs(opinion.expectation[0] - own.expectation[0]), 10)
                records[source] += gap <= 0.25, gap >= 0.75
        assert measured == pytest.approx(np.mean(gaps))


def test_the_papers_findings_that_reproduce():
    found = simulate([0.5, 0.7], [0.1, 1], runs=3)
    assert found["consensus"][0] == pytest.approx([0.5, 0.5], abs=0.03)
    assert (found["brs"][1] > found["consensus"][1]).all()
    assert all((found["tribe"] <= grid).all() for grid in found.values())
    assert found["discounting"][0, 1] == pytest.approx(0.27, abs=0.03)


def test_the_command_prints_and_draws(tmp_path):
    out = StringIO()
    arguments = [
        "--liars",
        "0.5",
        "0.25",
        "--leaving",
        "1",
        "--runs",
        "1",
        "--adaptive",
        "--figures",
        tmp_path,
    ]
    call_command("trust_simulate", *arguments, stdout=out)
    assert out.getvalue().count("\nadaptive ") == 2
    assert {path.name for path in tmp_path.iterdir()} == {"figure-6.png", "liars-0.25.png"}


@pytest.mark.parametrize("option", ["--liars=2", "--liars=0.33", "--leaving=nan", "--runs=0", "--seed=-1"])
def test_bad_options_are_named(option):
    with pytest.raises(CommandError, match=option[2:].split("=")[0]):
        call_command("trust_simulate", option)
