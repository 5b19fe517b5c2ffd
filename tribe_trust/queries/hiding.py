"""What hiding automatically would have done with the cases that moderators decided."""

from typing import NamedTuple

from tribe_trust.models import Status, Topic, Verdict

CASES = 1000
USUAL_SHARES = (0.01, 0.05, 0.1, 0.2)


class Trial(NamedTuple):
    """`caught` is the share of the upheld cases that it hid."""

    accepted: float
    hidden: int
    wrongly: int
    caught: float | None

    @property
    def wrong_share(self) -> float:
        return self.wrongly / max(self.hidden, 1)


class PastHiding(NamedTuple):
    cases: int
    upheld: int
    trials: list[Trial]


def past_hiding(topic: Topic) -> PastHiding:
    """For a kind that `hides`, on the newest cases. It tries the topic's own share, and the usual ones."""
    import numpy as np

    # A reopened case's forecast is about its new reports, which no verdict has judged.
    decided = Verdict.objects.filter(
        proposition__topic=topic, proposition__result__opinions__gt=0, proposition__result__reopened=False
    )
    columns = ("proposition__result__forecast", "proposition__result__reporters", "answer")
    rows = list(decided.order_by("-pk").values_list(*columns)[:CASES])
    forecast, reporters, upheld = (
        np.array([(*row[:2], row[2] == "yes") for row in rows], float).reshape(-1, 3).T
    )
    undecided = {"status": np.full(len(rows), Status.CONTESTED.value), "answer": np.full(len(rows), "")}
    total, trials = int(upheld.sum()), []
    for accepted in sorted({*USUAL_SHARES, topic.wrongly_hidden or USUAL_SHARES[0]}):
        hidden = topic.rules.hidden({"forecast": forecast, "reporters": reporters, **undecided}, accepted)
        size, right = int(hidden.sum()), int(upheld[hidden].sum())
        trials.append(Trial(accepted, size, size - right, right / total if total else None))
    return PastHiding(len(rows), total, trials)
