from django.db import models
from django.db.models import Q

from tribe_trust.binding import bind


class Article(models.Model):  # noqa: DJ008
    pass


liked = bind(
    "django_comments.CommentFlag",
    topic="liked",
    kind="vote",
    source="user",
    subject="comment",
    answer="flag",
    answers={"I liked it": "yes", "I disliked it": "no"},
    where=Q(comment__is_removed=False),
    author="comment__user",
    time="flag_date",
)
reported = bind(
    "django_comments.CommentFlag",
    topic="reported",
    kind="flag",
    source="user",
    subject="comment",
    answer="flag",
    answers={"removal suggestion": "yes"},
    author="comment__user",
    time="flag_date",
    wrongly_hidden=0.05,
)
