"""Oscar's reviews rate products, and its votes say whether a review helped."""

from django.db.models import Q

from tribe_trust.binding import bind

APPROVED = 1

stars = bind(
    "reviews.ProductReview",
    topic="stars",
    source="user",
    subject="product",
    answer="score",
    scale=(0, 5),
    where=Q(status=APPROVED),
    time="date_created",
)
helpful = bind(
    "reviews.Vote",
    topic="helpful",
    source="user",
    subject="review",
    answer="delta",
    answers={1: "yes", -1: "no"},
    where=Q(review__status=APPROVED),
    author="review__user",
    time="date_created",
)
