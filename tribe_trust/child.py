"""The program that the default worker starts for a large run. See `common.jobs.children`."""

import os
import signal
import sys
from contextlib import suppress

NICENESS = 10


def _give_way() -> None:
    """To the host's requests, as far as the system allows: a low priority, and one core left to them."""
    with suppress(AttributeError, OSError):
        os.nice(NICENESS)
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, cores[1:] or cores)


def main(job: str, digest: str, *listened: str) -> None:
    # The parent reads this pipe only until we are ready, so what the site prints goes to stderr.
    pipe = os.dup(1)
    os.dup2(2, 1)
    # Ctrl-C on a server ends it without a traceback. Its marks remain.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    _give_way()

    def say_ready() -> None:
        with suppress(BrokenPipeError):
            os.write(pipe, b"\nready\n")

    import django

    django.setup()
    from tribe_trust.common.jobs.children import serve

    serve(job, digest, listened, say_ready)


if __name__ == "__main__":
    main(*sys.argv[1:])
