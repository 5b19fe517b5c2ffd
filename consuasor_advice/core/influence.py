"""Caps how much one person's experiences weigh in what is learned about everyone."""

from collections.abc import Mapping

import numpy as np

from consuasor_advice.core.arrays import distinct, entries, totals
from consuasor_advice.core.experiences import Experiences
from consuasor_advice.core.vocabulary import Sets
from tribe_trust.common.columns import Floats, Ints
from tribe_trust.exceptions import InvalidInput

Reporters = Mapping[str, float]

# The cap on a person's rows about one subject is this quantile of the numbers that other people have.
USUAL = 0.99
# The lowest cap on a subject as broad as an adviser or a trial.
BROAD = 10


def credibility(past: Experiences, reporters: Reporters | None) -> Floats:
    """For each row, the weight of its advisee's reports: 1 unless `reporters` says less."""
    weights = np.array([(reporters or {}).get(advisee, 1) for advisee in past.advisees], float)
    if not ((weights >= 0) & (weights <= 1)).all():
        raise InvalidInput("the weight of a reporter must be from 0 to 1", "reporters")
    return weights[past.advisee]


def capped_shares(person: Ints, subject: Ints, least: int = 1) -> Floats:
    """Shares that scale each person's rows on one subject down to the usual number, or to `least`."""
    if not len(person) or person.min() == person.max():
        return np.ones(len(person))
    subjects = int(subject.max()) + 1
    pairs, pair = distinct(person * subjects + subject, (int(person.max()) + 1) * subjects)
    rows = totals(pair, np.ones(len(pair)), len(pairs))
    # Each person counts once in the quantile, so nobody can raise it by repeating themselves everywhere.
    owner = pairs // subjects
    shares = 1 / np.bincount(owner)[owner]
    order = np.argsort(rows)
    usual = rows[order][np.searchsorted(shares[order].cumsum(), USUAL * (shares.sum() - 1))]
    return np.asarray(np.minimum(max(usual, least) / rows, 1)[pair])


def weights_for_advisers(past: Experiences, reporters: Reporters | None) -> Floats:
    """Each experience's weight in its adviser's record, before fading."""
    return credibility(past, reporters) * capped_shares(past.advisee, past.adviser, BROAD)


def influence(past: Experiences) -> Floats:
    """The tightest of a person's caps on the terms of the plan."""
    members = Sets.of(past.plans).members
    row, at = entries(members, past.plan)
    shares = np.ones(len(past))
    np.minimum.at(shares, row, capped_shares(past.advisee[row], members.indices[at].astype(np.intp)))
    return shares
