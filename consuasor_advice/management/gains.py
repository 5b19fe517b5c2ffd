"""Prints gains over the site's own order."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from consuasor_advice.queries.trials import StageGain

if TYPE_CHECKING:
    from consuasor_advice.core.gains import Gain


def gain_table(gains: "Mapping[str, Gain | StageGain]") -> str:
    lines = [f"{'':12}{'reranked':>9}{'site':>8}{'gain':>8}  95% interval"]
    lines += [
        f"{name:11} {each.reranked:9.3f} {each.site:7.3f} {each.gain:+7.3f}  "
        f"{each.low:+.3f} to {each.high:+.3f}{_call(each) if isinstance(each, StageGain) else ''}"
        for name, each in gains.items()
    ]
    return "\n".join(lines)


def _call(gain: StageGain) -> str:
    if gain.more_people:
        return f"  a call takes about {gain.more_people:,} more people"
    return f"  {gain.call}" if gain.call else ""
