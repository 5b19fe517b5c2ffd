"""Reads tables of offers and experiences into arrays of codes."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from consuasor_advice.columns import OFFER_FIELDS, STAGES
from consuasor_advice.core.arrays import named, places
from consuasor_advice.core.vocabulary import Vocabulary
from consuasor_advice.limits import LOGGED
from consuasor_advice.sets import NOTHING, canonical, set_fault, yes_and_no
from tribe_trust.common.columns import BLANK, Bools, Columns, Floats, Ints, Table
from tribe_trust.common.spellings import yes_or_no
from tribe_trust.exceptions import InvalidInput

OFFER_NUMBERS = ("prior", "place", "value")
KNOWN_COLUMNS = (*OFFER_FIELDS, *STAGES, *LOGGED, "arm", "team", "expired", "time", "id")
LISTS = {
    "advisers": ["adviser"],
    "advisees": ["advisee"],
    "goals": ["goal", "outcome"],
    "plans": ["plan", "committed", "executed"],
}
# The code of "-" among both plans and goals.
NONE = 0
DAY = 86_400

BARE = Vocabulary()


@dataclass(frozen=True)
class Offers:
    """Each array of codes holds places in the list of the same name. Sets start with NOTHING.

    `prior` is the site's own score, and `place` the offer's place in the site's list. `value` is what the
    offer earns if it succeeds. Each may be NaN.
    """

    advisers: list[str]
    advisees: list[str]
    goals: list[str]
    plans: list[str]
    adviser: Ints
    advisee: Ints
    goal: Ints
    plan: Ints
    prior: Floats
    place: Floats
    value: Floats

    def __len__(self) -> int:
        return len(self.plan)

    def take(self, rows: Ints | Bools | slice) -> Self:
        columns: dict[str, Any] = {name: v[rows] for name, v in vars(self).items() if name not in LISTS}
        return replace(self, **columns)


@dataclass(frozen=True)
class Experiences(Offers):
    """A stage that is not known yet is BLANK, and a `time` or an amount `earned` that is not is NaN.

    `position` is where in its list the offer was shown, from 1, or NaN.
    """

    committed: Ints
    executed: Ints
    outcome: Ints
    time: Floats
    expired: Bools
    earned: Floats
    position: Floats

    @property
    def latest(self) -> float:
        """The latest experience's time, but never in the future: a mistyped year would fade all the rest."""
        known = self.time[~np.isnan(self.time)]
        return min(float(known.max()), time.time()) if len(known) else 0.0

    def compacted(self) -> Self:
        """The same rows, with the lists cut down to what they use."""
        changes: dict[str, Any] = {}
        for name, columns in LISTS.items():
            codes, labels = np.stack([getattr(self, column) for column in columns]), getattr(self, name)
            used = np.unique(codes[codes != BLANK]).astype(np.intp)
            if name in ("goals", "plans"):
                used = np.union1d(used, [NONE])
            changes[name] = named(labels, used)
            recoded = np.where(codes == BLANK, BLANK, np.searchsorted(used, codes))
            changes.update(zip(columns, recoded, strict=True))
        return replace(self, **changes)

    def in_time_order(self) -> Ints:
        """Rows without a time come last, and equal times keep the order of the table."""
        return np.argsort(self.time, kind="stable")

    def weights(self, now: float, half_life_days: float | None) -> Floats:
        age = np.nan_to_num(np.maximum(now - self.time, 0))
        return np.asarray(np.exp2(-age / ((half_life_days or math.inf) * DAY)))

    def implied(self) -> Self:
        """Fills in the stages that the known ones imply.

        A stage that was skipped on the way to a known one went as planned. Whoever declined did
        nothing, and doing nothing achieved nothing, unless the record says otherwise.
        """
        reached = self.outcome != BLANK
        skipped = (self.committed == BLANK) & (reached | (self.executed != BLANK))
        committed = np.where(skipped, self.plan, self.committed)
        declined = (committed == NONE) & (self.plan != NONE)
        executed = np.where((self.executed == BLANK) & (reached | declined), committed, self.executed)
        outcome = np.where(~reached & (executed == NONE) & (self.plan != NONE), NONE, self.outcome)
        return replace(self, committed=committed, executed=executed, outcome=outcome)

    def stages_known(self) -> Ints:
        """From 0 to 3. Below 3, it is also the number of the stage whose news is awaited."""
        implied = self.implied()
        return np.asarray(sum(getattr(implied, stage) != BLANK for stage in STAGES), np.intp)

    def completed(self, given_up: Bools | None = None) -> Self:
        """As `implied`, and nothing more came of the rows that are `given_up`: by default, the expired."""
        implied, ended = self.implied(), self.expired if given_up is None else given_up
        stages: dict[str, Any] = {stage: getattr(implied, stage) for stage in STAGES}
        stages = {name: np.where(ended & (codes == BLANK), NONE, codes) for name, codes in stages.items()}
        return replace(self, **stages)

    def as_if_ended(self) -> Self:
        """As `completed`, if no more news were to come of any row."""
        return self.completed(np.ones(len(self), bool))

    def success(self, goals: Vocabulary) -> Floats:
        """How close each outcome came to its goal; 0 where it is not known yet."""
        success, known = np.zeros(len(self)), self.outcome != BLANK
        success[known] = goals.paired(self.goals, self.goal[known], self.outcome[known])
        return success


def read_offers(
    table: Table, actions: Vocabulary = BARE, goals: Vocabulary = BARE, *, strict: bool = False
) -> Offers:
    columns = Columns(table, "offers")
    if unknown := set(table.keys()).difference(KNOWN_COLUMNS):
        raise InvalidInput(f"offers has the unknown column {min(map(str, unknown))!r:.60}", "offers")
    adviser, advisee = columns.text("adviser"), columns.text("advisee")
    plans, (plan,) = _sets(columns, ["plan"], actions, strict)
    aims, (goal,) = _sets(columns, ["goal"], goals, strict)
    numbers = [logged(columns, name) for name in OFFER_NUMBERS]
    columns.check()
    lists = adviser.labels, advisee.labels, aims, plans
    return Offers(*lists, adviser.codes, advisee.codes, goal, plan, *numbers)


def offers_of(rows: Sequence[tuple[str, str, str, str]], **given: Sequence[float | None]) -> Offers:
    """From rows of OFFER_FIELDS, and any of the OFFER_NUMBERS, that have been checked already."""
    columns = list(zip(*rows, strict=True))
    advisers, advisees, goals, plans = (list(dict.fromkeys(cells)) for cells in columns)
    goals, plans = [NOTHING, *goals], [NOTHING, *plans]
    adviser, advisee, goal, plan = map(places, (advisers, advisees, goals, plans), columns)
    numbers = [np.array(given.get(name, [None] * len(rows)), float) for name in OFFER_NUMBERS]
    return Offers(advisers, advisees, goals, plans, adviser, advisee, goal, plan, *numbers)


def read_experiences(
    table: Table,
    actions: Vocabulary = BARE,
    goals: Vocabulary = BARE,
    *,
    strict: bool = False,
    literal: bool = False,
) -> Experiences:
    """With `literal`, as for stored rows, a stage such as "done" or "1" is a term and never yes."""
    if isinstance(table, dict) and not table:
        table = dict.fromkeys(OFFER_FIELDS + STAGES, ())
    columns = Columns(table, "experiences")
    adviser, advisee = columns.text("adviser"), columns.text("advisee")
    plans, (plan, committed, executed) = _sets(
        columns, ["plan", "committed", "executed"], actions, strict, literal
    )
    aims, (goal, outcome) = _sets(columns, ["goal", "outcome"], goals, strict, literal)
    times = columns.times() if "time" in columns else np.full(len(plan), math.nan)
    prior, place, value = (logged(columns, name) for name in OFFER_NUMBERS)
    earned, position = logged(columns, "earned"), logged(columns, "position")
    expired = _flags(columns, "expired") if "expired" in columns else np.zeros(len(plan), bool)
    columns.check()
    offers = (adviser.labels, advisee.labels, aims, plans, adviser.codes, advisee.codes, goal, plan)
    return Experiences(
        *offers, prior, place, value, committed, executed, outcome, times, expired, earned, position
    )


def logged(columns: Columns, name: str) -> Floats:
    """One of the LOGGED columns, which is NaN where it is empty or left out."""
    return columns.numbers(name, *LOGGED[name]) if name in columns else np.full(columns.size or 0, math.nan)


def _flags(columns: Columns, name: str) -> Bools:
    """An empty cell is no."""
    codes, labels = columns.text(name, required=False)
    said = [*map(yes_or_no, labels), False]
    columns.refuse(np.array([each is None for each in said])[codes], name, "must be yes or no")
    return np.array(said, bool)[codes]


def _sets(
    columns: Columns, names: list[str], vocabulary: Vocabulary, strict: bool, literal: bool = False
) -> tuple[list[str], list[Ints]]:
    """Codes several columns of sets against one list. A stage that says yes is what the first column says."""
    coded = [columns.text(name, required=name not in STAGES) for name in names]
    # For each column, its texts that mean yes or no. All the other texts are sets of terms.
    said: list[dict[str, bool]] = [{} for _ in coded]
    if not literal:
        said[1:] = [yes_and_no(each.labels, coded[0].labels, vocabulary.knows) for each in coded[1:]]
    texts = set().union(*(set(each.labels) - set(words) for each, words in zip(coded, said, strict=True)))
    keyed = {text: vocabulary.keyed(text) for text in texts}
    spelling = {text: canonical(key) for text, key in keyed.items()}
    fault = vocabulary.fault if strict else set_fault
    faults = {text: fault(key) or "" for text, key in keyed.items()}
    labels = [NOTHING, *sorted(set(spelling.values()) - {NOTHING})]
    place = {text: number for number, text in enumerate(labels)}
    codes: list[Ints] = []
    for name, column, words in zip(names, coded, said, strict=True):
        own = [NONE if text in words else place[spelling[text]] for text in column.labels]
        # An empty cell has the code BLANK, which picks the entry that is added at the end of each list.
        codes.append(np.array([*own, BLANK])[column.codes])
        agrees = np.array([*(words.get(text, False) for text in column.labels), False])[column.codes]
        codes[-1][agrees] = codes[0][agrees]
        causes = [faults.get(text, "") for text in column.labels] + [""]
        if any(causes):
            by_row = np.array(causes, object)[column.codes]
            columns.refuse(by_row != "", name, by_row.item)
        if name == "goal":
            columns.refuse(codes[-1] == NONE, name, f"must not be '{NOTHING}'")
    return labels, codes
