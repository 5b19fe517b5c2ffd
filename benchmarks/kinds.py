"""Each kind's time beside a choice's, with times and skewed activity: python -m benchmarks.kinds

Times are the least CPU time of three runs.
"""

from functools import partial

import numpy as np

from benchmarks.harness import skewed_votes
from benchmarks.tables import print_head, print_row
from benchmarks.timing import cpu_seconds
from tribe_trust.core import Adaptive, fuse
from tribe_trust.core.kinds import kind_of
from tribe_trust.core.tables.encoding import encode

YEAR = 365 * 86_400
LIVE_CALLS = 200


def topics(count: int, seed: int | None = 0) -> dict[str, dict]:
    """The arguments of `fuse`."""
    rng, (opinions, verdicts) = np.random.default_rng(seed), skewed_votes(count, seed=seed)
    yes, posts = np.array(opinions["answer"]) == "yes", sorted(set(opinions["proposition"]))
    opinions["time"] = (1.6e9 + YEAR * rng.random(len(yes))).tolist()
    authors = {
        "proposition": posts,
        "source": [opinions["source"][x] for x in rng.choice(len(yes), len(posts))],
    }
    stars = (rng.integers(1, 4, len(yes)) + 2 * yes).tolist()
    return {
        "choice": {"opinions": opinions, "verdicts": verdicts},
        "vote": {"opinions": opinions, "authors": authors},
        "flag": {"opinions": opinions | {"answer": ["yes"] * len(yes)}, "verdicts": verdicts},
        "rating": {"opinions": opinions | {"answer": stars}, "authors": authors, "scale": (1, 5)},
    }


def live(kind: str, topic: dict, voters: int = 50) -> float:
    """Concluding on one proposition, as a vote's request does."""
    opinions = {name: column[:voters] for name, column in topic["opinions"].items()}
    opinions |= {"source": list(range(voters)), "proposition": ["post"] * voters}
    authors = {"proposition": ["post"], "source": ["author"]} if "authors" in topic else None
    known = encode(opinions, None, kind_of(kind, scale=topic.get("scale")), authors=authors)
    model, facts = known.kind.model(Adaptive()), known.facts()
    conclude = partial(model.conclude, facts, model.fit(facts).state, explain=False)
    return cpu_seconds(lambda: [conclude() for _ in range(LIVE_CALLS)]) / LIVE_CALLS


if __name__ == "__main__":
    print_head("Kind", "A million opinions, s", "Over a choice", "One proposition, ms")
    times = {}
    for kind, topic in topics(1_000_000).items():
        times[kind] = cpu_seconds(partial(fuse, kind=kind, **topic))
        print_row(
            kind,
            *(f"{x:.2f}" for x in (times[kind], times[kind] / times["choice"], 1000 * live(kind, topic))),
        )
