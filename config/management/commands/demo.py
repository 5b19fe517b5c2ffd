import secrets
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import BaseCommand, call_command

from config import demo_advice, demo_trust, servers
from config.forum import history
from config.forum.models import Post
from tribe_trust.common import jobs
from tribe_trust.common.db.transactions import write
from tribe_trust.models import Topic

USUAL_PORT = 8000


class Command(BaseCommand):
    help = "Set up the demo site with a made-up community, and serve it on loopback."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--port", type=int, help=f"by default {USUAL_PORT}, or a free one if that is taken"
        )
        parser.add_argument("--no-serve", action="store_false", dest="serve", help="only set it up")

    def handle(self, *args: Any, port: int | None, serve: bool, **options: Any) -> None:
        call_command("migrate", verbosity=0)
        report = settings.STATE_DIR / "report.txt"
        if not Topic.objects.filter(name=demo_trust.SCAMS).exists():
            with jobs.postponed(), write():
                report.write_text(f"{demo_trust.populate()}\n\n{demo_advice.populate()}\n")
        if not Post.objects.exists():
            with jobs.postponed(), write(), report.open("a") as file:
                file.write(f"\n{history.populate()}\n")
        jobs.drain()
        if report.exists():
            self.stdout.write(report.read_text())

        password = secrets.token_urlsafe(12)
        moderator, _ = User.objects.get_or_create(
            username="moderator", defaults={"is_staff": True, "is_superuser": True}
        )
        moderator.set_password(password)
        moderator.save()
        port = port or (servers.free_port() if servers.listening(USUAL_PORT) else USUAL_PORT)
        site = f"http://127.0.0.1:{port}/"
        self.stdout.write(f"\nForum: {site}\nAdmin: {site}admin/\nUser: moderator\nPassword: {password}\n")
        self.stdout.flush()
        if serve:
            call_command("runserver", f"127.0.0.1:{port}", insecure_serving=True, use_reloader=False)
