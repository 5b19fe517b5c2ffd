"""One proposition's result and what lies behind it, for its own page and for the review queue."""

from collections.abc import Sequence
from typing import Any

from django.http import HttpRequest
from django.utils.translation import gettext as _

from tribe_trust import queries
from tribe_trust.admin import figures, links, wording
from tribe_trust.admin.cases import case_context, past_cases
from tribe_trust.admin.displays import display
from tribe_trust.binding import host_objects
from tribe_trust.common import charts
from tribe_trust.common.admin.base import ServiceAdmin, may, page_of
from tribe_trust.common.admin.sources import source_links
from tribe_trust.common.charts import Bar, count, percent
from tribe_trust.common.permissions import VIEW_OPINIONS
from tribe_trust.models import Group, Proposition, Result, Source, Status, Topic
from tribe_trust.queries.breakdown import Breakdown, breakdown

# Weighing more opinions than this takes long enough that it waits for a click.
WEIGHED_AT_ONCE = 1000
SHOWN_ANSWERS = 10
# The reasons that other pages put names to.
NAMING = ("banned", "ring", "duplicate", "burst", "trading", "campaign", "farm", "own", "risk", "linked")


def result_context(
    page: ServiceAdmin,
    request: HttpRequest,
    proposition: Proposition,
    result: Result | None = None,
    others: Sequence[Proposition] = (),
) -> dict[str, Any]:
    """Give its `result` if that has been read with its staleness.

    `others` are on the same topic. Their `titles` are looked up with its own, in one query.
    """
    topic = proposition.topic
    result = result or queries.with_staleness(Result.objects.filter(pk=proposition.pk)).first()
    past = past_cases(proposition)
    named = [proposition, *past, *others]
    hosts = host_objects(topic, [each.key for each in named], page.admin_site.name)
    titles = {each.pk: links.title(each.key, hosts.get(each.key)) for each in named}
    verdict = getattr(proposition, "verdict", None)
    found = {
        "proposition": proposition,
        "name": titles[proposition.pk],
        "titles": titles,
        "host": hosts.get(proposition.key),
        "topic": topic,
        "result": result,
        "headline": wording.headline(topic, result),
        "choices": display(topic).buttons(),
        "display": display(topic),
        "verdict": verdict and wording.verdict(topic, verdict),
    }
    found |= case_context(page, request, proposition)
    found["past_cases"] = [
        (
            links.proposition_link(page, request, each.pk, titles[each.pk]),
            wording.verdict(topic, each.verdict),
        )
        for each in past
    ]
    if result is None:
        return found
    found |= {
        "status": wording.status(result),
        "meaning": display(topic).meanings[result.status],
    }
    # Whoever can look up the banned, or a group's members, would read their votes from the tally.
    names = page.url(request, Source, "changelist") or page.url(request, Group, "changelist")
    discreet = bool(names) and not may(request, VIEW_OPINIONS)
    most = None if "weigh" in request.GET else WEIGHED_AT_ONCE
    weighed = breakdown(proposition, display(topic).bands, NAMING if discreet else (), most)
    if weighed is None:
        return found | {"crowded": True}
    return found | {"discreet": discreet} | (_weighed(topic, result, weighed) if len(weighed) else {})


def opinion_rows(
    page: ServiceAdmin, request: HttpRequest, topic: Topic, weighed: Breakdown
) -> dict[str, Any]:
    shown, total = page_of(request, weighed), sum(row.weight for row in weighed.tally) or 1
    names = source_links(page, request, (row["source"] for row in shown))
    scores = topic.source_scores.filter(source__in=list(names)).defer("state")
    earned = {each.source_id for each in scores if wording.is_earned(each)}
    rows = [
        row
        | {
            "link": names[row["source"].pk],
            "earned": row["source"].pk in earned,
            "said": figures.answer(row["answer"]),
            "share": row["weight"] / total,
            "counted": wording.votes(row.get("votes", row["weight"])),
            "why": wording.reason(row["reason"]),
        }
        for row in shown
    ]
    return {"page": shown, "opinions": rows}


def _weighed(topic: Topic, result: Result, weighed: Breakdown) -> dict[str, Any]:
    tally = weighed.tally
    if len(tally) > SHOWN_ANSWERS and topic.answers:
        tally = sorted((row for row in tally if row.votes), key=lambda row: -row.votes)
    votes, weight = len(weighed) or 1, sum(row.weight for row in tally) or 1
    raw = [Bar(figures.answer(row.answer), row.votes / votes, count(row.votes), "quiet") for row in tally]
    counted = [
        Bar(figures.answer(row.answer), row.weight / weight, percent(row.weight / weight)) for row in tally
    ]
    heaviest = max(tally, key=lambda row: row.weight).answer if tally else None
    likeliest = sorted(weighed.distribution.items(), key=lambda each: -each[1])[:SHOWN_ANSWERS]
    return {
        "weighed": weighed,
        "raw": charts.bars(_("Votes as cast"), raw),
        "counted": charts.bars(_("Votes weighted by trust"), counted),
        "surprising": result.status != Status.SETTLED and result.answer not in ("", heaviest),
        "distribution": likeliest,
        "reasons": [(size, wording.reason(code)) for code, size in weighed.reasons.items()],
    }
