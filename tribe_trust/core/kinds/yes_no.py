"""What votes and flags share: yes and no go in, and a score from 0 to 1 comes out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from tribe_trust.common.columns import text_of
from tribe_trust.core.adaptive import Adaptive
from tribe_trust.core.facts import YES_NO
from tribe_trust.core.kinds.base import Said
from tribe_trust.core.kinds.choice import Choice
from tribe_trust.core.methods import Method
from tribe_trust.exceptions import InvalidInput


@dataclass(frozen=True, kw_only=True)
class YesNo(Choice):
    main, may_be_open, methods = "score", False, ("adaptive",)

    @classmethod
    def configured(cls, answers: Sequence[object] | None, scale: Sequence[float] | None) -> Self:
        if scale is not None:
            raise InvalidInput(f"a {cls.name} topic has no scale", "scale")
        if not set(map(text_of, answers or ())) <= set(YES_NO):
            raise InvalidInput(f"the answers of a {cls.name} topic are yes and no", "answers")
        return cls(answers=YES_NO)

    def _adaptive(self, method: Method) -> Adaptive:
        if not isinstance(method, Adaptive):
            raise InvalidInput(
                f"TRIBE is for choices and ratings, so a {self.name} topic needs the adaptive method",
                "method",
            )
        return method

    def distance(self, one: Said, two: Said) -> float:
        """Between answers, scores, or one of each."""
        first, second = ({"yes": 1, "no": 0}.get(str(each), each) for each in (one, two))
        return 1.0 if first is None or second is None else abs(float(first) - float(second))

    def dissents(self, said: Said, concluded: Said) -> bool:
        return self.distance(said, concluded) > 0.5
