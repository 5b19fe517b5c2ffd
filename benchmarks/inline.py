"""What votes cost with no worker, while they carry a large topic's refit along.

python -m benchmarks.inline [--opinions 200000] [--database sqlite|postgres]
"""

import argparse
from functools import partial

import numpy as np

from benchmarks.harness import filled_topic, seconds, site


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--opinions", type=int, default=200_000)
    parser.add_argument("--database", choices=["sqlite", "postgres"], default="sqlite")
    options = parser.parse_args()
    with site(options.database):
        from tribe_trust import services
        from tribe_trust.models import Fit

        filled_topic("t", options.opinions)
        (fit,) = services.revise()
        services.request_refit("t")
        times = []
        while Fit.objects.filter(version=fit.version).exists():
            times.append(
                1000 * seconds(partial(services.cast, "t", f"new{len(times)}", f"p{len(times)}", "yes"))
            )
        *steps, last = times
        print(f"{len(times)} votes: p50 {np.median(steps):.0f} ms, longest {max(steps):.0f} ms")
        print(f"the one that published the refit: {last:.0f} ms")


if __name__ == "__main__":
    main()
