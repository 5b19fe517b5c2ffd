"""Trials as words and tables."""

from typing import Any

from django.utils.formats import number_format
from django.utils.translation import gettext as _

from consuasor_advice.admin import wording
from consuasor_advice.models import Domain
from consuasor_advice.queries.trials import StageGain, TrialReport
from tribe_trust.common.admin.base import badge
from tribe_trust.common.charts import count


def shown(trial: TrialReport) -> dict[str, Any]:
    """What the template `parts/trial.html` needs. A stage that nobody has reached says nothing."""
    names = wording.stage_names() | {"value": _("Value per person")}
    gains = [each for each in (*trial.stages, trial.value) if each and (each.reranked or each.site)]
    return {
        "report": trial,
        "lost_at": names.get(trial.lost_at or ""),
        "rows": [[names[each.stage], *_figures(each), _call(each, trial.mode)] for each in gains],
    }


def _figures(each: StageGain) -> list[str]:
    """Rates of a few percent need a decimal."""
    if each.stage == "value":
        sides = [number_format(round(side, 2), 2, force_grouping=True) for side in (each.reranked, each.site)]
        return [*sides, f"{each.gain:+.2f} ({each.low:+.2f} … {each.high:+.2f})"]
    gain = _("%(gain)+.1f points (%(low)+.1f … %(high)+.1f)")
    points = {name: 100 * getattr(each, name) for name in ("gain", "low", "high")}
    return [f"{each.reranked:.1%}", f"{each.site:.1%}", gain % points]


def _call(each: StageGain, mode: str) -> str:
    if mode == Domain.Mode.SHADOW:
        return badge(_("Estimate"), "quiet")
    if each.call:
        return badge(_("Better"), "good") if each.call == "better" else badge(_("Worse"), "bad")
    if each.more_people:
        return badge(_("A call takes about %s more people") % count(each.more_people), "quiet")
    return badge(_("Too close to call"), "quiet")
