from argparse import ArgumentParser
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from django.core.management.base import CommandError

from consuasor_advice import limits, queries
from consuasor_advice.conf import settings
from consuasor_advice.exchange.stages import checking
from consuasor_advice.exchange.tables import EXPERIENCES
from consuasor_advice.management.gains import gain_table
from consuasor_advice.models import Domain
from consuasor_advice.queries.vocabularies import vocabulary
from consuasor_advice.sets import NOTHING
from tribe_trust.common.commands.files import ImportCommand
from tribe_trust.common.files.layout import Batch
from tribe_trust.common.files.reader import read_whole
from tribe_trust.exceptions import InvalidRows
from tribe_trust.queries import discounted_sources

if TYPE_CHECKING:
    from consuasor_advice.core.backtest import Backtest

FILE_OPTIONS = ("actions", "goals", "success")


class Command(ImportCommand):
    help = (
        "Replay a domain's history, or a file of experiences, predicting each before it is learned. "
        "It changes nothing."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("file", nargs="?", metavar="FILE", help="a path, or - for standard input")
        add("--domain", metavar="NAME", help="replay this stored domain instead of a file")
        add("--method", choices=Domain.Method.values, help="run only this method")
        add("--last", type=int, metavar="ROWS", help="predict only so many of the latest results (20000)")
        add("--batch", type=int, metavar="ROWS", help="learn so many at a time; 1 is exact, and slow")
        add = parser.add_argument_group("for a file").add_argument
        add("--actions", metavar="ONTOLOGY", help="a stored ontology of actions")
        add("--goals", metavar="ONTOLOGY", help="a stored ontology of goals")
        add(
            "--success",
            action="append",
            metavar="OUTCOME",
            help="an outcome that meets the goal; all others fail",
        )
        self.add_reading_arguments(parser)

    def handle(self, *args: Any, file: str | None, domain: str | None, **options: Any) -> None:
        if (file is None) == (domain is None):
            raise CommandError("Give either a FILE or --domain.")
        if domain is not None:
            if unused := [name for name in FILE_OPTIONS if options[name]]:
                raise CommandError(f"--{unused[0]} is for a file, not for --domain.")
            if self.read_options(options).given:
                raise CommandError("The options for reading a file need a FILE, and are not for --domain.")
            past = queries.history(domain)._asdict()
            self._report(self._replay(options, **past, reporters=discounted_sources(), strict=False))
            return
        ontologies = {
            name: vocabulary(queries.get_ontology(options[name]))
            for name in ("actions", "goals")
            if options[name]
        }
        rows = self._read(str(file), options)
        try:
            result = self._replay(options, rows.table, half_life_days=settings().HALF_LIFE_DAYS, **ontologies)
        except InvalidRows as error:
            raise rows.locate(error) from None
        self._report(result)

    def _read(self, file: str, options: Mapping[str, Any]) -> Batch:
        reading = self.read_options(options)
        # Naming the outcomes that succeed says that the column holds outcomes.
        named = replace(reading, literal=[*reading.literal, *(options["success"] or ())])
        ontologies = {
            name: queries.get_ontology(options[name]) for name in ("actions", "goals") if options[name]
        }
        layout = checking(EXPERIENCES, named, Domain(**ontologies))
        rows, notes = read_whole(file, layout, reading, most_rows=limits.BACKTEST_ROWS)
        for note in notes:
            self.stdout.write(note)
        table = rows.table
        for stage in ("committed", "executed", "outcome"):
            table.setdefault(stage, [None] * len(rows.lines))
        if wins := set(options["success"] or ()):
            if absent := sorted(wins.difference(table["outcome"])):
                raise CommandError(f"No row has the outcome {absent[0]!r}.")
            table["outcome"] = [
                goal if outcome in wins else outcome and NOTHING
                for goal, outcome in zip(table["goal"], table["outcome"], strict=True)
            ]
        return rows

    def _replay(self, options: Mapping[str, Any], experiences: Mapping[str, Any], **given: Any) -> "Backtest":
        from consuasor_advice.core.backtest import backtest

        given |= {name: options[name] for name in ("last", "batch") if options[name] is not None}
        if options["method"]:
            given["methods"] = [options["method"]]
        with self.progress("Replaying", "rows") as bar:

            def advance(done: int, total: int) -> None:
                bar.total = total
                bar.update(done - bar.n)

            result = backtest(experiences, progress=advance, **given)
        if not options["method"] and "consuasor" not in result.predictions:
            self.stdout.write(
                "Left out consuasor, which is slow on so many plans; --method consuasor runs it."
            )
        return result

    def _report(self, result: "Backtest") -> None:
        write, first = self.stdout.write, next(iter(result.predictions))
        write(
            f"Predicted {len(result.rows):,} experiences, with a mean success of {result.success.mean():.3f}."
        )
        write(f"\n{'Lower is better':18}{'Brier':>8}  against {first}, ± standard error")
        for name in sorted(result.predictions, key=result.brier):
            gap = "" if name == first else "  {:+.4f} ± {:.4f}".format(*result.gap(name, first))
            write(f"{name:18}{result.brier(name):8.4f}{gap}")
        write(f"\nCalibration of {first}\n{'predicted':>9}{'observed':>10}{'rows':>8}")
        for count, predicted, observed in result.calibration(first):
            write(f"{predicted:9.2f}{observed:10.2f}{count:8,}")
        if result.picks:
            write(
                "\nOf the offers shown together, the success of each method's first and of the site's first"
            )
            write(gain_table(result.picks))
            write(
                "This leaves out the offers that were not shown, so it understates the gain. "
                "In shadow mode, advice_holdout estimates the whole of it."
            )
        if result.policy:
            write("\nSuccess per offer if everyone had had each order, from the logged chances")
            write(gain_table({"as logged": result.policy}))
        if not (result.picks or result.policy):
            write(
                "\nA Brier score does not show a gain over the site's own order. For that, record priors or "
                "rerank in shadow mode."
            )
