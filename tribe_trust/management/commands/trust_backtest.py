import math
from argparse import ArgumentParser
from typing import Any

from tribe_trust import queries
from tribe_trust.common.commands.base import TrustCommand
from tribe_trust.core.attacks import ATTACKS
from tribe_trust.core.backtest import CONFIDENCE, DEFAULT, Trial, backtest
from tribe_trust.core.kinds import KINDS


class Command(TrustCommand):
    help = (
        "Replay a topic's history and compare how well each method foresees its verdicts, "
        "and its later ratings or votes. It changes nothing."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--topic", required=True, metavar="NAME")
        add(
            "--attack",
            nargs="+",
            default=[],
            choices=[*ATTACKS, "all"],
            metavar="NAME",
            help=f"also replay it under these attacks: {', '.join(ATTACKS)}, or all",
        )
        add(
            "--kind",
            choices=list(KINDS),
            help="replay it as this kind, to see what changing to it would give",
        )
        add("--rounds", type=int, default=10, help="how often the methods learn again (10)")
        add(
            "--verdict-share",
            type=float,
            default=1.0,
            metavar="SHARE",
            help="let the methods learn from only this share of the earlier verdicts (1)",
        )
        add("--seed", type=int, default=0, help="for attacks, and to order what has no time")

    def handle(self, *args: Any, topic: str, attack: list[str], **options: Any) -> None:
        facts: dict[str, Any] = dict(queries.facts(topic))
        # These are known with hindsight, and only the default would gain by them.
        for hindsight in ("vouched", "cleared", "fake", "traits", "identifiers"):
            del facts[hindsight]
        facts |= {name: options[name] for name in ("rounds", "verdict_share", "seed")}
        facts["kind"] = options["kind"] or facts["kind"]
        timed = any(time is not None for time in facts["opinions"]["time"])
        for name in [None, *(ATTACKS if "all" in attack else dict.fromkeys(attack))]:
            with self.progress("Replaying", "rounds") as bar:
                trials = backtest(**facts, attack=name, progress=bar.update)
            if name:
                self.stdout.write(f"\nUnder the attack '{name}': {ATTACKS[name].about}")
            else:
                order = "in time order" if timed else "in random order, as its opinions have no times"
                self.stdout.write(f"Replayed '{topic}' {order}. Lower is better.")
            for trial in trials:
                self._print(trial)

    def _print(self, trial: Trial) -> None:
        write = self.stdout.write
        title, (first, second) = f"{trial.cases:,} {trial.task}", trial.measures
        write(f"\n{title:26}{first:>12}{second:>13}   against {DEFAULT} ({CONFIDENCE:.0%})")
        for score in trial.scores:
            margin = f"± {score.margin:.4f}" if math.isfinite(score.margin) else "(too few to tell)"
            gap = "" if score.method == DEFAULT else f"   {0 - score.lead:+.4f} {margin}"
            write(f"{score.method:26}{score.error:12.4f}{score.second:13.4f}{gap}")
        write(trial.finding())
