"""Prints gains over the site's own order."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from consuasor_advice.core.gains import Gain
    from consuasor_advice.queries.trials import StageGain


def gain_table(gains: "Mapping[str, Gain | StageGain]") -> str:
    lines = [f"{'':12}{'reranked':>9}{'site':>8}{'gain':>8}  95% interval"]
    lines += [
        f"{name:12}{each.reranked:9.3f}{each.site:8.3f}{each.gain:+8.3f}  {each.low:+.3f} to {each.high:+.3f}"
        for name, each in gains.items()
    ]
    return "\n".join(lines)
