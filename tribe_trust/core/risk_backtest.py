"""Replays moderators' decisions, to see how well risk would have ordered the later from the earlier."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from tribe_trust.common.columns import BLANK, Bools, Coded, Columns, Floats, Ints, Table
from tribe_trust.core.adaptive import Adaptive
from tribe_trust.core.backtest import CONFIDENCE, FEWEST_CASES, NothingToPredict, Score, Trial, check_rounds
from tribe_trust.core.evaluation.replay import UNKNOWN
from tribe_trust.core.facts import Facts
from tribe_trust.core.kinds import kind_of
from tribe_trust.core.methods import Method
from tribe_trust.core.tables.encoding import Encoded, encode
from tribe_trust.core.tables.evidence import places

RISK = "risk"
MARKS = ("fake", "genuine")


def read_marks(table: Table) -> tuple[Coded, Bools, Floats]:
    """The columns `source`, `mark` and maybe `time`, as who, whether fake, and when or NaN."""
    columns = Columns(table, "marks")
    source, mark = columns.text("source"), columns.text("mark")
    said = places(mark, MARKS)
    columns.refuse((said == BLANK) & (mark.codes != BLANK), "mark", "must be fake or genuine")
    time = columns.times() if "time" in columns else np.full(len(said), np.nan)
    columns.check()
    return source, said == MARKS.index("fake"), time


def backtest_risk(
    opinions: Table,
    marks: Table,
    verdicts: Table | None = None,
    method: Method | None = None,
    scale: Sequence[float] | None = None,
    *,
    kind: str | None = None,
    answers: Sequence[str] | None = None,
    banned: Collection[str] = (),
    authors: Table | None = None,
    traits: Table | None = None,
    identifiers: Table | None = None,
    rounds: int = 10,
    seed: int = 0,
    progress: Callable[[int], object] = lambda rounds: None,
) -> Trial:
    """Takes the facts as `fuse` does. A source's last mark counts, and a ban on a marked one is ignored."""
    check_rounds(rounds, seed)
    method = method if isinstance(method, Adaptive) else Adaptive()
    facts = encode(
        opinions,
        verdicts,
        kind_of(kind, answers, scale),
        banned=banned,
        authors=authors,
        traits=traits,
        identifiers=identifiers,
        vouching_traits=method.vouching_traits,
    )
    decisions, model = Decisions(facts, marks), facts.kind.model(method)
    suspicion: dict[str, list[Floats]] = {}
    outcomes = []
    for earlier, later in decisions.parts(rounds, seed):
        unmarked = decisions.known_for(later)
        marked = decisions.with_marks(unmarked, earlier)
        variants = {RISK: marked, "risk without decisions": unmarked}
        if marked.evidence:
            variants["risk without evidence"] = replace(marked, evidence=None)
        found = {name: model.fit(each).sources["risk"] for name, each in variants.items()}
        found["fewest opinions"] = -np.bincount(marked.opinions.source, minlength=len(facts.sources))
        found["chance"] = np.zeros(len(facts.sources))
        for name, values in found.items():
            suspicion.setdefault(name, []).append(values[later])
        outcomes.append(decisions.fake[later])
        progress(1)
    fake = np.concatenate([np.zeros(0, bool), *outcomes])
    if fake.all() or not fake.any():
        raise NothingToPredict(
            "there is nothing to predict: a backtest of risk needs accounts with opinions that were marked "
            "fake, and others marked genuine, later than the first decisions",
            "marks",
        )
    return compared({name: np.concatenate(parts) for name, parts in suspicion.items()}, fake)


class Decisions:
    """By source: whether it was found `fake`, and the `time` of that. Without one, it followed all else."""

    def __init__(self, facts: Encoded, marks: Table) -> None:
        self.facts, size = facts, len(facts.sources)
        who, fake, time = read_marks(marks)
        source, time = places(who, facts.sources), np.nan_to_num(time, nan=np.inf)
        rows = np.argsort(time, kind="stable")[::-1]
        rows = rows[np.unique(source[rows], return_index=True)[1]]
        rows = rows[source[rows] != BLANK]
        self.fake, self.time = np.zeros(size, bool), np.full(size, np.inf)
        self.fake[source[rows]], self.time[source[rows]] = fake[rows], time[rows]
        self.decided = np.isin(np.arange(size), source[rows]) & ~facts.roster.anonymous
        # Nothing that an account said after its decision is used, or a fake's silence would give it away.
        history = facts.history
        self.history = history[history.times(UNKNOWN) <= self.time[history.source]]

    def parts(self, rounds: int, seed: int) -> Iterator[tuple[Ints, Ints]]:
        """For each round, the sources that were decided before it and those decided in it."""
        sources = np.intersect1d(np.flatnonzero(self.decided), self.history.stated().source)
        sources = np.random.default_rng(seed).permutation(sources)
        sources = sources[np.argsort(self.time[sources], kind="stable")]
        time, place = self.time[sources], np.arange(len(sources))
        # Accounts that were decided at one stroke stay together, or some would give the others away.
        place = np.where(np.isfinite(time), time.searchsorted(time), place)
        part = place * (rounds + 1) // max(len(sources), 1)
        for number in np.unique(part)[1:]:
            yield sources[part < number], sources[part == number]

    def known_for(self, sources: Ints) -> Facts:
        """The facts when the last of these was decided, without any mark."""
        facts, now = self.facts, self.time[sources].max()
        return replace(
            facts,
            roster=replace(facts.roster, banned=facts.roster.banned & ~self.decided),
            history=self.history[self.history.times(UNKNOWN) <= now],
            verdicts=facts.verdicts[facts.verdicts.times(UNKNOWN) <= now],
        ).facts()

    def with_marks(self, facts: Facts, sources: Ints) -> Facts:
        marked = np.isin(np.arange(len(self.fake)), sources)
        fake, genuine = marked & self.fake, marked & ~self.fake
        roster = replace(facts.roster, fake=fake, banned=facts.roster.banned | fake, cleared=genuine)
        return replace(facts, roster=roster)


def compared(suspicion: dict[str, Floats], fake: Bools) -> Trial:
    """Each method gives a number for each account, which is higher for a likelier fake."""
    ours, scores = _misplaced(suspicion[RISK], fake), []
    for name, values in suspicion.items():
        theirs = _misplaced(values, fake)
        differences = ours - theirs
        scores.append(
            Score(
                method=name,
                error=float(theirs[fake].mean()),
                second=_genuine_at_top(values, fake),
                lead=float(differences[fake].mean()),
                margin=_margin(differences[fake], differences[~fake]),
            )
        )
    return Trial(
        task="later decisions",
        measures=("misordered", "wrong at top"),
        cases=len(fake),
        scores=sorted(scores, key=lambda score: score.error),
        default=RISK,
    )


def _misplaced(values: Floats, fake: Bools) -> Floats:
    """For each account, the share of the other sort that is on its wrong side. A tie counts as a half."""
    below = rankdata(values)
    for sort in (fake, ~fake):
        below[sort] -= rankdata(values[sort])
    shares: Floats = np.where(fake, 1 - below / (~fake).sum(), below / fake.sum())
    return shares


def _genuine_at_top(values: Floats, fake: Bools) -> float:
    """Their share of as many of the most suspect as there are fakes. Those who tie share the last places."""
    room, last = fake.sum(), np.sort(values)[-fake.sum()]
    above, tied = ~fake[values > last], ~fake[values == last]
    return float((above.sum() + (room - len(above)) * tied.mean()) / room)


def _margin(*sorts: Floats) -> float:
    """Of a difference in misordered pairs, as in DeLong's test of two areas under ROC curves."""
    if min(map(len, sorts)) < FEWEST_CASES:
        return np.inf
    return float(ndtri((1 + CONFIDENCE) / 2) * np.sqrt(sum(each.var(ddof=1) / len(each) for each in sorts)))
