"""The peak memory of each stage of one refit, in a fresh process, for each opinion.

python -m benchmarks.memory [--opinions 2000000] [--database sqlite|postgres]
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

import django

from benchmarks.harness import filled_topic, site

MEMORY = 16 * 2**30


def resident(field: str) -> int:
    return 1024 * int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0])


def measure(opinions: int) -> None:
    django.setup()
    from tribe_trust import queries
    from tribe_trust.queries.fitted import Fitted, model_of
    from tribe_trust.queries.loading import load_whole
    from tribe_trust.services.publishing import Publication

    topic, idle, peaks, began = queries.get_topic("t"), resident("VmRSS"), [], time.perf_counter()

    def report(stage: str) -> None:
        nonlocal began
        peaks.append((resident("VmHWM") - idle) / opinions)
        print(f"{stage}: {time.perf_counter() - began:.1f} s, at most {peaks[-1]:.0f} bytes an opinion")
        # Linux then counts the peak afresh.
        Path("/proc/self/clear_refs").write_text("5")
        began = time.perf_counter()

    publication = Publication(topic, exact=True)
    loaded = load_whole(topic, lambda size: None)
    report("load")
    learned = model_of(topic).fit(loaded.facts)
    report("fit")
    results, _ = Fitted(topic=topic, loaded=loaded, state=learned.state).conclude()
    report("conclude")
    publication.publish(loaded, learned, results)
    report("publish")
    print(f"16 GB fits {(MEMORY - idle) / max(peaks) / 1e6:.0f} million opinions")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--opinions", type=int, default=2_000_000)
    parser.add_argument("--database", choices=["sqlite", "postgres"], default="sqlite")
    options = parser.parse_args()
    with site(options.database, settings="TRIBE_TRUST = {'WORKER': 'cron'}"):
        filled_topic("t", options.opinions, seed=0, timed=True)
        code = f"from benchmarks.memory import measure; measure({options.opinions})"
        subprocess.run([sys.executable, "-c", code], check=True)


if __name__ == "__main__":
    main()
