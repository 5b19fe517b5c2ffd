"""Times a check of a file against its import, for both apps, and then replacing and undoing that import.

python -m benchmarks.import_checks [--rows 200000] [--database sqlite]

No scores are computed meanwhile. Each share is that of the check in the time of the import that it foretells.
"""

import argparse
import random
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.harness import site
from benchmarks.imports import votes_file
from benchmarks.timing import seconds

CORRECTED_SHARE = 0.01


def experiences_file(folder: Path, count: int, *, ids: bool) -> Path:
    rng = random.Random(0)
    with (path := folder / f"experiences-{ids}.csv").open("w") as file:
        file.write("adviser,advisee,goal,plan,committed,outcome" + ",id" * ids + "\n")
        for row in range(count):
            offer = (
                f"coach-{rng.randrange(50)},user:{rng.randrange(count // 20)},fit,plan-{rng.randrange(500)}"
            )
            stages = f"{rng.choice(['yes', 'no'])},{rng.choice(['yes', 'no'])}"
            file.write(f"{offer},{stages}" + f",row-{row}" * ids + "\n")
    return path


def corrected(path: Path) -> Path:
    """The file, with a few of its yeses turned into noes."""
    rng = random.Random(1)
    with path.open() as lines, (copy := path.with_suffix(".corrected.csv")).open("w") as file:
        file.writelines(
            each.replace("yes", "no") if rng.random() < CORRECTED_SHARE else each for each in lines
        )
    return copy


def another(path: Path) -> Path:
    """As many rows again, from other people."""
    copy = path.with_suffix(".another.csv")
    copy.write_text(path.read_text().replace("user:", "guest:").replace("row-", "more-"))
    return copy


def compare(label: str, run: Callable[..., Any]) -> Any:
    """Returns what the import gave."""
    done = []
    check, real = (seconds(lambda dry=dry: done.append(run(dry_run=dry))) for dry in (True, False))
    print(f"  {label}: {real:.2f} s, and its check {check:.2f} s, a share of {check / real:.2f}", flush=True)
    return done[-1]


def measure(title: str, importer: Callable[..., Any], undo: Callable[..., Any], path: Path) -> None:
    print(title)
    first = compare("import", partial(importer, path, path.stem))
    second = compare("replace", partial(importer, corrected(path), path.stem, replaces=first.number))
    compare("add a second file", partial(importer, another(path), path.stem, add=True))
    compare("undo", partial(undo, second.number))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--database", choices=("postgres", "sqlite"), default="postgres")
    arguments = parser.parse_args()
    with site(arguments.database, settings="TRIBE_TRUST = {'WORKER': 'cron'}") as folder:
        from consuasor_advice import services as advice
        from consuasor_advice.exchange.tables import import_experiences
        from tribe_trust import services
        from tribe_trust.exchange.statements import import_statements

        rows = arguments.rows
        # The first use of either app loads its libraries.
        import_statements(votes_file(folder, 100), "warm")
        import_experiences(experiences_file(folder, 100, ids=True), "warm")
        measure(f"{rows:,} votes", import_statements, services.undo_import, votes_file(folder, rows))
        for ids in (True, False):
            title = f"{rows:,} experiences {'with' if ids else 'without'} ids"
            measure(title, import_experiences, advice.undo_import, experiences_file(folder, rows, ids=ids))


if __name__ == "__main__":
    main()
