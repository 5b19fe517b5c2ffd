"""The forum's own tables, and the two bindings that are all it says to get scores."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from tribe_trust.binding import bind


class Post(models.Model):
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    title = models.CharField(max_length=200)
    created = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.title


class Vote(models.Model):
    class Value(models.IntegerChoices):
        UP = 1
        DOWN = -1

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    post = models.ForeignKey(Post, models.CASCADE)
    value = models.SmallIntegerField(choices=Value)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(name="forum_vote_once", fields=["user", "post"])]

    def __str__(self) -> str:
        return f"{self.value:+} on {self.post}"


class Report(models.Model):
    class Reason(models.TextChoices):
        SPAM = "spam", "Spam"
        SCAM = "scam", "A scam"
        OFFENSIVE = "offensive", "Offensive"

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    post = models.ForeignKey(Post, models.CASCADE)
    reason = models.CharField(max_length=10, choices=Reason, default=Reason.SPAM)
    note = models.CharField(max_length=200, blank=True)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(name="forum_report_once", fields=["user", "post"])]

    def __str__(self) -> str:
        return f"Report of {self.post}"


class Brigade(models.Model):
    """New accounts that a visitor has set on one post. A real forum has no such table."""

    class Aim(models.TextChoices):
        BURY = "bury", "voted down"
        BOOST = "boost", "voted up"
        REPORT = "report", "reported"

    post = models.ForeignKey(Post, models.CASCADE)
    aim = models.CharField(max_length=10, choices=Aim)
    accounts = models.ManyToManyField(settings.AUTH_USER_MODEL)
    # The post's `Standing` just before.
    before = models.JSONField()

    def __str__(self) -> str:
        return f"A brigade {self.get_aim_display()} {self.post}"


votes = bind(
    Vote,
    topic="forum-votes",
    kind="vote",
    source="user",
    subject="post",
    author="post__author",
    answer="value",
    answers={1: "yes", -1: "no"},
    time="created",
    visible=True,
)
reports = bind(
    Report,
    topic="forum-reports",
    kind="flag",
    source="user",
    subject="post",
    author="post__author",
    answer=models.Value("yes"),
    time="created",
    reason="reason",
    note="note",
    severity={Report.Reason.SCAM.value: 2},
)
