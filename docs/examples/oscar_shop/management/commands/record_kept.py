from django.core.management.base import BaseCommand

from oscar_shop.recommendations import record_kept


class Command(BaseCommand):
    help = "Count recommended products that were not returned in time as kept. Run it daily."

    def handle(self, *args, **options):
        record_kept()
