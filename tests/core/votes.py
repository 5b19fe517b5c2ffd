"""Small worlds of votes with known truths."""

import numpy as np

from tribe_trust.core import fuse
from tribe_trust.core.kinds import kind_of
from tribe_trust.core.tables.encoding import encode


def table(rows, names=("source", "proposition", "answer", "time")):
    width = len(rows[0]) if rows else len(names) - 1
    return {name: [row[column] for row in rows] for column, name in enumerate(names[:width])}


def rulings(rows):
    return table(rows, ("proposition", "answer", "time"))


def fused(rows, verdicts=(), **options):
    return fuse(table(rows), rulings(verdicts), **options)


def encoded(opinions, verdicts=None, scale=None, **known):
    return encode(opinions, verdicts, kind_of(None, scale=scale), **known)


def row_of(columns, **keys):
    (place,) = np.flatnonzero(np.all([columns[name] == key for name, key in keys.items()], 0))
    return {name: column[place] for name, column in columns.items()}


def outcome(result, proposition="target"):
    return row_of(result.propositions, proposition=proposition)


def trust(result, source):
    return row_of(result.sources, source=source)["trust"]


def accounts(name, count, answer, *time, proposition="target"):
    return [(f"{name}{number}", proposition, answer, *time) for number in range(count)]


class World:
    def __init__(self, size=300, answers=2, seed=0):
        self.rng = np.random.default_rng(seed)
        self.answers, self.truth = answers, self.rng.integers(answers, size=size)

    def crowd(self, name, count, accuracy, turnout=1.0):
        shape = count, len(self.truth)
        slip = self.rng.integers(1, self.answers, shape) * (self.rng.random(shape) >= accuracy)
        said = (self.truth + slip) % self.answers
        voted = np.argwhere(self.rng.random(shape) < turnout)
        return [(f"{name}{source}", str(item), str(said[source, item])) for source, item in voted]

    def verdicts(self, count):
        return [(str(item), str(answer)) for item, answer in enumerate(self.truth[:count])]

    def scored(self, result):
        """Whether each unsettled proposition got the right answer, and its stated probability."""
        found = result.propositions
        rows = found["status"] != "settled"
        truth = self.truth[found["proposition"][rows].astype(int)].astype(str)
        return found["answer"][rows] == truth, found["probability"][rows]

    def error(self, result):
        return 1 - self.scored(result)[0].mean()
