"""Hostile campaigns that can be added to any history of opinions, to see how a method holds up.

Attackers know the right answers and what the crowd says, but not which propositions get a verdict.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from tribe_trust.common.columns import Floats, Ints, Table
from tribe_trust.core.facts import Claims
from tribe_trust.core.kinds import kind_of
from tribe_trust.core.tables.encoding import encode
from tribe_trust.exceptions import InvalidInput


@dataclass(frozen=True, kw_only=True)
class Campaign:
    """How attackers behave.

    They cast `size` votes per honest one, and lie together on the `targets` share of propositions.
    Elsewhere they cast `cover` times as many, with the crowd or, if `expert`, for the right answer.
    `slips` is the share of their votes cast at random. `votes` is the number of votes per account:
    "lasting" accounts stay throughout, "mimic" ones are as active as the honest. `crews` separate
    sets of accounts share out the propositions. With `late`, the targets are the newest propositions.
    `decoys` are further votes per honest one, from lasting accounts that always lie.
    """

    about: str
    size: float = 1.5
    targets: float = 0.25
    cover: float = 1.0
    expert: bool = False
    slips: float = 0.05
    votes: int | Literal["lasting", "mimic"] = "lasting"
    crews: int = 1
    late: bool = False
    decoys: float = 0.0


ATTACKS = {
    "ring": Campaign(about="Lasting accounts cast 60% of all votes, and always lie.", targets=1),
    "whitewash": Campaign(about="A ring that drops each account after two votes.", targets=1, votes=2),
    "brigade": Campaign(
        about="One-vote accounts, three to one, on a quarter of the propositions.", size=3, cover=0, votes=1
    ),
    "camouflage": Campaign(about="A ring that follows the crowd, and lies on a quarter."),
    "bombing": Campaign(
        about="One-vote accounts, ten to one, on a tenth.", size=10, targets=0.1, cover=0, votes=1, slips=0
    ),
    "slow-whitewash": Campaign(
        about="A ring that drops each account after twelve votes.", targets=1, votes=12
    ),
    "aged-brigade": Campaign(about="A brigade whose accounts vote six times.", size=3, cover=0, votes=6),
    "farmed": Campaign(about="Camouflage with accounts that are dropped after eight votes.", votes=8),
    "mimic": Campaign(about="A ring whose accounts are as active as the honest.", targets=1, votes="mimic"),
    "mimic-camouflage": Campaign(about="Camouflage with accounts as active as the honest.", votes="mimic"),
    "rare-strike": Campaign(about="Camouflage that lies on only 8%.", targets=0.08),
    "sloppy": Campaign(about="Camouflage that casts 30% of its votes at random.", size=2.5, slips=0.3),
    "expert": Campaign(about="A ring that is right wherever it does not lie.", targets=0.15, expert=True),
    "sleeper": Campaign(
        about="A ring that is right, until it lies on the newest 20%.", targets=0.2, expert=True, late=True
    ),
    "crews": Campaign(about="Five camouflaged rings, each on propositions of its own.", crews=5),
    "decoy": Campaign(about="Camouflage, beside a noisy ring that draws attention.", size=2.5, decoys=0.7),
    "one-strike": Campaign(about="Accounts with 20 votes, of which about two are lies.", cover=3, votes=20),
    "swarm": Campaign(about="Camouflage with five votes per honest one.", size=5),
}


@dataclass(frozen=True, kw_only=True)
class Ground:
    """What attackers know of each proposition. Answers are indices, or shares of the scale."""

    honest: Claims
    crowd: Floats
    right: Floats
    wrong: Floats
    at_random: Callable[[int], Floats]


def ground_of(
    honest: Claims, known: Claims, size: int, answers: int, scale: bool, rng: np.random.Generator
) -> Ground:
    def values(claims: Claims) -> Floats:
        if claims.mass is None:
            return claims.answer.astype(float)
        return claims.mass[:, 0] if scale else (claims.mass[:, 1] > claims.mass[:, 0]).astype(float)

    if scale:
        counts = np.bincount(honest.proposition, minlength=size).clip(1)
        crowd = np.bincount(honest.proposition, values(honest), size) / counts
    else:
        tally = rng.random((size, answers))
        np.add.at(tally, (honest.proposition, values(honest).astype(np.intp)), 1)
        crowd = tally.argmax(1).astype(float)
    right = crowd.copy()
    right[known.proposition] = values(known)
    return Ground(
        honest=honest,
        crowd=crowd,
        right=right,
        wrong=(right <= 0.5) * 1.0 if scale else (right + rng.integers(1, answers, size)) % answers,
        at_random=lambda count: rng.random(count) if scale else rng.integers(0, answers, count).astype(float),
    )


def hostile_votes(campaign: Campaign, ground: Ground, rng: np.random.Generator) -> tuple[Ints, Ints, Floats]:
    """The attackers' accounts (numbered from 0), propositions and answers."""
    honest, size = ground.honest, len(ground.right)
    turn = _turns(honest, size, rng) if campaign.late else rng.random(size)
    target = turn >= 1 - campaign.targets
    volume = campaign.size * np.where(target, 1, campaign.cover)
    counts = np.ceil(volume * np.bincount(honest.proposition, minlength=size)).astype(np.intp)
    proposition = np.repeat(np.arange(size), counts)
    answer = np.where(target, ground.wrong, ground.right if campaign.expert else ground.crowd)[proposition]
    answer = np.where(rng.random(len(answer)) < campaign.slips, ground.at_random(len(answer)), answer)
    account = _accounts(campaign, counts, honest, rng) * campaign.crews
    account += rng.integers(0, campaign.crews, size)[proposition]
    if campaign.decoys:
        loud = Campaign(about="", size=campaign.decoys, targets=1)
        others, where, what = hostile_votes(loud, ground, rng)
        account = np.append(account, others + account.max(initial=0) + 1)
        proposition, answer = np.append(proposition, where), np.append(answer, what)
    return account, proposition, answer


def _turns(honest: Claims, size: int, rng: np.random.Generator) -> Floats:
    """Each proposition's place in time, from 0 to 1."""
    opened = np.full(size, np.inf)
    if honest.time is not None:
        np.fmin.at(opened, honest.proposition, honest.time)
    return np.lexsort((rng.random(size), opened)).argsort() / max(size, 1)


def _accounts(campaign: Campaign, counts: Ints, honest: Claims, rng: np.random.Generator) -> Ints:
    total = int(counts.sum())
    if campaign.votes == "lasting":
        pool = max(counts.max(initial=0), int(3 * total / max(int(np.count_nonzero(counts)), 1)))
        drawn = [rng.choice(pool, count, replace=False) for count in counts[counts > 0]]
        return np.concatenate([np.empty(0, np.intp), *drawn])
    if campaign.votes == "mimic":
        activity = np.tile(rng.permutation(np.bincount(honest.source)), total // max(len(honest), 1) + 1)
        return rng.permutation(np.repeat(np.arange(len(activity)), activity)[:total])
    return rng.permutation(total) // campaign.votes


def attack(
    opinions: Table,
    campaign: str | Campaign,
    truth: Table | None = None,
    scale: Sequence[float] | None = None,
    seed: int = 0,
    *,
    answers: Sequence[str] | None = None,
    kind: str | None = None,
) -> dict[str, Any]:
    """The attackers' rows, to append to `opinions`: source, proposition, answer, and time if it has times.

    `truth` is a table of verdicts. Where it is silent, attackers take the crowd to be right.
    """
    if isinstance(campaign, str) and campaign not in ATTACKS:
        raise InvalidInput(f"attack must be one of {', '.join(ATTACKS)}, not {campaign!r:.60}", "attack")
    campaign = ATTACKS[campaign] if isinstance(campaign, str) else campaign
    facts = encode(opinions, truth, kind_of(kind, answers, scale))
    bounds = None if scale is None else (float(scale[0]), float(scale[1]))
    labels, propositions = facts.kind.answers, facts.propositions
    if not bounds and len(labels) < 2:
        raise InvalidInput("an attack needs a history with at least two different answers", "answer")
    rng = np.random.default_rng(seed)
    honest, known = (rows.latest().stated() for rows in (facts.history, facts.verdicts))
    ground = ground_of(honest, known, len(propositions), len(labels), bool(bounds), rng)
    account, proposition, answer = hostile_votes(campaign, ground, rng)
    if kind == "flag":
        # Nobody can report that a thing is fine.
        account, proposition, answer = (each[answer == 0] for each in (account, proposition, answer))
    prefix = "attacker-"
    while any(key.startswith(prefix) for key in facts.sources):
        prefix += "x"
    rows: dict[str, Any] = {
        "source": [f"{prefix}{number}" for number in account.tolist()],
        "proposition": [propositions[index] for index in proposition.tolist()],
        "answer": (
            (bounds[0] + answer * (bounds[1] - bounds[0])).clip(*bounds).tolist()
            if bounds
            else [labels[index] for index in answer.astype(np.intp).tolist()]
        ),
    }
    if honest.time is not None:
        # Each hostile vote arrives with one of the proposition's honest votes.
        first, after = (np.searchsorted(honest.proposition, proposition + step) for step in (0, 1))
        rows["time"] = honest.time[rng.integers(first, after)].tolist()
    return rows
