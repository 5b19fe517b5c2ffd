"""The queue of accounts to check: one at a time, marked fake or genuine with a click or a key."""

from functools import partial
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.translation import gettext as _

from tribe_trust import services
from tribe_trust.admin import links, wording
from tribe_trust.admin.queues import Place, posted_row, undo_decision
from tribe_trust.admin.records import SHOWN_GROUPS
from tribe_trust.admin.risks import risk_topic
from tribe_trust.admin.subjects import Accounts, posted_versions, state_of
from tribe_trust.common.admin.base import ServiceAdmin, anchor, may, person_names, require
from tribe_trust.common.admin.conflicts import ids_in
from tribe_trust.common.admin.sources import source_links
from tribe_trust.common.db.transactions import alias
from tribe_trust.common.permissions import VIEW_GROUPS, VIEW_OPINIONS
from tribe_trust.models import AuditEntry, Group, Marked, Opinion, Source, Topic
from tribe_trust.queries.checking import LARGEST_CLUSTER, Pick, cluster_of, next_to_check, recent_opinions
from tribe_trust.queries.risk_reports import risk_reasons

SHOWN_OPINIONS = 10
MARKINGS = (AuditEntry.Action.MARK_FAKE, AuditEntry.Action.MARK_GENUINE)


def check_page(page: ServiceAdmin, request: HttpRequest, topic_id: int) -> HttpResponse:
    topic = risk_topic(page, request, topic_id)
    if request.method == "POST":
        require(page.has_act_permission(request))
        if "undo" in request.POST:
            _undo(page, request)
        else:
            _decide(request)
        return HttpResponseRedirect(request.get_full_path())
    place = Place.of(request)
    context: dict[str, Any] = {
        "topic": topic,
        "skipped": len(place.skipped),
        "may_act": page.has_act_permission(request),
        "report_url": page.url(request, Source, "risk", topic.pk),
        "last": _last_decision(place.last),
    }
    # An account whose decision was just undone comes back at once.
    undone = place.last.source_id if place.last and place.last.reverses else None
    choose = partial(next_to_check, topic, place.rng(), first=undone)
    pick, context["all_taken"] = place.take("accounts", choose, may_act=context["may_act"])
    if pick:
        pick.score.topic = topic
        context |= _account(page, request, pick) | {"skip": place.skipping(pick.score.source_id)}
        if may(request, VIEW_OPINIONS):
            context |= _opinions(page, request, topic, pick.score.source)
    crumbs = links.topic_crumbs(page, request, topic)
    return page.page(request, "tribe_trust/check", _("Accounts to check"), crumbs, **context)


def _account(page: ServiceAdmin, request: HttpRequest, pick: Pick) -> dict[str, Any]:
    topic, source = pick.score.topic, pick.score.source
    sees_groups = page.has_act_permission(request) or may(request, VIEW_GROUPS)
    groups = list(source.groups.current().filter(topic=topic)[:SHOWN_GROUPS]) if sees_groups else []
    cluster = cluster_of(topic, source, groups)
    others = [each.source for each in cluster] + [each.source for each in pick.upcoming]
    names = source_links(page, request, [source, *others])
    return {
        "pick": pick,
        "name": names[source.pk],
        # A mark that was just undone is still in the score.
        "outdated": pick.score.risk in (0, 1),
        "reasons": risk_reasons(pick.score, revealing=may(request, VIEW_OPINIONS)),
        "groups": [anchor(page.url(request, Group, "change", each.pk), each) for each in groups],
        "cluster": [(names[each.source.pk], each) for each in cluster],
        "cluster_is_cut": len(cluster) == LARGEST_CLUSTER,
        "has_undecided": any(each.undecided for each in cluster),
        "upcoming": [(names[each.source_id], each) for each in pick.upcoming],
    }


def _opinions(page: ServiceAdmin, request: HttpRequest, topic: Topic, source: Source) -> dict[str, Any]:
    opinions = recent_opinions(topic, source, SHOWN_OPINIONS)
    for each in opinions:
        each.proposition.topic = topic
    titles = links.proposition_links(page, request, (each.proposition for each in opinions))
    return {
        "opinions_url": page.url(request, Opinion, "changelist", source=source.pk),
        "opinions": [
            (
                titles[each.proposition_id],
                wording.said(each),
                wording.headline(topic, getattr(each.proposition, "result", None)),
                each.time,
            )
            for each in opinions
        ],
    }


def _last_decision(entry: AuditEntry | None) -> dict[str, Any] | None:
    """What U would undo. One key press must not undo more than one could have done."""
    if not (entry and entry.source) or entry.action not in MARKINGS or entry.undone or entry.reverses:
        return None
    batch = AuditEntry.objects.using(alias()).filter(batch=entry.batch, action=entry.action)
    ids = list(batch.values_list("source", flat=True)[: LARGEST_CLUSTER + 2])
    if len(ids) > LARGEST_CLUSTER + 1:
        return None
    name = person_names([entry.source.key])[entry.source.key] if len(ids) == 1 else ""
    return {"entry": entry, "ids": ids, "name": name, "fake": entry.action == AuditEntry.Action.MARK_FAKE}


def _decide(request: HttpRequest) -> None:
    posted = request.POST
    mark = posted.get("mark_all") or posted.get("mark", "")
    accounts = [posted_row(request, Source.objects.all(), "account").pk]
    if "mark_all" in posted:
        accounts += ids_in(posted.getlist("linked"))
    if mark not in Marked.values or len(accounts) > LARGEST_CLUSTER + 1:
        raise Http404
    usual = _("Random pick in the queue of accounts") if "at_random" in posted else _("Queue of accounts")
    sources = Source.objects.filter(pk__in=accounts)
    Accounts(sources).hold(state_of(posted_versions(request, accounts)))
    decide = services.mark_fake if mark == Marked.FAKE else services.mark_genuine
    decide(*sources, by=request.user, reason=posted.get("reason", "").strip() or usual)


def _undo(page: ServiceAdmin, request: HttpRequest) -> None:
    entry = posted_row(request, AuditEntry.objects.filter(action__in=MARKINGS), "undo")
    undo_decision(request, entry, _("Undone in the queue of accounts"))
    page.message_user(request, _("Your decision was undone."))
