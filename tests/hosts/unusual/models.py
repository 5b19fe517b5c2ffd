# ruff: noqa: DJ008
import uuid

from django.contrib.auth.base_user import AbstractBaseUser
from django.contrib.auth.models import PermissionsMixin
from django.db import models
from django.utils import timezone

from tribe_trust.binding import bind


class Member(AbstractBaseUser, PermissionsMixin):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    email = models.EmailField(unique=True)
    is_staff = models.BooleanField(default=False)

    USERNAME_FIELD = "email"


class Place(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    region = models.IntegerField(default=0)


class Visit(models.Model):
    """Members are in another database, so nothing deletes their visits."""

    member = models.ForeignKey(Member, models.DO_NOTHING, db_constraint=False)
    place = models.ForeignKey(Place, models.CASCADE)
    mark = models.DecimalField(max_digits=3, decimal_places=1)
    at = models.DateTimeField(default=timezone.now)


marks = bind(Visit, topic="marks", source="member", subject="place", answer="mark", scale=(0, 10), time="at")
