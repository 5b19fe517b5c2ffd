"""Sixteen processes that vote on one proposition, as themselves and as one shared source."""

import logging
import multiprocessing
import sys

import django

WRITERS, ROUNDS = 16, 3


def vote(number):
    from tribe_trust import services

    errors = []
    handler = logging.Handler(logging.ERROR)
    handler.emit = errors.append
    logging.getLogger("tribe_trust").addHandler(handler)
    for turn in range(ROUNDS):
        services.cast("t", f"w{number}-{turn}", "hot", "a")
        services.cast("t", "shared", "hot", "abc"[(number + turn) % 3])
        services.cast("t", "shared", f"own-{number}", "b")
    sys.exit(errors[0].getMessage() if errors else 0)


if __name__ == "__main__":
    django.setup()
    import tribe_trust.services.refit  # noqa: F401  (once here, instead of in each process)

    processes = [multiprocessing.get_context("fork").Process(target=vote, args=[n]) for n in range(WRITERS)]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    sys.exit(any(process.exitcode for process in processes))
