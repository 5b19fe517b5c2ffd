"""Where a group voted; and on its main target, when, and what it said beside everyone else."""

from collections import Counter
from datetime import UTC, datetime
from typing import Any

from django.http import HttpRequest
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from tribe_trust.admin import figures, links
from tribe_trust.common import charts
from tribe_trust.common.admin.base import ServiceAdmin
from tribe_trust.common.admin.sources import source_links
from tribe_trust.common.charts import Bar, Stack, count
from tribe_trust.models import Group
from tribe_trust.queries import targets
from tribe_trust.queries.conduct import Side

SHOWN_ANSWERS = 6


def target_charts(page: ServiceAdmin, request: HttpRequest, group: Group) -> dict[str, Any]:
    propositions, authors = targets.footprint(group)
    names = source_links(page, request, (author for author, _votes in authors))
    shown = {"authors": [(names[author.pk], votes) for author, votes in authors]}
    if not propositions:
        return shown
    titles, found = (
        links.proposition_links(page, request, propositions),
        targets.timeline(group, propositions[0].pk),
    )
    tallest = max([1, *(step.group.total() + step.others.total() for step in found.steps)])
    stacks = [
        Stack(_time(step.start), step.group.total() / tallest, step.others.total() / tallest, _said(step))
        for step in found.steps
    ]
    ends = _time(found.whole.start), _time(found.end)
    return shown | {
        "targets": [titles[each.pk] for each in propositions],
        "timeline": stacks and charts.stacks(_("Votes over time"), stacks, ends, count(tallest)),
        "group_said": _bars(_("What the group said"), found.whole.group, "bad"),
        "others_said": found.whole.others and _bars(_("What the others said"), found.whole.others, "quiet"),
        "all_charted": found.complete,
    }


def _time(seconds: float) -> str:
    moment = datetime.fromtimestamp(seconds, UTC).astimezone(timezone.get_current_timezone())
    return date_format(moment, "SHORT_DATETIME_FORMAT")


def _said(step: targets.Step) -> str:
    def listed(said: Counter[Side]) -> str:
        return ", ".join(
            f"{size} × “{figures.answer(each)}”" for each, size in said.most_common(SHOWN_ANSWERS)
        )

    parts = (_("The group: %(said)s."), step.group), (_("Others: %(said)s."), step.others)
    return " ".join(text % {"said": listed(said)} for text, said in parts if said)


def _bars(title: str, said: Counter[Side], tone: str) -> str:
    rows = said.most_common(SHOWN_ANSWERS)
    return charts.bars(
        title, [Bar(figures.answer(each), size / said.total(), count(size), tone) for each, size in rows]
    )
