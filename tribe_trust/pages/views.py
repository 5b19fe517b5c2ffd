"""The member pages. Each has a template of its own in `tribe_trust/pages/`, which a site can override."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django import forms
from django.contrib.auth.decorators import login_not_required, login_required
from django.core.paginator import Paginator
from django.db import connections, transaction
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_protect
from django.views.decorators.http import require_http_methods, require_safe

from tribe_trust import queries, services
from tribe_trust.common import limits
from tribe_trust.common.api.throttling import is_within_rate
from tribe_trust.common.db.primary import on_primary
from tribe_trust.common.keys import key_fault
from tribe_trust.common.people import person_key
from tribe_trust.exceptions import Conflict, InvalidInput, NotFound
from tribe_trust.models import Appeal, CaseAppeal, Topic
from tribe_trust.pages.notices import excerpts, in_words
from tribe_trust.pages.scoring import sections
from tribe_trust.queries.cases import case_appeals
from tribe_trust.queries.members import appeal_on, grounds, next_appeal

NOTICES_A_PAGE = 20
SHOWN_ITEMS = 20

View = Callable[..., HttpResponse]


class AppealForm(forms.Form):
    message = forms.CharField(
        label=_("Why should this be looked at again?"),
        max_length=limits.REASON_LENGTH,
        widget=forms.Textarea(attrs={"rows": 6}),
    )


def for_members(view: View) -> View:
    # Under ATOMIC_REQUESTS, SQLite refuses to write once the session has been read. Services are atomic.
    for alias in connections:
        view = transaction.non_atomic_requests(alias)(view)
    return never_cache(csrf_protect(login_required(view)))


@for_members
@require_safe
def standing(request: HttpRequest) -> HttpResponse:
    hidden = list(queries.hidden_cases(request.user)[:SHOWN_ITEMS])
    texts = excerpts(hidden)
    appealed = {
        each.proposition_id: each
        for each in case_appeals(request.user).filter(proposition__in=hidden).order_by("id")
    }
    found = queries.standing(request.user)
    # One appeal covers a ban, so any topic where it holds will do.
    ban_topic = next((each.topic for each in found.topics if each.banned), None)
    context = {
        "standing": found,
        "ban_topic": ban_topic,
        "ban_appeal": ban_topic and appeal_on(ban_topic, request.user),
        "hidden": [(each, texts[each.pk], appealed.get(each.pk)) for each in hidden],
    }
    return render(request, "tribe_trust/pages/standing.html", context)


@for_members
@require_safe
def notices(request: HttpRequest) -> HttpResponse:
    page = Paginator(queries.notices(request.user), NOTICES_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "tribe_trust/pages/notices.html", {"page": page, "notices": in_words(list(page))})


@for_members
@require_http_methods(["GET", "HEAD", "POST"])
@on_primary()
def appeal(request: HttpRequest, topic: str) -> HttpResponse:
    if not is_within_rate("costly", request.user):
        return render(request, "tribe_trust/pages/busy.html", status=429)
    found = _topic(topic)
    why = grounds(found, person_key(request.user), quick="older" not in request.GET)
    filed, file = appeal_on(found, request.user), partial(services.appeal, found, request.user)
    return _appeal_page(request, filed, file, appealable=bool(why.reasons), topic=found, **why._asdict())


@for_members
@require_http_methods(["GET", "HEAD", "POST"])
@on_primary()
def appeal_item(request: HttpRequest, topic: str, key: str) -> HttpResponse:
    found = _topic(topic)
    if key_fault(key):
        raise Http404
    hidden = queries.hidden_cases(request.user).filter(topic=found, key=key).first()
    filed = case_appeals(request.user).filter(proposition__topic=found, proposition__key=key).first()
    # An item that was only reported looks the same as one that is not theirs.
    if (case := hidden or (filed.proposition if filed else None)) is None:
        raise Http404
    told = in_words(list(queries.notices(request.user).filter(proposition=case, kind="hidden")[:1]))
    return _appeal_page(
        request,
        filed,
        partial(services.appeal_case, found, request.user, key),
        appealable=hidden is not None,
        topic=found,
        item=excerpts([case])[case.pk],
        reasons=[f"{each.why} {each.decided_by}" for each in told if hidden],
    )


@login_not_required
@require_safe
def scoring(request: HttpRequest) -> HttpResponse:
    return render(request, "tribe_trust/pages/scoring.html", {"sections": sections()})


def _topic(name: str) -> Topic:
    try:
        return queries.get_topic(name)
    except NotFound:
        raise Http404 from None


def _appeal_page(
    request: HttpRequest,
    filed: Appeal | CaseAppeal | None,
    file: Callable[[str], object],
    *,
    appealable: bool,
    **context: Any,
) -> HttpResponse:
    waiting = filed is not None and filed.status == "open"
    initial = {"message": filed.message} if filed and waiting else {}
    form = AppealForm(request.POST if request.method == "POST" else None, initial=initial, label_suffix="")
    if form.is_valid():
        try:
            file(form.cleaned_data["message"])
        except (Conflict, InvalidInput, NotFound):
            form.add_error(None, _("Your appeal could not be made."))
        else:
            return HttpResponseRedirect(request.get_full_path())
    again = next_appeal(filed)
    context |= {"form": form, "appeal": filed, "again": again, "may_appeal": appealable and not again}
    return render(request, "tribe_trust/pages/appeal.html", context, status=400 if form.errors else 200)
