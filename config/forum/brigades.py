"""Sets new accounts on a post, and measures what they achieve."""

from dataclasses import asdict, dataclass

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.db import transaction

from config.forum import listings
from config.forum.models import Brigade, Post, Report, Vote, reports, votes
from tribe_trust import services

SIZE = 80


@dataclass(frozen=True, kw_only=True)
class Standing:
    """Where a post stands. A hidden one has no place."""

    net: int
    plain_place: int | None
    points: float
    place: int | None
    reports: int
    chance: float
    hidden: bool


def standing(post: Post) -> Standing:
    scored = listings.posts().get(pk=post.pk)
    return Standing(
        net=scored.net,
        plain_place=listings.places(listings.plain()).get(post.pk),
        points=scored.trust_points,
        place=listings.places(listings.ours("points")).get(post.pk),
        reports=post.report_set.count(),
        chance=scored.flags_score,
        hidden=scored.flags_hidden,
    )


def start(post: Post, aim: str) -> None:
    """The accounts act as any member does, and nothing tells the bindings who they are."""
    before = asdict(standing(post))
    with transaction.atomic():
        brigade = Brigade.objects.create(post=post, aim=aim, before=before)
        accounts = User.objects.bulk_create(
            User(username=f"brigade-{brigade.pk}-{number:02}", password=make_password(None))
            for number in range(SIZE)
        )
        brigade.accounts.set(accounts)
        for user in accounts:
            if aim == Brigade.Aim.REPORT:
                Report.objects.create(user=user, post=post)
            else:
                value = Vote.Value.UP if aim == Brigade.Aim.BOOST else Vote.Value.DOWN
                Vote.objects.create(user=user, post=post, value=value)
    # A refit names the group in the admin. It would come by itself within ten minutes.
    services.request_refit((reports if aim == Brigade.Aim.REPORT else votes).topic)


def call_off() -> None:
    """Deleting the accounts takes their votes and reports out of every score."""
    User.objects.filter(brigade__isnull=False).delete()
    Brigade.objects.all().delete()
