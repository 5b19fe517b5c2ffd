"""The review queue: one proposition at a time, settled with a click or a key."""

from functools import partial
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from tribe_trust.admin import links, wording
from tribe_trust.admin.displays import display
from tribe_trust.admin.queues import Place, posted_row, undo_decision
from tribe_trust.admin.result_page import result_context
from tribe_trust.admin.settling import give_verdict
from tribe_trust.admin.subjects import state_of
from tribe_trust.common.admin.base import ServiceAdmin, require
from tribe_trust.models import AuditEntry, Proposition, Topic
from tribe_trust.queries.reviewing import next_to_review


def review_page(page: ServiceAdmin, request: HttpRequest, topic_id: int) -> HttpResponse:
    require(page.has_view_permission(request))
    topic = get_object_or_404(Topic, pk=topic_id)
    if request.method == "POST":
        require(page.has_act_permission(request))
        return _undo(page, request, topic) if "undo" in request.POST else _settle(request, topic)
    place = Place.of(request)
    last: Any = place.last if _is_one_verdict(place.last, topic) else None
    context: dict[str, Any] = {
        "topic": topic,
        "reviewed": display(topic).reviewed,
        "skipped": len(place.skipped),
        "may_act": page.has_act_permission(request),
    }
    pick = None
    if display(topic).reviewed:
        choose = partial(next_to_review, topic, place.rng())
        pick, context["all_taken"] = place.take("propositions", choose, may_act=context["may_act"])
    if pick:
        pick.result.proposition.topic = topic
        others = [each.proposition for each in (*pick.upcoming, last) if each]
        context |= result_context(page, request, pick.result.proposition, pick.result, others)
        upcoming = {
            each.pk: links.proposition_link(page, request, each.pk, context["titles"][each.pk])
            for each in pick.upcoming
        }
        context |= {
            "seen": state_of({pick.result.pk: pick.version}),
            "at_random": pick.at_random,
            "skip": place.skipping(pick.result.pk),
            "details_url": page.url(request, Proposition, "change", pick.result.pk),
            "upcoming": [
                (upcoming[each.pk], wording.headline(topic, each), wording.status(each))
                for each in pick.upcoming
            ],
        }
    if last:
        context |= {
            "last": last,
            "last_name": context["titles"][last.proposition_id] if pick else links.subject_name(last),
            "last_answer": wording.verdict(topic, last.after),
        }
    crumbs = links.topic_crumbs(page, request, topic)
    return page.page(request, "tribe_trust/review", _("Review queue"), crumbs, **context)


def _is_one_verdict(entry: Any, topic: Topic) -> bool:
    """One key press must not undo a whole import."""
    if not (entry and entry.proposition and entry.proposition.topic_id == topic.pk):
        return False
    return bool(entry.after and entry.alone and not (entry.undone or entry.reverses))


def _settle(request: HttpRequest, topic: Topic) -> HttpResponse:
    proposition = posted_row(request, topic.propositions.all(), "proposition")
    at_random = "at_random" in request.POST
    give_verdict(
        request, proposition, _("Random pick in the review queue") if at_random else _("Review queue")
    )
    return HttpResponseRedirect(request.get_full_path())


def _undo(page: ServiceAdmin, request: HttpRequest, topic: Topic) -> HttpResponse:
    entry = posted_row(request, AuditEntry.objects.filter(proposition__topic=topic), "undo")
    undo_decision(request, entry, _("Undone in the review queue"))
    text = _("Your verdict on “%(name)s” was undone.")
    page.message_user(request, text % {"name": links.subject_name(entry)})
    return HttpResponseRedirect(request.get_full_path())
