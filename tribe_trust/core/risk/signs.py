"""The signs from which risk is judged: a number for each source, in families that are weighed together.

A marked fake is measured as if it were not banned, or its ban would give it away. Any other ban is left out.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logit, ndtri

from tribe_trust.common.columns import BLANK, Bools, Floats, Ints
from tribe_trust.core.accounts import links
from tribe_trust.core.accounts.state import Accounts
from tribe_trust.core.arrays.sums import dot, numbered, ratio, sums
from tribe_trust.core.constants import DAY, SLACK
from tribe_trust.core.degrees import past
from tribe_trust.core.survey import Survey

CONDUCT = "conduct"
NEIGHBOURS = "neighbours"
PROFILE = "profile"
FINDINGS = "findings"
MARKS = "marks"
# No measure counts for more than so many standard deviations.
FARTHEST = 3.0


@dataclass(frozen=True)
class Sign:
    """`presumed` is the log odds that one unit of it adds before there are decisions.

    `name` is a key of `wording.SIGNS`. `detail` is a trait's name, with its category if it has one.
    """

    family: str
    name: str
    value: Floats
    presumed: float = 0.0
    detail: str = ""


class Signs:
    """`present` marks the sources that are measured, and `named` those that are in a group."""

    def __init__(self, survey: Survey, accounts: Accounts, plausible: Floats, named: Bools) -> None:
        self.survey, self.accounts, roster = survey, accounts, survey.roster
        rows = survey.eligible | roster.fake[survey.claims.source]
        self._rows: Bools | slice = slice(None) if rows.all() else rows
        self.source, self.where = survey.claims.source[self._rows], survey.claims.proposition[self._rows]
        self.count, self.voters = sums(self.source, None, survey.size), sums(self.where, None, 0)
        self.present, self._named = self.count > 0, named
        self._held = self._mean(1 - plausible[self._rows], prior=0)

    def all(self, *, decided: bool) -> list[Sign]:
        """Until something is `decided`, a sign that is presumed to say nothing need not be measured."""
        conduct = [*self._extremes(), *(self._habits() if decided else ())]
        found = [*conduct, *self._among_neighbours(conduct), *self._findings()]
        if decided:
            found += [*self._timing(), *self._traits(), *self._marks()]
        return [sign for sign in found if sign.value.any()]

    def _mean(self, amounts: Floats, prior: float = 1) -> Floats:
        """Over each source's opinions, and `prior` usual ones."""
        usual = amounts.mean() if len(amounts) else 0
        return ratio(sums(self.source, amounts, self.survey.size) + prior * usual, self.count + prior)

    def _standard(self, value: Floats) -> Floats:
        known = self.present & ~np.isnan(value)
        if not known.any() or (spread := value[known].std()) < 1e-9:
            return np.zeros(len(value))
        return np.where(known, (value - value[known].mean()) / spread, 0).clip(-FARTHEST, FARTHEST)

    @property
    def _on_a_scale(self) -> bool:
        return self.survey.blocks[0].graded and self.survey.blocks[0].answers > 2

    def _extremes(self) -> Iterator[Sign]:
        if self._on_a_scale:
            extreme = np.square(2 * self.survey.value[self._rows] - 1)
            yield Sign(CONDUCT, "extremes", self._standard(self._mean(extreme)), presumed=0.15)

    def _habits(self) -> Iterator[Sign]:
        """Which way a source votes is no sign, and nor is dissent where it is a matter of camps."""
        survey, voters = self.survey, self.voters[self.where]
        found = {"activity": -(self.count.clip(1) ** -0.5), "popularity": self._mean(np.log(voters))}
        if self._on_a_scale:
            value = survey.value[self._rows]
            others = (sums(self.where, value, 0)[self.where] - value + value.mean()) / voters
            mean, square = (self._mean(each, prior=0) for each in (value, value**2))
            found["favour"], found["spread"] = self._mean(value), np.sqrt((square - mean**2).clip(0))
            found["distance"] = self._mean(np.abs(value - others))
        if self._on_a_scale or not survey.blocks[0].graded:
            cell = survey.answer[self._rows] * len(self.voters) + self.where
            found["agreement"] = self._mean((sums(cell, None, 0)[cell] - 0.5) / voters)
        found["misses"] = (survey.records.misses - survey.records.hits) / (survey.records.tested + SLACK)
        return (Sign(CONDUCT, name, self._standard(value)) for name, value in found.items())

    def _among_neighbours(self, conduct: list[Sign]) -> Iterator[Sign]:
        """Each sign's mean among the others on a source's propositions, and among their neighbours."""
        if not conduct:
            return
        size, starts = self.survey.size, np.append(0, self.voters.cumsum()).astype(np.intp)
        votes = csr_array((np.ones(len(self.source)), self.source, starts), (len(self.voters), size))
        each = ratio(1, self.voters)
        itself, count = (votes.T @ each)[:, None], self.count.clip(1)[:, None]

        def step(values: Floats) -> Floats:
            """In place of the source itself, each of its propositions has one usual voter."""
            centred = values - dot(values.T, self.count) / max(len(self.source), 1)
            return np.asarray((votes.T @ (each[:, None] * (votes @ centred)) - itself * centred) / count)

        near = step(np.stack([sign.value for sign in conduct], 1))
        for sign, first, second in zip(conduct, near.T, step(near).T, strict=True):
            value = self._standard(self._standard(first) + self._standard(second))
            yield Sign(NEIGHBOURS, sign.name, value, presumed=2 * sign.presumed)

    def _timing(self) -> Iterator[Sign]:
        activity = self.survey.activity
        if self.survey.claims.time is not None:
            yield Sign(PROFILE, "arrival", self._standard(activity.first))
            yield Sign(CONDUCT, "span", self._standard(np.log1p(activity.span / DAY)))
            yield Sign(CONDUCT, "pace", self._standard(-(activity.daily.clip(1) ** -0.5)))

    def _traits(self) -> Iterator[Sign]:
        """By their ranks, so that skew and units do not matter. Being unknown is a sign of its own."""
        evidence, named = self.survey.facts.evidence, set()
        for (name, category), value in evidence.traits.items() if evidence else ():
            known = self.present & ~np.isnan(value)
            _, place, counts = np.unique(value[known], return_inverse=True, return_counts=True)
            score = np.full(len(value), np.nan)
            score[known] = ndtri((counts.cumsum() - counts / 2) / max(known.sum(), 1))[place]
            detail = f"{name}: {category}" if category else name
            yield Sign(PROFILE, "category" if category else "trait", self._standard(score), detail=detail)
            if name not in named:
                unknown = np.where(self.present, ~known - np.mean(~known[self.present]), 0.0)
                yield Sign(PROFILE, "unknown", 2 * unknown, detail=name)
            named.add(name)

    def _findings(self) -> Iterator[Sign]:
        accounts, elsewhere = self.accounts, self.survey.roster.risk_elsewhere
        yield Sign(FINDINGS, "group", np.maximum(1 - accounts.unsuspected(), self._named), presumed=3.0)
        yield Sign(FINDINGS, "crowd", self._held, presumed=2.0)
        yield Sign(
            FINDINGS, "linked", (accounts.linked > 0) * (1 - past(accounts.linked, links.RARE)), presumed=1.0
        )
        odds = logit(elsewhere.clip(0.001, 0.999))
        usual = np.median(odds[known]) if (known := self.present & ~np.isnan(odds)).any() else 0
        yield Sign(FINDINGS, "elsewhere", np.nan_to_num(odds - usual), presumed=0.5)

    def _marks(self) -> Iterator[Sign]:
        roster, link = self.survey.roster, self.accounts.link
        side = (
            self.survey.value[self._rows] < 0.5
            if self.survey.blocks[0].graded
            else self.survey.answer[self._rows]
        )
        cell = side * len(self.voters) + self.where
        yield Sign(MARKS, "picks_of_fakes", self._shared_picks(cell, roster.fake), presumed=1.0)
        yield Sign(MARKS, "picks_of_genuine", self._shared_picks(cell, roster.above_suspicion))
        if (link != BLANK).any():
            group = numbered(link + 1)[1]
            fakes = (sums(group, roster.fake, 0)[group] - roster.fake) * (link != BLANK)
            yield Sign(
                FINDINGS, "linked_to_fakes", ratio(fakes, self.accounts.linked - 1) ** 0.5, presumed=4.0
            )

    def _shared_picks(self, cell: Ints, marked: Bools) -> Floats:
        """How far a source shares unlikely picks with these others. Agreeing on popular ones adds nothing."""
        own = marked[self.source]
        if not own.any():
            return np.zeros(len(marked))
        theirs, everyone = (sums(cell, each, 0)[cell] for each in (own, None))
        lift = (theirs - own) / everyone * len(own) / own.sum()
        unlikely = np.log((lift / SLACK).clip(1))
        return ratio(sums(self.source, unlikely - unlikely.mean(), len(marked)), np.sqrt(self.count + 1))
