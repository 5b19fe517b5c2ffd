"""Reranks recommendations by how they end. The stages are basket, order, and keeping or returning."""

from datetime import timedelta

from django.db import transaction
from django.db.models.signals import post_save
from django.dispatch import receiver
from django.utils import timezone
from oscar.apps.basket.signals import basket_addition
from oscar.apps.order.signals import order_placed
from oscar.core.loading import get_model

from consuasor_advice import services as advice
from oscar_shop.bindings import stars
from oscar_shop.models import Suggestion

Product, Line = get_model("catalogue", "Product"), get_model("order", "Line")

DOMAIN, GOAL, SLOTS = "recommendations", "kept", 4
# Together they stay within the 90 days after which advice with no news counts as failed.
TIME_TO_BUY = TIME_TO_RETURN = timedelta(days=30)


def recommend(product, user):
    """The best of the shop's own picks and its best-rated products. Their order is where it starts from."""
    shelf = Product.objects.browsable().exclude(pk=product.pk)
    advisers = {each: "picks" for each in product.sorted_recommended_products if each.is_public}
    for each in stars.top(shelf, SLOTS):
        advisers.setdefault(each, "best rated")
    products = list(advisers)
    if not (products and user.is_authenticated):
        return products[:SLOTS]
    offers = [{"adviser": adviser, "plan": each} for each, adviser in advisers.items()]
    ranked = advice.rerank(DOMAIN, offers, advisee=user, goal=GOAL)[:SLOTS]
    tokens = {products[offer.index]: offer.token for offer in ranked}
    # Showing a product again is the same advice, not one more that was ignored.
    seen = set(waiting(user).values_list("product", flat=True))
    new = [Suggestion(user=user, product=each, token=tokens[each]) for each in tokens if each.pk not in seen]
    advice.record_shown([each.token for each in Suggestion.objects.bulk_create(new)])
    return list(tokens)


def waiting(user):
    return Suggestion.objects.filter(user=user, line=None, shown__gt=timezone.now() - TIME_TO_BUY)


def record(suggestions, **stages):
    """After the commit, and a fault is only logged: learning must never stop a sale."""
    for token in suggestions.values_list("token", flat=True):
        transaction.on_commit(lambda token=token: advice.record_stages(token, **stages), robust=True)


@receiver(basket_addition)
def put_in_basket(product, user, **kwargs):
    if user.is_authenticated:
        record(waiting(user).filter(product=product.parent_id or product.pk), committed=True)


@receiver(order_placed)
def ordered(order, **kwargs):
    for line in order.lines.exclude(product=None).select_related("product") if order.user else ():
        suggestions = waiting(order.user).filter(product=line.product.parent_id or line.product_id)
        record(suggestions, committed=True, executed=True, value=line.line_price_excl_tax)
        suggestions.update(line=line)


# Not order_line_status_changed, which Oscar does not send when an order's status cascades to its lines.
@receiver(post_save, sender=Line)
def sent_back(instance, **kwargs):
    if instance.status in ("Returned", "Cancelled"):
        suggestions = Suggestion.objects.filter(line=instance)
        record(suggestions, executed=instance.status == "Returned", outcome=False, value=0)
        suggestions.delete()


def record_kept():
    """What was not returned in time has reached the goal."""
    now = timezone.now()
    kept = Suggestion.objects.filter(line__order__date_placed__lt=now - TIME_TO_RETURN)
    record(kept, outcome=True)
    kept.delete()
    Suggestion.objects.filter(line=None, shown__lt=now - TIME_TO_BUY).delete()
