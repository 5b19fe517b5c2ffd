# ruff: noqa: DJ008
from django.conf import settings
from django.db import models

from tribe_trust.binding import bind


class Film(models.Model):
    uploader = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True)


class Cinema(models.Model):
    pass


films = bind(
    "star_ratings.UserRating",
    topic="films",
    source="user",
    subject="rating__content_object",
    subject_model=Film,
    answer="score",
    scale=(1, 5),
    time="modified",
    author="rating__content_object__uploader",
)
