from argparse import ArgumentParser
from typing import Any

from consuasor_advice import queries, services
from consuasor_advice.management.gains import gain_table
from consuasor_advice.models import Domain
from consuasor_advice.queries.trials import TrialReport
from tribe_trust.common.commands.base import TrustCommand

MOMENT = "%Y-%m-%d %H:%M"
WHO: dict[str, str] = {
    Domain.Mode.ON: (
        "{reranked_people:,} people got reranked lists and {held_out_people:,} kept the site's order."
    ),
    Domain.Mode.INTERLEAVE: (
        "{people:,} people got interleaved lists, which show the better order but overstate its gain."
    ),
    Domain.Mode.SHADOW: "{people:,} people got the site's order in shadow mode, so the gain is an estimate.",
}


class Command(TrustCommand):
    help = "Print what reranking gains over the site's own order, at each stage, in the domain's trial."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--domain", required=True, metavar="NAME")
        parser.add_argument("--share", type=float, help="first set the share of people who are held out")
        parser.add_argument(
            "--restart", action="store_true", help="first start afresh, which ends a fallback"
        )
        parser.add_argument("--past", action="store_true", help="print the trials that are over too")

    def handle(
        self, *args: Any, domain: str, share: float | None, restart: bool, past: bool, **options: Any
    ) -> None:
        stored = queries.get_domain(domain)
        if share is not None:
            services.save_domain(stored, holdout=share)
        if restart:
            services.restart_trial(stored)
        present = queries.holdout(domain)
        if present.since is None:
            self.stdout.write("Nobody is held out. Start with --share 0.1, or interleave.")
        else:
            self._report(present)
        for trial in queries.past_trials(domain) if past else ():
            self.stdout.write("")
            self._report(trial)

    def _report(self, trial: TrialReport) -> None:
        write, until = self.stdout.write, f" until {trial.until:{MOMENT}}" if trial.until else ""
        write(f"Since {trial.since:{MOMENT}}{until}, {WHO[trial.mode].format_map(vars(trial))}")
        gains = {each.stage: each for each in (*trial.stages, trial.value) if each}
        write(gain_table(gains) if gains else "That is too few.")
        if trial.value:
            write("Value is per person.")
        if trial.falls_back:
            write("Reranking was losing, so everyone now gets the site's order. --restart tries again.")
        elif trial.fell_back:
            write(f"It fell back to the site's order on {trial.fell_back:{MOMENT}}.")
        if trial.resumed:
            write(f"Late news showed a gain, so it resumed on {trial.resumed:{MOMENT}}.")
