"""The maths, without Django."""

from contextlib import suppress
from functools import partial

from benchmarks.interfaces.cases import KINDS, Cases, Work
from benchmarks.interfaces.site import Site
from consuasor_advice.core import leaderboard, score
from tribe_trust.core import fuse
from tribe_trust.exceptions import InvalidInput
from tribe_trust.identifiers import from_text


def cases(site: Site) -> Cases:
    inputs = site.inputs

    def fusing(kind: str, *, risk: bool = False, **options: object) -> Work:
        return partial(fuse, kind=kind, **inputs.facts[kind], **(inputs.evidence if risk else {}), **options)

    def scoring(**options: object) -> Work:
        return partial(score, inputs.experiences, inputs.offers, **inputs.ontologies, **options)

    def published() -> None:
        """Past its limit on plans, this times its refusal."""
        with suppress(InvalidInput):
            scoring(method="consuasor")()

    review = " ".join(f"word{number}" for number in inputs.rng.integers(1000, size=site.size // 100))
    return {
        **{f"fuse, {kind}": partial(fusing, kind) for kind in KINDS},
        **{f"fuse with marks and evidence, {kind}": partial(fusing, kind, risk=True) for kind in KINDS},
        "fuse, tribe": partial(fusing, "choice", method="tribe"),
        "from_text, a hundredth as many words": lambda: partial(from_text, review),
        "score": scoring,
        "score by value": partial(scoring, rank_by="value"),
        "score, explained": partial(scoring, explain=True),
        "score, consuasor": lambda: published,
        "leaderboard": lambda: partial(leaderboard, inputs.experiences, **inputs.ontologies),
    }
