import math
from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from tribe_trust import queries
from tribe_trust.common.commands.files import ImportCommand
from tribe_trust.common.files.options import ReadOptions
from tribe_trust.core.attacks import ATTACKS
from tribe_trust.core.backtest import CONFIDENCE, NothingToPredict, Trial, backtest
from tribe_trust.core.kinds import KINDS, Kind, kind_of
from tribe_trust.core.risk_backtest import backtest_risk
from tribe_trust.exceptions import InvalidInput
from tribe_trust.exchange.tables import read_table
from tribe_trust.queries.risks import decisions

EVIDENCE = ("traits", "identifiers")
# The files that may come with a file of opinions. A topic has its own.
FOR_EVERY_FILE = ("missing", "literal", "repeats", "dates", "zone")
COMPANIONS = ("verdicts", "authors", *EVIDENCE)

Facts = dict[str, Any]


class Command(ImportCommand):
    help = (
        "Replay a topic's history, or a file of opinions, and compare how well each method foresees its "
        "verdicts, its later ratings or votes, and which accounts were marked fake. It changes nothing."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("file", nargs="?", metavar="FILE", help="opinions: a path, or - for standard input")
        add("--topic", metavar="NAME", help="replay this stored topic instead of a file")
        add(
            "--marks",
            metavar="FILE",
            help="the accounts that were found fake or genuine, in place of a topic's own",
        )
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
        add = parser.add_argument_group("for a file").add_argument
        add("--scale", nargs=2, type=float, metavar=("LOW", "HIGH"), help="answers are ratings")
        for name in COMPANIONS:
            add(f"--{name}", metavar="FILE", help=f"a file of {name}, as for trust_import")
        self.add_reading_arguments(parser)

    def handle(self, *args: Any, file: str | None, topic: str | None, **options: Any) -> None:
        if (file is None) == (topic is None):
            raise CommandError("Give either a FILE or --topic.")
        facts = self._from_files(str(file), options) if topic is None else self._from_topic(topic, options)
        facts |= {name: options[name] for name in ("rounds", "seed")}
        marks = facts.pop("marks")
        # Only the default could use these, so they play no part in comparing it with the others.
        evidence = {name: facts.pop(name, None) for name in EVIDENCE}
        timed = any(time is not None for time in facts["opinions"].get("time", ()))
        order = "in time order" if timed else "in random order, as its opinions have no times"
        heading = f"Replayed '{topic or file}' {order}. Lower is better."
        try:
            self._replay_opinions(facts, heading, options["attack"], options["verdict_share"])
        except NothingToPredict as error:
            if marks is None:
                raise
            self.stdout.write(f"{heading}\n\nOf its results, {error}.")
        if marks is not None:
            self._replay_marks(facts | evidence | {"marks": marks}, asked=bool(options["marks"]))

    def _from_topic(self, topic: str, options: dict[str, Any]) -> Facts:
        if unused := [name for name in ("scale", *COMPANIONS) if options[name]]:
            raise CommandError(f"--{unused[0]} is for a file, not for --topic.")
        facts: Facts = dict(queries.facts(topic))
        facts["kind"] = options["kind"] or facts["kind"]
        # These are known with hindsight. Risk is given them one round at a time.
        for hindsight in ("vouched", "cleared", "fake"):
            del facts[hindsight]
        if options["marks"]:
            reading = self.read_options(options)
            return facts | {"marks": self._read(options["marks"], "marks", kind_of(None), reading)}
        if self.read_options(options).given:
            raise CommandError("The options for reading a file need a FILE or --marks.")
        voters = set(facts["opinions"]["source"])
        return facts | {"marks": decisions(topic, voters)}

    def _from_files(self, file: str, options: dict[str, Any]) -> Facts:
        kind, reading = kind_of(options["kind"], None, options["scale"]), self.read_options(options)
        # These options name no column, so they also answer questions about the other files.
        shared = ReadOptions(**{name: getattr(reading, name) for name in FOR_EVERY_FILE})
        return {
            "kind": kind.name,
            "scale": options["scale"],
            "opinions": self._read(file, "opinions", kind, reading),
            **{
                name: options[name] and self._read(options[name], name, kind, shared)
                for name in ("marks", *COMPANIONS)
            },
        }

    def _read(self, file: str, name: str, kind: Kind, reading: ReadOptions) -> Any:
        try:
            table, notes = read_table(file, name, kind, reading)
        except InvalidInput as error:
            raise CommandError(f"In the file of {name}: {error}") from error
        for note in notes:
            self.stdout.write(note)
        return table

    def _replay_opinions(self, facts: Facts, heading: str, attacks: list[str], verdict_share: float) -> None:
        for name in [None, *(ATTACKS if "all" in attacks else dict.fromkeys(attacks))]:
            with self.progress("Replaying", "rounds") as bar:
                trials = backtest(**facts, attack=name, verdict_share=verdict_share, progress=bar.update)
            self.stdout.write(f"\nUnder the attack '{name}': {ATTACKS[name].about}" if name else heading)
            for trial in trials:
                self._print(trial)

    def _replay_marks(self, facts: Facts, *, asked: bool) -> None:
        try:
            with self.progress("Replaying decisions", "rounds") as bar:
                trial = backtest_risk(**facts, progress=bar.update)
        except NothingToPredict as error:
            if asked:
                raise
            self.stdout.write(f"\nOf its accounts, {error}.")
        else:
            self.stdout.write("\nWhich accounts are fake, as learned from the earlier decisions:")
            self._print(trial)

    def _print(self, trial: Trial) -> None:
        write = self.stdout.write
        title, (first, second) = f"{trial.cases:,} {trial.task}", trial.measures
        write(f"\n{title:26}{first:>12}{second:>13}   against {trial.default} ({CONFIDENCE:.0%})")
        for score in trial.scores:
            margin = f"± {score.margin:.4f}" if math.isfinite(score.margin) else "(too few to tell)"
            # Subtracting from 0 keeps a tie from being printed as -0.
            gap = "" if score.method == trial.default else f"   {0 - score.lead:+.4f} {margin}"
            write(f"{score.method:26}{score.error:12.4f}{score.second:13.4f}{gap}")
        write(trial.finding())
