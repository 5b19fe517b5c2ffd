from argparse import ArgumentParser
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from tribe_trust.common.columns import Floats
from tribe_trust.common.commands.base import TrustCommand
from tribe_trust.core.paper.simulation import LIAR_LEAVING, LIAR_SHARES, simulate

LINES = {
    "consensus": ("Consensus only", "s", "#999999"),
    "discounting": ("Consensus with discounting", "^", "#e69f00"),
    "brs": ("BRS", "v", "#cc79a7"),
    "travos": ("TRAVOS", "D", "#56b4e9"),
    "tribe": ("TRIBE", "o", "#000000"),
    "adaptive": ("Adaptive", "*", "#009e73"),
}
PAPER_FIGURES = {share: number for number, share in enumerate(LIAR_SHARES, 2)}


class Command(TrustCommand):
    help = "Run the TRIBE paper's simulation of liars who whitewash. It does not use the database."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--liars", type=float, nargs="+", default=LIAR_SHARES, help="shares of liars (0.1 to 0.9)")
        add(
            "--leaving",
            type=float,
            nargs="+",
            default=LIAR_LEAVING,
            help="a liar's chance to leave (0.1 to 1)",
        )
        add("--runs", type=int, default=10, help="simulations per cell (10)")
        add("--seed", type=int, default=0)
        add("--adaptive", action="store_true", help="also run the default method, which takes minutes")
        add("--figures", type=Path, metavar="FOLDER", help="draw the paper's figures 2 to 10 there")

    def handle(self, *args: Any, runs: int, seed: int, adaptive: bool, **options: Any) -> None:
        liars, leaving = sorted(set(options["liars"])), sorted(set(options["leaving"]))
        folder = options["figures"]
        if folder and not find_spec("matplotlib"):
            raise CommandError("Figures need matplotlib: pip install 'django-tribe-trust[plot]'")
        with self.progress("Simulating", "runs", len(liars) * len(leaving) * runs) as bar:
            errors = simulate(liars, leaving, runs=runs, seed=seed, adaptive=adaptive, progress=bar.update)
        self._print(errors, liars, leaving)
        if folder:
            try:
                Path(folder).mkdir(parents=True, exist_ok=True)
                for row, share in enumerate(liars):
                    self._draw(
                        {name: grid[row] for name, grid in errors.items()}, share, leaving, Path(folder)
                    )
            except OSError as error:
                raise CommandError(f"Cannot write the figures: {error}") from error

    def _print(self, errors: dict[str, Floats], liars: list[float], leaving: list[float]) -> None:
        write = self.stdout.write
        write("Mean absolute error, by the share of liars and their chance of leaving at each step.")
        for row, share in enumerate(liars):
            write(f"\n{f'{share:.0%} liars':13}" + "".join(f"{chance:7g}" for chance in leaving) + "   mean")
            for name, grid in errors.items():
                write(f"{name:13}" + "".join(f"{error:7.3f}" for error in [*grid[row], grid[row].mean()]))

    def _draw(self, errors: dict[str, Floats], share: float, leaving: list[float], folder: Path) -> None:
        from matplotlib.figure import Figure

        figure = Figure(figsize=(6.4, 4.6), layout="constrained")
        axes = figure.subplots()
        for name, line in errors.items():
            label, marker, colour = LINES[name]
            axes.plot(leaving, line, label=label, marker=marker, color=colour, clip_on=False)
        axes.set(
            title=f"{share:.0%} liars", xlabel="A liar's chance of leaving", ylabel="Mean absolute error"
        )
        axes.set_ylim(0, 1.08 * max(line.max() for line in errors.values()))
        axes.grid(alpha=0.3)
        figure.legend(loc="outside lower center", ncols=3, frameon=False)
        name = f"figure-{PAPER_FIGURES[share]}" if share in PAPER_FIGURES else f"liars-{share:g}"
        figure.savefig(path := folder / f"{name}.png", dpi=150)
        self.stdout.write(f"Drew {path}")
