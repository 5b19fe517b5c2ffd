from typing import Any

from django.contrib.auth import login
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.db.models import Prefetch, QuerySet, prefetch_related_objects
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.middleware.csrf import get_token
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from config.forum import brigades, listings
from config.forum.forms import BrigadeForm, PostForm, ReportForm, VoteForm
from config.forum.models import Brigade, Post, Report, Vote, reports, votes
from tribe_trust import queries
from tribe_trust.binding import with_reputation

PAGE_SIZE = 10


def front(request: HttpRequest) -> HttpResponse:
    order = request.GET.get("order", "")
    order = order if order in listings.ORDERS else "points"
    page = Paginator(listings.ours(order), PAGE_SIZE).get_page(request.GET.get("page"))
    brigade = Brigade.objects.select_related("post").last()
    wrongly_hidden = queries.get_topic(reports.topic).wrongly_hidden
    context = {
        "orders": listings.ORDERS,
        "order": order,
        "meaning": listings.ORDERS[order][1],
        "page": page,
        "posts": _with_details(list(page), request.user.pk),
        "plain": listings.plain()[(page.number - 1) * PAGE_SIZE : page.number * PAGE_SIZE],
        "reasons": Report.Reason.choices,
        "hidden": listings.hidden_automatically(),
        "hiding_chance": wrongly_hidden and 1 - wrongly_hidden,
        "targets": listings.ours("points"),
        "brigade_size": brigades.SIZE,
        "brigade": brigade,
        "after": brigade and brigades.standing(brigade.post),
        "catching_up": _is_stale(votes.topic) or _is_stale(reports.topic),
    }
    return render(request, "forum/front.html", context)


def _is_stale(topic: str) -> bool:
    results: QuerySet[Any] = queries.with_staleness(queries.results(topic))
    return results.filter(stale=True).exists()


def _with_details(posts: list[Any], reader: int | None) -> list[Any]:
    prefetch_related_objects(posts, Prefetch("author", with_reputation(User.objects.all(), votes.topic)))
    own_votes = dict(Vote.objects.filter(user=reader, post__in=posts).values_list("post", "value"))
    reported = set(Report.objects.filter(user=reader, post__in=posts).values_list("post", flat=True))
    plain_places = listings.places(listings.plain())
    for post in posts:
        post.own_vote, post.reported = own_votes.get(post.pk), post.pk in reported
        post.plain_place = plain_places.get(post.pk)
    return posts


def join(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return render(request, "forum/join.html")
    _member(request)
    return _back(request)


@require_POST
def write(request: HttpRequest) -> HttpResponse:
    form = PostForm(request.POST)
    if not form.is_valid():
        return HttpResponseBadRequest(form.errors.as_ul())
    post = Post.objects.create(author=_member(request), **form.cleaned_data)
    page = (listings.places(listings.ours("points"))[post.pk] - 1) // PAGE_SIZE + 1
    return redirect(f"{reverse('forum:front')}?page={page}#post-{post.pk}")


@require_POST
def vote(request: HttpRequest, pk: int) -> HttpResponse:
    post, form = get_object_or_404(Post, pk=pk), VoteForm(request.POST)
    if not form.is_valid():
        return HttpResponseBadRequest(form.errors.as_ul())
    user = _member(request)
    if value := form.cleaned_data["value"]:
        Vote.objects.update_or_create(
            user=user, post=post, defaults={"value": value, "created": timezone.now()}
        )
    else:
        Vote.objects.filter(user=user, post=post).delete()
    return _back(request)


@require_POST
def report(request: HttpRequest, pk: int) -> HttpResponse:
    post, form = get_object_or_404(Post, pk=pk), ReportForm(request.POST)
    if not form.is_valid():
        return HttpResponseBadRequest(form.errors.as_ul())
    reason = form.cleaned_data["reason"] or Report.Reason.SPAM
    Report.objects.get_or_create(post=post, user=_member(request), defaults={"reason": reason})
    return _back(request)


@require_POST
def start_brigade(request: HttpRequest) -> HttpResponse:
    form = BrigadeForm(request.POST)
    if not form.is_valid():
        return HttpResponseBadRequest(form.errors.as_ul())
    brigades.start(**form.cleaned_data)
    return _back(request)


@require_POST
def call_off_brigades(request: HttpRequest) -> HttpResponse:
    brigades.call_off()
    return _back(request)


def _member(request: HttpRequest) -> User:
    """A visitor's first click makes them a member, with no password and no permissions."""
    if isinstance(request.user, User):
        return request.user
    # Both halves of a double click come with the same CSRF secret, so they make one member.
    get_token(request)
    secret = request.META["CSRF_COOKIE"]
    name = f"visitor-{salted_hmac('visitor', secret).hexdigest()[:10]}"
    user, _ = User.objects.get_or_create(username=name, defaults={"password": make_password(None)})
    login(request, user)
    # Signing in replaces the secret, which would refuse the second half. A visitor has no privilege to steal.
    request.META["CSRF_COOKIE"] = secret
    return user


def _back(request: HttpRequest) -> HttpResponse:
    address = request.POST.get("next", "")
    safe = address.startswith("/") and url_has_allowed_host_and_scheme(address, allowed_hosts=None)
    return redirect(address if safe else reverse("forum:front"))
