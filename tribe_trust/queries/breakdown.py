"""One proposition's raw tally, beside what its opinions came to weigh."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

from tribe_trust.models import Proposition, Source
from tribe_trust.queries.explaining import explain_stored
from tribe_trust.queries.weighing import SLIGHT

# From an array of what was said, to the same rounded for a chart, and the chart's bars.
Bands = Callable[[Any], tuple[Any, list[Any]]]


class Tally(NamedTuple):
    """`answer` is an answer, a rating, or None for opinions that lean to neither side."""

    answer: Any
    votes: int
    weight: float


@dataclass(frozen=True)
class Breakdown:
    """`reasons` counts the opinions that each reason reduced. `columns` is in order of weight."""

    distribution: dict[str, float]
    tally: list[Tally]
    reasons: dict[str, int]
    columns: dict[str, Any]

    def __len__(self) -> int:
        return len(self.columns["weight"])

    def mean(self) -> float:
        """Of ratings, unweighted."""
        return float(self.columns["answer"].mean())

    def __getitem__(self, rows: slice) -> list[dict[str, Any]]:
        """These opinions, each with its `source`, in one query."""
        cells = {name: column[rows].tolist() for name, column in self.columns.items()}
        sources = Source.objects.in_bulk(cells["source"], field_name="key")
        opinions = [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]
        return [each | {"source": sources[each["source"]]} for each in opinions if each["source"] in sources]


def breakdown(
    proposition: Proposition, bands: Bands, leaving_out: Collection[str] = (), most: int | None = None
) -> Breakdown | None:
    """`leaving_out` are the reasons whose opinions it ignores. None if there are more than `most`."""
    import numpy as np

    from tribe_trust.queries.loading import TooMany

    try:
        explanation = explain_stored(proposition.topic, proposition.pk, most)
    except TooMany:
        return None
    kept = ~np.isin(explanation.opinions["reason"], list(leaving_out))
    opinions = {name: column[kept] for name, column in explanation.opinions.items()}
    if "votes" in opinions:
        opinions["reason"][(opinions["reason"] == "") & (opinions["votes"] < SLIGHT)] = "slight"
    said, answers = bands(opinions["answer"])
    weight = opinions["weight"]
    tally = [Tally(each, int((said == each).sum()), float(weight[said == each].sum())) for each in answers]
    reasons = Counter(opinions["reason"].tolist())
    order = np.argsort(-weight, kind="stable")
    return Breakdown(
        distribution=explanation.distribution,
        tally=tally,
        reasons={reason: count for reason, count in reasons.most_common() if reason},
        columns={name: column[order] for name, column in opinions.items()},
    )
