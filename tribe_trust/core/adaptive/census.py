"""The first round: how active each source is, since when, and which sources are copies of each other."""

import zlib

import numpy as np

from tribe_trust.common.columns import Floats, Ints
from tribe_trust.core.adaptive.ballots import Ballots, ratio, sums
from tribe_trust.core.method import Arrays, Frame

COHORTS = 12
CROWD = 3  # votes' worth that one proposition can teach about a cohort
COPY_OPINIONS = 10
COINCIDENCES = (
    150  # identical opinions, beyond the first source's, that careful sources do not reach by chance
)
FADED = 0.05  # the share of old evidence that always remains
MATURITY = 30 * 86_400  # the age at which an account's agreements count in full, unless the site is young
FOUNDERS = 4


def survey(frame: Frame, ballots: Ballots) -> Arrays:
    size, source, judged = len(frame.roster), ballots.source, ballots.judged
    voters = ballots.total(~frame.roster.banned[source])
    first, last, last_judged = np.full((3, size), np.nan)
    if ballots.time is not None:
        np.fmin.at(first, source, ballots.time)
        np.fmax.at(last, source, ballots.time)
        np.fmax.at(last_judged, source[judged], ballots.time[judged])
    return {
        "votes": sums(source, None, size),
        "lessons": sums(source, (CROWD / voters.clip(CROWD))[ballots.proposition], size),
        "hits": sums(source[judged], ballots.hit, size),
        "misses": sums(source[judged], ~ballots.hit, size),
        "signature": _signatures(ballots, size),
        "min_time": first,
        "max_time": last,
        "max_judged": last_judged,
    }


def _signatures(ballots: Ballots, size: int) -> np.typing.NDArray[np.uint64]:
    """Equal for sources with the same opinions on the same propositions, and otherwise different."""
    seed = zlib.crc32(ballots.source.tobytes(), zlib.crc32(ballots.cell.tobytes()))
    keys = np.random.default_rng(seed).integers(0, 1 << 64, ballots.answers * ballots.size, np.uint64)
    grade = (2 * (ballots.value * 1e6).astype(np.uint64)) + np.uint64(1)
    signature = np.zeros(size, np.uint64)
    np.add.at(signature, ballots.source, keys[ballots.cell] * grade)
    return signature


def digest(frame: Frame, totals: Arrays) -> Arrays:
    votes, first, last = totals["votes"], totals["min_time"], totals["max_time"]
    clock, maturity = last, np.ones(len(votes))
    if (timed := ~np.isnan(last) & ~frame.roster.banned).any():
        # Not the very newest time: one source with a wrong clock must not age everyone's record.
        now = np.quantile(last[timed], 0.9, method="nearest") if timed.sum() > 10 else last[timed].max()
        clock = np.fmax(last, now)
        # Nor the very oldest: a site has begun when it has a few sources.
        grown = min(MATURITY, (now - np.sort(first[timed])[:FOUNDERS].max()) / 10)
        maturity = np.nan_to_num(ratio(now - first, np.array(grown), 1).clip(0, 1), nan=1)
    return {
        "opinions": totals["opinions"],
        "votes": votes,
        "hits": totals["hits"],
        "misses": totals["misses"],
        "cohort": np.ceil(np.log2(votes.clip(1))).clip(max=COHORTS - 1).astype(np.intp),
        "teaching": ratio(totals["lessons"], votes) * ~frame.roster.banned * ~frame.roster.vouched,
        # The share of its record that a source is judged by. A lone vote must not vouch for itself.
        "own": np.where(totals["hits"] + totals["misses"] > 0, 1, 1 - 1 / votes.clip(1)),
        "clock": clock,
        "last_judged": totals["max_judged"],
        "span": totals["max_judged"] - first,
        "maturity": maturity,
        "family": _families(frame, totals),
    }


def _families(frame: Frame, totals: Arrays) -> Ints:
    """For each source, the lowest one that it is a copy of."""
    roster, votes, misses = frame.roster, totals["votes"], totals["misses"]
    # Being right on every verdict explains any agreement.
    flawless = (totals["hits"] > 0) & (misses == 0)
    able = np.flatnonzero((votes >= COPY_OPINIONS) & ~flawless & ~roster.vouched & ~roster.banned)
    _, lowest, kind, size = np.unique(
        totals["signature"][able], return_index=True, return_inverse=True, return_counts=True
    )
    first = able[lowest]
    copied = ((size - 1) * votes[first] >= COINCIDENCES) | ((size > 1) & (misses[first] > 1))
    # If everyone has a double, the number of heads is all that there is to go on.
    uniform = len(size) > 1 and size[size > 1].sum() == np.count_nonzero(votes * ~roster.banned)
    family = np.arange(len(roster))
    if copied.any() and not uniform:
        family[able] = first[kind]
    return family


def shares(family: Ints) -> Floats:
    """Copies share one vote, and just enough more to break a tie."""
    count = np.bincount(family)[family]
    return np.where(count > 1, 1.02 / count, 1)


def fading(age: Floats, half_life: float, floor: float = FADED) -> Floats:
    """An unknown age fades nothing."""
    left: Floats = np.exp2(np.fmax(age, 0) / -half_life).clip(floor)
    return left


def by_cohort(scratch: Arrays, top: Floats, bottom: Floats, prior: float, strength: float) -> Floats:
    """The rate top / bottom among sources of like activity, for every cohort."""
    top, bottom = (sums(scratch["cohort"], part * scratch["teaching"], COHORTS) for part in (top, bottom))
    return (top + strength * prior) / (bottom + strength)
