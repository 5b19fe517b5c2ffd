import doctest
import math

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

from tribe_trust.core import Tribe, subjective
from tribe_trust.core.paper.operators import OPERATORS
from tribe_trust.core.subjective import Opinion, combine, in_conflict, revise
from tribe_trust.exceptions import InvalidInput

sbool = pytest.importorskip("uncertainty.utypes").sbool

THREE = [Opinion.binomial(0.1, 0.3), Opinion.binomial(0.4, 0.2), Opinion.binomial(0.7, 0.1)]
YES, NO = Opinion.binomial(1, 0), Opinion.binomial(0, 1)
REFERENCE = {
    "cumulative": sbool.aleatoryCumulativeFusion,
    "averaging": sbool.averagingFusion,
    "weighted": sbool.weightedFusion,
    "constraint": sbool.cbFusion,
}


def mass(opinion):
    return (*opinion.beliefs, opinion.uncertainty)


def test_the_module_example():
    assert doctest.testmod(subjective) == (0, 3)


@pytest.mark.parametrize(
    ("operator", "expected"),
    [
        ("cumulative", (0.651, 0.209, 0.140)),
        ("averaging", (0.509, 0.164, 0.327)),
        ("weighted", (0.562, 0.146, 0.292)),
        ("constraint", (0.738, 0.184, 0.078)),
    ],
)
def test_worked_example(operator, expected):
    assert mass(combine(THREE, operator)) == approx(expected, abs=6e-4)


@pytest.mark.parametrize("operator", OPERATORS)
def test_operators_match_an_independent_implementation(operator):
    rng = np.random.default_rng(0)
    for _ in range(40):
        parts = (rng.multinomial(97, [0.3, 0.3, 0.4], rng.integers(2, 5)) + 1) / 100
        theirs = REFERENCE[operator]([sbool(*part, 0.5) for part in parts.tolist()])
        ours = combine([Opinion(part[:2]) for part in parts], operator)
        assert mass(ours) == approx((theirs.belief, theirs.disbelief, theirs.uncertainty), abs=1e-5)


def test_evidence_expectation_negation_and_discounting():
    opinion = Opinion.from_evidence(7, 1, base_rates=(0.9, 0.1))
    assert (opinion.belief, opinion.disbelief, opinion.uncertainty) == approx((0.7, 0.1, 0.2))
    assert opinion.evidence == approx((7, 1))
    assert opinion.expectation == approx((0.88, 0.12))
    assert (~opinion).expectation == approx((0.12, 0.88))
    assert mass(opinion.discounted(0.5)) == approx((0.35, 0.05, 0.6))
    assert YES.discounted(0) == Opinion.vacuous()
    assert YES.evidence == (math.inf, 0)


def test_multinomial_evidence_adds_up_or_averages():
    pair = [Opinion.from_evidence(1, 2, 3), Opinion.from_evidence(5, 0, 1)]
    assert combine(pair).evidence == approx((6, 2, 4))
    assert combine(pair, "averaging").evidence == approx((3, 1, 2))


def test_dempsters_rule_on_zadehs_example():
    doctors = [Opinion([0.99, 0.01, 0]), Opinion([0, 0.01, 0.99])]
    assert mass(combine(doctors, "constraint")) == (0, 1, 0, 0)
    with pytest.raises(InvalidInput, match="total conflict"):
        combine([YES, NO], "constraint")


@pytest.mark.parametrize("operator", ["cumulative", "averaging", "weighted"])
def test_dogmatic_opinions_share_all_the_weight(operator):
    fused = combine([YES, Opinion.binomial(0.7, 0.3), *THREE], operator)
    assert mass(fused) == approx((0.85, 0.15, 0), abs=1e-15)
    assert fused.uncertainty == 0


@pytest.mark.parametrize("operator", OPERATORS)
def test_vacuous_and_nearly_dogmatic_opinions(operator):
    nothing = Opinion.vacuous()
    assert combine([nothing, nothing], operator) == nothing
    if operator != "averaging":
        assert mass(combine([nothing, THREE[2]], operator)) == approx(mass(THREE[2]))
    assert combine([Opinion([1, 0], 1e-320)] * 2000, operator).belief == 1


def test_base_rates_follow_confidence():
    pair = [Opinion.binomial(0.6, 0, base_rate=0.2), Opinion.binomial(0.2, 0, base_rate=0.6)]
    assert combine(pair).base_rates == approx((0.3, 0.7))
    assert combine(pair, "averaging").base_rates == approx((0.4, 0.6))


def test_the_papers_car_dealer():
    jack = Opinion.binomial(0.2, 0.4)
    assert in_conflict([Opinion.binomial(0.7, 0.1), jack])
    assert not in_conflict([Opinion.binomial(0.3, 0.6), jack])


def test_the_papers_revision():
    one, two = revise([NO, YES], [(4, 0), (403, 100)], Tribe(prior_trust=0.5))
    # The paper prints 680.4, as it rounds 5/6 to 0.83.
    assert one[1:] == approx((5 / 6, 0.2, 684))
    assert two[1:] == (0.8, 0.8, 0)
    assert not in_conflict([one.opinion, two.opinion])


def test_three_equal_camps_share_the_room():
    revised = revise(map(Opinion, np.eye(3)), [(0, 0)] * 3)
    assert [each.trust for each in revised] == approx([1 / 3] * 3)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Opinion([0.8, 0.3]), "more than 1"),
        (lambda: Opinion([0.5, 0.3], 0.5), "add up to 1"),
        (lambda: Opinion([math.nan, 0]), "between 0 and 1"),
        (lambda: Opinion(0.5), "sequence"),
        (lambda: Opinion([1]), "2 to 100 answers"),
        (lambda: Opinion([0, 0], base_rates=[1]), "one per answer"),
        (lambda: Opinion.from_evidence(-1, 2), "evidence"),
        (lambda: YES.discounted(2), "trust"),
        (lambda: ~Opinion.vacuous(3), "two answers"),
        (lambda: combine([]), "one or more"),
        (lambda: combine([YES, Opinion.vacuous(3)]), "same number"),
        (lambda: combine([YES], "mean"), "operator"),
        (lambda: revise([YES], []), "records"),
    ],
)
def test_bad_input(make, cause):
    with pytest.raises(InvalidInput, match=cause):
        make()
