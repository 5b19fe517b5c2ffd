from argparse import ArgumentParser
from typing import Any

from django.contrib.auth import get_user_model
from django.core.mail import send_mail
from django.core.management.base import CommandError
from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from tribe_trust import queries
from tribe_trust.common.commands.base import TrustCommand
from tribe_trust.common.permissions import MODERATE, SETTLE
from tribe_trust.conf import settings
from tribe_trust.pages.mail import address_of


class Command(TrustCommand):
    help = "Print or email what is waiting for moderators. If nothing is, no email is sent."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--email", action="store_true", help="send it to the staff who may settle or ban")
        parser.add_argument("--to", action="append", default=[], metavar="ADDRESS", help="send it there")

    def handle(self, *args: Any, email: bool, to: list[str], **options: Any) -> None:
        if not (waiting := queries.digest()):
            self.stdout.write("Nothing is waiting.")
            return
        text = render_to_string(
            "tribe_trust/mail/digest.txt", {"waiting": waiting, "site_url": settings().SITE_URL.rstrip("/")}
        )
        if not (email or to):
            self.stdout.write(text)
            return
        if not (addresses := {*to, *(_moderators() if email else ())}):
            raise CommandError("No moderator has an email address. Name one with --to.")
        for address in sorted(addresses):
            send_mail(_("Waiting for moderators"), text, None, [address])
        self.stdout.write(f"Emails sent: {len(addresses)}")


def _moderators() -> list[str]:
    users = get_user_model()._default_manager.all()
    if any(field.name == "is_staff" for field in users.model._meta.fields):
        users = users.filter(is_staff=True)
    moderators = (user for user in users.iterator() if user.has_perm(SETTLE) or user.has_perm(MODERATE))
    return list(filter(None, map(address_of, moderators)))
