"""Gives each answer one spelling."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from tribe_trust.common import limits
from tribe_trust.common.spellings import folded, yes_or_no


def sameness(answer: str) -> str:
    # A DataFrame writes the answer 1 as 1.0 once its column has an empty cell.
    whole = re.sub(r"^(-?\d+)\.0$", r"\1", folded(answer))
    return re.sub(r"(?<=[^\W\d]{2})\.$", "", whole)


class Answers:
    """A spelling that the topic already has wins, then the commonest in the file."""

    def __init__(self, known: Sequence[str]) -> None:
        self.exact = set(known)
        self.spellings = {sameness(answer): answer for answer in reversed(known)}

    def __call__(self, counts: Mapping[str, int]) -> dict[str, str]:
        # Ties go to the lower-case spelling, so that the order of the rows plays no part.
        ranked = sorted(counts, key=lambda cell: (-counts[cell], len(cell), cell.swapcase()))
        keys = list(map(sameness, ranked))
        truths = {key: yes_or_no(key) for key in (*keys, *self.spellings) if key}
        # Beside other answers, `1` or `n` is an answer of its own, as N is among T, F and N.
        binary = None not in truths.values() and not set("fn") <= set(truths) <= set("tfn")
        truths = {key: truths[key] for key in truths if binary or key in ("yes", "no", "true", "false")}
        spelled: dict[str, str] = {}
        for cell, key in zip(ranked, keys, strict=True):
            if cell in self.exact:
                spelled[cell] = cell
            else:
                alike = [key, *(other for other in truths if truths[other] is truths.get(key))]
                tidy = unicodedata.normalize("NFC", " ".join(cell.split()))
                tidy = key if binary and key in ("yes", "no") else tidy
                spelled[cell] = next((self.spellings[k] for k in alike if k in self.spellings), tidy)
                if len(self.spellings) <= limits.ANSWERS:
                    self.spellings[key] = spelled[cell]
        return spelled
