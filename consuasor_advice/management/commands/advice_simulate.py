from argparse import ArgumentParser
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.core.management.base import CommandError

from tribe_trust.common.commands.base import TrustCommand

if TYPE_CHECKING:
    from consuasor_advice.core.simulation import Curves

FORMATS = (".png", ".svg", ".pdf")
STYLES = {
    "random": ("#888888", ":"),
    "eigentrust": ("#e69f00", "--"),
    "thompson": ("#009e73", "-."),
    "consuasor": ("#cc79a7", "-"),
    "adaptive": ("#0072b2", "-"),
}


class Command(TrustCommand):
    help = "Run the CONSUASOR paper's experiment, with fixed and with redrawn advice. It uses no stored data."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--runs", type=int, default=5, help="random worlds for each case (5)")
        parser.add_argument("--steps", type=int, default=100, help="pieces of advice taken in each (100)")
        parser.add_argument("--seed", type=int, default=0)
        parser.add_argument(
            "--plot", type=Path, metavar="FILE", help="draw the paper's figure 1: PNG, SVG or PDF"
        )

    def handle(
        self, *args: Any, runs: int, steps: int, seed: int, plot: Path | str | None, **options: Any
    ) -> None:
        from consuasor_advice.core.simulation import CASES, STRATEGIES, simulate

        if plot:
            _check_can_draw(Path(plot))
        with self.progress("Simulating", "runs", 2 * len(CASES) * runs) as bar:
            panels = list(simulate(runs=runs, steps=steps, seed=seed, advance=bar.update))
        self.stdout.write(f"Mean success over {steps} steps and {runs} runs, ± its standard error")
        self.stdout.write(f"{'advice':9}{'case':28}" + "".join(f"{name:>12}" for name in STRATEGIES))
        for panel in panels:
            means = (success.mean(1) for success in panel.success.values())
            cells = (
                f"{run.mean():.2f}" + (f"±{run.std(ddof=1) / runs**0.5:.2f}" if runs > 1 else "")
                for run in means
            )
            self.stdout.write(
                f"{_advice(panel):9}{panel.case!s:28}" + "".join(f"{cell:>12}" for cell in cells)
            )
        if plot:
            _draw(panels, Path(plot))
            self.stdout.write(f"Drew {plot}.")


def _advice(panel: "Curves") -> str:
    return "redrawn" if panel.redrawn else "fixed"


def _check_can_draw(path: Path) -> None:
    if not find_spec("matplotlib"):
        raise CommandError("--plot needs matplotlib: pip install 'django-tribe-trust[plot]'")
    if path.suffix.lower() not in FORMATS:
        raise CommandError(f"--plot takes a file that ends in {', '.join(FORMATS)}")
    if not path.parent.is_dir():
        raise CommandError(f"There is no folder {path.parent}.")


def _draw(panels: "list[Curves]", path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(13, 6.5), layout="constrained")
    grid = figure.subplots(2, len(panels) // 2, sharex=True, sharey=True)
    for axes, panel in zip(grid.flat, panels, strict=True):
        for strategy, (colour, line) in STYLES.items():
            curve = panel.running_mean(strategy)
            axes.plot(range(1, len(curve) + 1), curve, line, color=colour, label=strategy)
        axes.set_title(f"{panel.case}\n{_advice(panel)} advice", fontsize=10)
        axes.set(ylim=(0, 1), xlabel="Step", ylabel="Mean success so far")
        axes.label_outer()
        axes.grid(alpha=0.3)
    handles, labels = grid.flat[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=len(labels), frameon=False)
    figure.suptitle("Success over time")
    try:
        figure.savefig(path)
    except OSError as error:
        raise CommandError(f"Could not write {path}: {error.strerror}") from error
