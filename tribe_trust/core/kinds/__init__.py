"""The kinds of topic. To add one, subclass `Kind` in a new module, list it here, and add its `Display`."""

from collections.abc import Sequence

from tribe_trust.core.kinds.base import Kind
from tribe_trust.core.kinds.choice import Choice
from tribe_trust.core.kinds.flag import Flag
from tribe_trust.core.kinds.rating import Rating
from tribe_trust.core.kinds.vote import Vote
from tribe_trust.exceptions import InvalidInput

__all__ = ["KINDS", "Kind", "kind_of"]

KINDS: dict[str, type[Kind]] = {kind.name: kind for kind in (Choice, Rating, Vote, Flag)}


def kind_of(
    name: str | None, answers: Sequence[object] | None = None, scale: Sequence[float] | None = None
) -> Kind:
    """Without a name, a scale means a rating and anything else a choice. Without answers, they are open."""
    name = name or (Choice if scale is None else Rating).name
    if name not in KINDS:
        raise InvalidInput(f"kind must be one of {', '.join(KINDS)}, not {name!r:.60}", "kind")
    return KINDS[name].configured(answers, scale)
