"""Oscar's reviews rate products and so their sellers, and its votes say whether a review helped."""

from django.db.models import OuterRef, Q, Subquery
from oscar.core.loading import get_model

from tribe_trust.binding import bind

APPROVED = 1

# A product may have several stock records. Oscar sells from the first.
offers = get_model("partner", "StockRecord").objects.filter(product=OuterRef("product")).order_by("pk")

stars = bind(
    "reviews.ProductReview",
    topic="stars",
    source="user",
    subject="product",
    answer="score",
    scale=(0, 5),
    where=Q(status=APPROVED),
    time="date_created",
    author=Subquery(offers.values("partner")[:1]),
    author_model="partner.Partner",
)
helpful = bind(
    "reviews.Vote",
    topic="helpful",
    kind="vote",
    source="user",
    subject="review",
    answer="delta",
    answers={1: "yes", -1: "no"},
    where=Q(review__status=APPROVED),
    author="review__user",
    time="date_created",
)
