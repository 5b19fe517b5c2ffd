"""The methods, by name. A method holds options; a kind of topic turns it into a model."""

from collections.abc import Mapping
from dataclasses import fields

from tribe_trust.core.adaptive import Adaptive
from tribe_trust.core.paper.tribe import Tribe
from tribe_trust.exceptions import InvalidInput

Method = Adaptive | Tribe
METHODS: dict[str, type[Method]] = {"adaptive": Adaptive, "tribe": Tribe}


def named_method(name: str, options: Mapping[str, object] | None = None) -> Method:
    if name not in METHODS:
        raise InvalidInput(f"method must be one of {', '.join(METHODS)}, not {name!r:.60}", "method")
    known = [each.name for each in fields(METHODS[name])]
    for option in options or {}:
        if option not in known:
            raise InvalidInput(
                f"the {name} method has no option {option!r:.60}; its options are {', '.join(known)}",
                "options",
            )
    return METHODS[name](**options or {})  # type: ignore[arg-type]
