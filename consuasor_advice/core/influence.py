"""How much each experience may teach about other people."""

from collections.abc import Mapping

import numpy as np

from consuasor_advice.core.arrays import distinct, entries, totals
from consuasor_advice.core.experiences import Experiences
from consuasor_advice.core.vocabulary import Sets
from tribe_trust.common.columns import Floats, Ints
from tribe_trust.exceptions import InvalidInput

Reporters = Mapping[str, float]

# On one subject, nobody counts for more rows than this share of the other people stay within.
USUAL = 0.99
# On a subject as broad as an adviser, so many rows from one person are never unusual.
BROAD = 10


def credibility(past: Experiences, reporters: Reporters | None) -> Floats:
    """For each row, the weight of its advisee's reports: 1 unless `reporters` says less."""
    weights = np.array([(reporters or {}).get(advisee, 1) for advisee in past.advisees], float)
    if not ((weights >= 0) & (weights <= 1)).all():
        raise InvalidInput("the weight of a reporter must be from 0 to 1", "reporters")
    return weights[past.advisee]


def bounded(person: Ints, subject: Ints, least: int = 1) -> Floats:
    """Shares that scale each person's rows on one subject down to the usual number, or to `least`."""
    if not len(person) or person.min() == person.max():
        return np.ones(len(person))
    subjects = int(subject.max()) + 1
    pairs, pair = distinct(person * subjects + subject, (int(person.max()) + 1) * subjects)
    rows = totals(pair, np.ones(len(pair)), len(pairs))
    # By people, so that nobody can raise the bound by repeating themselves on many subjects.
    owner = pairs // subjects
    shares = 1 / np.bincount(owner)[owner]
    order = np.argsort(rows)
    usual = rows[order][np.searchsorted(shares[order].cumsum(), USUAL * (shares.sum() - 1))]
    return np.asarray(np.minimum(max(usual, least) / rows, 1)[pair])


def say_on_advisers(past: Experiences, reporters: Reporters | None) -> Floats:
    """How much each experience may say about its adviser."""
    return credibility(past, reporters) * bounded(past.advisee, past.adviser, BROAD)


def influence(past: Experiences) -> Floats:
    """The tightest of a person's bounds on the terms of the plan."""
    members = Sets.of(past.plans).members
    row, at = entries(members, past.plan)
    shares = np.ones(len(past))
    np.minimum.at(shares, row, bounded(past.advisee[row], members.indices[at].astype(np.intp)))
    return shares
