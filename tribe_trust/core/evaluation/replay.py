"""Cuts a topic's history into rounds, each with what was known then and what came next."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tribe_trust.common.columns import Bools, Floats, Ints
from tribe_trust.core.facts import Claims, Facts, Roster, held_at_verdict

UNKNOWN = -1.0  # an opinion without a time is the earliest, as everywhere


@dataclass(frozen=True, kw_only=True)
class Round:
    """Methods learn from `past` and conclude on `asked`. They are then held to `targets`."""

    past: Facts
    asked: Facts
    targets: Claims


@dataclass(frozen=True, kw_only=True)
class Replay:
    """`verdicts` has one row per settled proposition, of which methods may learn those that are `shown`.

    Rows that time does not order are put in a random one. The first part of the history is only learned.
    """

    roster: Roster
    propositions: int
    history: Claims
    verdicts: Claims
    shown: Bools
    rounds: int
    seed: int
    authors: Ints | None = None

    def next_verdicts(self, wanted: Bools) -> Iterator[Round]:
        """Asks for each wanted verdict, given the opinions that stood just before it."""
        verdicts, cast_at = self.verdicts, self.history.times(UNKNOWN)
        judged = held_at_verdict(self.propositions, self.history, verdicts)
        # A verdict without a time is taken to follow its proposition's last opinion.
        last = np.full(self.propositions, UNKNOWN)
        np.maximum.at(last, self.history.proposition, cast_at)
        given_at = np.where(
            verdicts.times(UNKNOWN) == UNKNOWN, last[verdicts.proposition], verdicts.times(UNKNOWN)
        )
        answerable = np.isin(verdicts.proposition, judged.proposition) & wanted
        for earlier, rows in self._parts(given_at, answerable):
            targets = verdicts[rows]
            asked = judged[np.isin(judged.proposition, targets.proposition)]
            known = self.history[cast_at <= given_at[rows[0]]]
            yield Round(
                past=self._facts(known, verdicts[earlier[self.shown[earlier]]]),
                asked=self._facts(asked, Claims.empty()),
                targets=targets,
            )

    def next_opinions(self, genuine: Bools) -> Iterator[Round]:
        """Asks for each `genuine` source's first opinion on a proposition that others spoke on before."""
        history, cast_at = self.history, self.history.times(UNKNOWN)
        pair = history.proposition * len(genuine) + history.source
        order = np.argsort(cast_at, kind="stable")
        first = np.zeros(len(history), bool)
        first[order[np.unique(pair[order], return_index=True)[1]]] = True
        wanted = first & genuine[history.source] & history.is_stated()
        settled_at = self.verdicts.times(UNKNOWN)
        for earlier, rows in self._parts(cast_at, wanted):
            now = cast_at[rows[0]]
            # A verdict that cannot be placed before now may have been drawn from the ratings to come.
            dated = self.shown & (settled_at != UNKNOWN) & (settled_at < now)
            past = self._facts(history[np.sort(earlier)], self.verdicts[dated])
            rated = np.isin(history.proposition[rows], past.opinions.proposition)
            rows = rows[rated & ~np.isin(pair[rows], pair[earlier])]
            if len(rows):
                yield Round(past=past, asked=past, targets=history[rows])

    def _facts(self, history: Claims, verdicts: Claims) -> Facts:
        return Facts.of(self.roster, self.propositions, history, verdicts, self.authors)

    def _parts(self, times: Floats, wanted: Bools) -> Iterator[tuple[Ints, Ints]]:
        """For each round, all the rows before it and the wanted rows in it, in time order."""
        order = np.lexsort((np.random.default_rng(self.seed).random(len(times)), times))
        for places in np.array_split(np.flatnonzero(wanted[order]), self.rounds + 1)[1:]:
            if len(places):
                yield order[: places[0]], order[places]
