import random
from decimal import Decimal
from itertools import cycle

from django.contrib.auth import get_user_model
from django.core.management.base import BaseCommand, CommandError
from django.db import transaction
from oscar.core.loading import get_model
from oscar.test.factories import create_product

GOODS = ["Kettle", "Teapot", "Mug", "Strainer", "Tray", "Caddy", "Timer", "Cosy"]
SELLERS = ["Corner shop", "Market stall", "Warehouse"]


class Command(BaseCommand):
    help = "Fill an empty shop with simulated products, reviews and votes."

    @transaction.atomic
    def handle(self, *args, **options):
        if get_model("catalogue", "Product").objects.exists():
            raise CommandError("The shop has products already.")
        rng = random.Random(0)
        customers = [get_user_model().objects.create_user(f"customer{number}") for number in range(10)]
        products = [
            create_product(title=title, price=Decimal(10), num_in_stock=100, partner_name=seller)
            for title, seller in zip(GOODS, cycle(SELLERS))
        ]
        for product in products[:-1]:
            quality = rng.randint(1, 4)
            for customer in rng.sample(customers, rng.randint(2, 6)):
                score = quality + rng.choice((-1, 0, 0, 1))
                review = product.reviews.create(
                    user=customer, score=score, title=f"{score} stars", body="Tried it."
                )
                for voter in rng.sample(customers, 2):
                    review.votes.create(user=voter, delta=1 if score == quality else -1)
            product.recommended_products.add(*(each for each in rng.sample(products, 3) if each != product))
