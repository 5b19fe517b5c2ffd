"""What a moderator is told: whom to trust, why an opinion was reduced, and who acts together."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from tribe_trust.common.columns import Floats, Ints
from tribe_trust.core.adaptive import records
from tribe_trust.core.adaptive.ballots import Ballots, ratio, sums
from tribe_trust.core.adaptive.weighing import Weights
from tribe_trust.core.method import Arrays, Description, Frame, Group, State

NOTICEABLE = 0.95
FEWEST_MEMBERS = 3


def trust(frame: Frame, sources: Arrays) -> Floats:
    """The chance that the source's next opinion is right. A ring's good record is mostly cover."""
    shown: Floats = sources["accuracy"] * (1 - 0.8 * sources["ring"] * ~frame.roster.vouched)
    return shown * ~frame.roster.banned


def opinions(frame: Frame, state: State, ballots: Ballots, weights: Weights) -> Arrays:
    """The reason is the one that took most weight away."""
    sources, source = state.sources, ballots.source
    cuts = {"duplicate": sources["share"][source], **weights.cuts}
    if "ring" in cuts:
        named = sources["member"][source] > 0
        cuts |= {"ring": np.where(named, cuts["ring"], 1), "suspect": np.where(named, 1, cuts["ring"])}
    poor = weights.earned == 0
    blameless = sources["blameless"][source]
    short = (sources["evidence"] < 2 * records.OWN_PRIOR)[source]
    causes = {
        "banned": 1.0 - frame.roster.banned[source],
        **cuts,
        "newcomer": 1.0 - (poor & blameless & short),
        "unreliable": 1.0 - poor,
        "uncertain": ballots.strength,
    }
    reason, deepest = np.zeros(len(ballots), np.int8), np.full(len(ballots), NOTICEABLE)
    for number, cut in enumerate(causes.values(), 1):
        deeper = np.flatnonzero(cut < deepest)
        reason[deeper], deepest[deeper] = number, cut[deeper]
    source_trust = trust(frame, sources)[source]
    return {
        "source_trust": source_trust,
        "trust": source_trust * ratio(weights.weight, weights.earned).clip(max=1),
        "weight": weights.weight,
        "reason": np.array(["", *causes], object)[reason],
    }


def describe(frame: Frame, state: State) -> Description:
    sources, scratch = state.sources, state.scratch
    ringed = (sources["member"] > 0) | (sources["share"] < 1)
    bursts = [burst for burst in _bursts(len(ringed), scratch["bursts"]) if not ringed[burst.sources].all()]
    return Description(
        sources={
            "trust": trust(frame, sources),
            "uncertainty": records.OWN_PRIOR / (records.OWN_PRIOR + sources["evidence"]),
            **{name: scratch[name].astype(np.intp) for name in ("opinions", "hits", "misses")},
            "accuracy": sources["accuracy"],
            "tier": sources["tier"].astype(np.intp),
        },
        groups=[*_rings(state), *_copies(state), *bursts],
    )


def _members(labels: Ints, among: Ints) -> list[Ints]:
    """The sources `among`, grouped by label. Small groups are left out."""
    order = among[np.argsort(labels[among], kind="stable")]
    groups = np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
    return [group for group in groups if len(group) >= FEWEST_MEMBERS]


def _rings(state: State) -> list[Group]:
    number, groups = state.sources["member"], []
    for members in _members(number, np.flatnonzero(number)):
        prefix = f"ring{number[members[0]]}_"
        evidence = {
            name.removeprefix(prefix): float(value)
            for name, value in state.scratch.items()
            if name.startswith(prefix)
        }
        groups.append(Group(kind="ring", sources=members, evidence=evidence))
    return groups


def _copies(state: State) -> list[Group]:
    scratch = state.scratch
    copies = np.flatnonzero((state.sources["share"] < 1) & (state.sources["member"] == 0))
    return [
        Group(
            kind="ring",
            sources=members,
            evidence={
                "identical_opinions": float(scratch["votes"][members[0]]),
                "agreement": 1.0,
                "verdicts_lost": float(scratch["misses"][members[0]]),
                "verdicts_won": float(scratch["hits"][members[0]]),
            },
        )
        for members in _members(scratch["family"], copies)
    ]


def _bursts(size: int, rows: Ints) -> list[Group]:
    """Bursts that share an account are one group."""
    source, lowest, opposed = rows.T
    count, label = connected_components(coo_array((np.ones(len(rows)), (source, lowest)), (size, size)))
    first = source == lowest
    propositions = sums(label[source[first]], None, count)
    established = sums(label[source[first]], opposed[first], count)
    opinions = sums(label[source], None, count)
    return [
        Group(
            kind="burst",
            sources=members,
            evidence={
                "propositions": float(propositions[label[members[0]]]),
                "opinions": float(opinions[label[members[0]]]),
                "established_opinions": float(established[label[members[0]]]),
            },
        )
        for members in _members(label, np.unique(source))
    ]
