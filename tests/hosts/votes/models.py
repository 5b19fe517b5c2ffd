from django.conf import settings
from django.db import models
from vote.models import DOWN, UP, VoteModel

from tribe_trust.binding import bind


class Post(VoteModel):
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True)


votes = bind(
    "vote.Vote",
    topic="votes",
    kind="vote",
    source="user_id",
    source_model=settings.AUTH_USER_MODEL,
    subject="content_object",
    subject_model="votes.Post",
    answer="action",
    answers={UP: "yes", DOWN: "no"},
    author="content_object__author",
    time="create_at",
)
