"""A made-up history: cyclists and drivers disagree, and moderators have settled the older reports."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import cycle, product
from random import Random

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.utils import timezone

from config.forum import listings
from config.forum.models import Post, Report, Vote, reports, votes
from tribe_trust import queries, services
from tribe_trust.common.db.bulk import as_columns

DAYS, UNSETTLED_DAYS = 180, 12
WRONGLY_HIDDEN = 0.2
MEMBERS, DRIVERS, WRITERS, WATCHFUL, CRANKS, SPAMMERS = 120, 36, 24, 12, 5, 6
PLACES = ["Mill Road", "the High Street", "Station Square", "Canal Walk", "Park Lane", "the Old Bridge"]
# The chance that a cyclist votes it up, and that a driver does.
PROPOSALS = {
    "Build a protected cycle lane on {}": (0.97, 0.15),
    "Close {} to cars on Sundays": (0.93, 0.08),
    "Lower the speed limit on {}": (0.95, 0.25),
    "Turn the parking bays on {} into bike racks": (0.88, 0.05),
    "Make parking free on {}": (0.12, 0.95),
    "Add a second car lane to {}": (0.05, 0.9),
    "Remove the speed bumps on {}": (0.15, 0.85),
    "Fix the potholes on {}": (0.8, 0.9),
    "Light {} better at night": (0.8, 0.8),
    "Plant trees along {}": (0.85, 0.65),
    "Run a late bus to {}": (0.7, 0.7),
    "Charge everyone a toll on {}": (0.25, 0.1),
}
SPAM = [
    "Cheap watches, today only, near {}",
    "Earn thousands a week without leaving {}",
    "You have won a prize! Collect it on {}",
    "Miracle pills delivered to {}",
    "Instant loans with no checks on {}",
    "Followers for sale, ask on {}",
]
# The reasons and notes that come with reports.
ON_SPAM = [
    (Report.Reason.SPAM, ""),
    (Report.Reason.SPAM, "This is an advert."),
    (Report.Reason.SCAM, "They asked me for my card number."),
    (Report.Reason.SPAM, "The same account posts one of these every week."),
]
ON_PROPOSALS = [
    (Report.Reason.OFFENSIVE, ""),
    (Report.Reason.OFFENSIVE, "What a stupid idea."),
    (Report.Reason.SPAM, "We have discussed this already."),
]


@dataclass(frozen=True)
class Town:
    rng: Random
    now: datetime
    members: list[User]
    drivers: list[User]
    watchful: list[User]
    cranks: list[User]

    def soon_after(self, post: Post) -> datetime:
        return post.created + min(timedelta(days=2), self.now - post.created) * self.rng.random() ** 2


def populate(seed: int = 1) -> str:
    """Record the forum's history, and report what came of it."""
    rng = Random(seed)
    users = User.objects.bulk_create(
        User(username=f"resident-{number:03}", password=make_password(None))
        for number in range(1, MEMBERS + SPAMMERS + 1)
    )
    rng.shuffle(users)
    members, spammers = users[:MEMBERS], users[MEMBERS:]
    town = Town(
        rng,
        timezone.now(),
        members,
        drivers=rng.sample(members, DRIVERS),
        watchful=members[:WATCHFUL],
        cranks=members[-CRANKS:],
    )
    proposals, spam = (
        _write(town, list(PROPOSALS), rng.sample(members, WRITERS)),
        _write(town, SPAM, spammers),
    )
    for post, wording in proposals.items():
        support = PROPOSALS[wording]
        # A quarrel draws a crowd.
        _vote(town, post, support, turnout=rng.uniform(0.25, 0.4) + abs(support[0] - support[1]) / 2)
        _report(town, post, ON_PROPOSALS, watchful=0.01, cranks=0.2, others=0.002)
    for post in spam:
        _vote(town, post, (0.05, 0.05), turnout=0.04)
        _report(town, post, ON_SPAM, watchful=0.22, cranks=0.05, others=0.008)
    # `bulk_create` sends no signals.
    votes.sync()
    reports.sync()
    # It is stored with the topic, and not in the binding, so that a moderator can change it.
    services.configure_topic(reports.topic, wrongly_hidden=WRONGLY_HIDDEN)
    settled = Post.objects.filter(report__isnull=False, created__lt=town.now - timedelta(UNSETTLED_DAYS))
    verdicts = [
        (post.pk, "yes" if post in spam else "no", post.created + timedelta(3)) for post in settled.distinct()
    ]
    services.record_verdicts(reports.topic, as_columns(("proposition", "answer", "time"), verdicts))
    services.revise(reports.topic)
    return _summary()


def _write(town: Town, wordings: list[str], authors: list[User]) -> dict[Post, str]:
    """Each post with its wording. Recent days have the most, so that `hot` has something to order."""
    subjects = list(product(wordings, PLACES))
    town.rng.shuffle(subjects)
    posts = Post.objects.bulk_create(
        Post(
            author=town.rng.choice(authors),
            title=wording.format(place),
            created=town.now - timedelta(0.2 + DAYS * (number / len(subjects)) ** 1.5),
        )
        for number, (wording, place) in enumerate(subjects)
    )
    return {post: wording for post, (wording, _) in zip(posts, subjects, strict=True)}


def _vote(town: Town, post: Post, support: tuple[float, float], turnout: float) -> None:
    Vote.objects.bulk_create(
        Vote(
            user=user,
            post=post,
            value=Vote.Value.UP if town.rng.random() < support[user in town.drivers] else Vote.Value.DOWN,
            created=town.soon_after(post),
        )
        for user in town.members
        if user != post.author and town.rng.random() < turnout
    )


def _report(
    town: Town,
    post: Post,
    details: Sequence[tuple[str, str]],
    *,
    watchful: float,
    cranks: float,
    others: float,
) -> None:
    """Each number is the chance that one such member reports the post."""
    chances = dict.fromkeys(town.watchful, watchful) | dict.fromkeys(town.cranks, cranks)
    Report.objects.bulk_create(
        Report(user=user, post=post, reason=reason, note=note, created=town.soon_after(post))
        for user, (reason, note) in zip(town.members, cycle(details))
        if user != post.author and town.rng.random() < chances.get(user, others)
    )


def _summary() -> str:
    plain, shared = listings.plain()[0], listings.ours("common_ground")[0]
    settled = queries.results(reports.topic).filter(status="settled").count()
    return "\n".join(
        [
            f"The forum: {Post.objects.count()} posts, {Vote.objects.count():,} votes from two camps, "
            f"and {Report.objects.count()} reports.",
            f'  First by plain count: "{plain}", with {plain.trust_common_ground:.0%} common ground.',
            f'  First by common ground: "{shared}", with {shared.trust_common_ground:.0%}.',
            f"  Moderators have settled {settled} cases, and {listings.hidden_automatically().count()} "
            "newer posts are hidden automatically.",
        ]
    )
