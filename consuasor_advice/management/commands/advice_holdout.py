from argparse import ArgumentParser
from typing import Any

from consuasor_advice import queries, services
from consuasor_advice.management.gains import gain_table
from consuasor_advice.models import Domain
from tribe_trust.common.commands.base import TrustCommand


class Command(TrustCommand):
    help = "Print what reranking gains over the site's own order, at each stage, by the domain's holdout."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--domain", required=True, metavar="NAME")
        parser.add_argument("--share", type=float, help="first set the share of people who are held out")
        parser.add_argument(
            "--restart", action="store_true", help="first start afresh, which ends a fallback"
        )

    def handle(self, *args: Any, domain: str, share: float | None, restart: bool, **options: Any) -> None:
        stored, write = queries.get_domain(domain), self.stdout.write
        if share is not None:
            services.save_domain(stored, holdout=share)
        if restart:
            services.restart_trial(stored)
        report = queries.holdout(domain)
        if stored.mode == Domain.Mode.SHADOW:
            write("The domain is in shadow mode, so everyone gets the site's order. Try advice_backtest.")
        if not report.share:
            write("Nobody is held out. Start with --share 0.1.")
            return
        write(
            f"Since {report.since:%Y-%m-%d %H:%M}, {report.reranked_people:,} people got reranked lists "
            f"and {report.held_out_people:,} kept the site's order."
        )
        write(
            gain_table({each.stage: each for each in report.stages}) if report.stages else "That is too few."
        )
        if report.falls_back:
            write("Reranking was losing, so everyone now gets the site's order. --restart tries again.")
