# ruff: noqa: DJ008
import uuid

from django.conf import settings
from django.contrib.contenttypes.fields import GenericForeignKey
from django.contrib.contenttypes.models import ContentType
from django.db import models
from django.db.models import Q
from django.utils import timezone

from tribe_trust.binding import bind

USER = settings.AUTH_USER_MODEL


class ProductQuerySet(models.QuerySet):
    def on_shelf(self, shelf):
        return self.filter(shelf=shelf)


class Product(models.Model):
    name = models.CharField(max_length=50, default="thing")
    shelf = models.IntegerField(default=0)
    listed = models.BooleanField(default=True)
    seller = models.ForeignKey(USER, models.SET_NULL, null=True, related_name="+")

    objects = ProductQuerySet.as_manager()

    def __str__(self):
        return f"{self.name} by {self.seller}"

    def get_absolute_url(self):
        return f"/products/{self.pk}/"


class Book(Product):
    pass


class Review(models.Model):
    product = models.ForeignKey(Product, models.CASCADE, null=True, related_name="reviews")
    user = models.ForeignKey(USER, models.CASCADE, null=True)
    score = models.FloatField(null=True)
    approved = models.BooleanField(default=True)
    views = models.IntegerField(default=0)
    bought = models.BooleanField(null=True)
    device = models.CharField(max_length=50, blank=True)
    body = models.TextField(blank=True)
    written = models.DateTimeField(default=timezone.now)


class PendingReview(Review):
    class Meta:
        proxy = True


class Stall(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    owner = models.ForeignKey(USER, models.SET_NULL, null=True, related_name="+")


class Page(models.Model):
    slug = models.CharField(primary_key=True, max_length=300)


class Visible(models.Manager):
    def get_queryset(self):
        return super().get_queryset().filter(hidden=False)


class Thumb(models.Model):
    """On any object. It outlives its user and its object."""

    user = models.ForeignKey(USER, models.SET_NULL, null=True)
    email = models.CharField(max_length=300, blank=True)
    content_type = models.ForeignKey(ContentType, models.CASCADE)
    object_id = models.CharField(max_length=300, db_index=True)
    target = GenericForeignKey()
    up = models.BooleanField(default=True)
    hidden = models.BooleanField(default=False)

    objects = Visible()


stars = bind(
    "market.Review",
    topic="stars",
    source="user",
    subject="product",
    answer="score",
    scale=(1, 5),
    where=Q(approved=True, product__listed=True),
    time="written",
    author="product__seller",
)
stalls = bind(
    Thumb,
    topic="stalls",
    source="user",
    subject="target",
    subject_model=Stall,
    answer="up",
    author="target__owner",
)
pages = bind(Thumb, topic="pages", source="email", subject="target", subject_model="market.Page", answer="up")
