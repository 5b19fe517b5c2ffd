from django.db import models
from django.db.models import Q

from tribe_trust.binding import bind


class Article(models.Model):  # noqa: DJ008
    def get_absolute_url(self):
        return f"/articles/{self.pk}/"


liked = bind(
    "django_comments.CommentFlag",
    topic="liked",
    kind="vote",
    source="user",
    subject="comment",
    answer="flag",
    answers={"I liked it": "yes", "I disliked it": "no"},
    author="comment__user",
    time="flag_date",
)
reported = bind(
    "django_comments.CommentFlag",
    topic="reported",
    kind="flag",
    source="user",
    subject="comment",
    subject_model="django_comments_xtd.XtdComment",
    answer="flag",
    answers={"removal suggestion": "yes"},
    author="comment__user",
    time="flag_date",
    wrongly_hidden=0.05,
    text="comment",
    upheld=Q(is_removed=True),
    dismissed=Q(flags__flag="moderator approval"),
    hide={"is_removed": True},
    show={"is_removed": False},
)
