"""A throwaway site and skewed votes, for the benchmarks that need a database."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import django
import numpy as np
from django.core.management import call_command
from django.db import connection, connections
from django.db.backends.base.base import BaseDatabaseWrapper

from config import servers


@contextmanager
def site(database: str = "postgres", *, celery: bool = False, settings: str = "") -> Iterator[Path]:
    """Sets Django up, for this process and those it starts. `settings` is code to add to the demo's."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tribe-trust-benchmark-")))
        for name in ("DATABASE_URL", "CELERY_BROKER_URL"):
            os.environ.pop(name, None)
        if database == "postgres":
            os.environ["DATABASE_URL"] = stack.enter_context(servers.postgres())
        if celery:
            os.environ["CELERY_BROKER_URL"] = stack.enter_context(servers.redis())
            import config.celery  # noqa: F401
        (folder / "benchmark_settings.py").write_text(
            f"from config.settings import *\nALLOWED_HOSTS += ['testserver']\n{settings}\n"
        )
        sys.path.insert(0, str(folder))
        os.environ |= {
            "DEMO_DIR": str(folder),
            "DJANGO_SETTINGS_MODULE": "benchmark_settings",
            "PYTHONPATH": os.pathsep.join([str(folder), os.getcwd()]),
            "C_FORCE_ROOT": "1",
        }
        django.setup()
        call_command("migrate", verbosity=0)
        from tribe_trust.common.jobs.embedded import embedded

        # The worker must end before its database does.
        stack.callback(embedded.finish)
        yield folder


def use_new_database(name: str, folder: Path) -> BaseDatabaseWrapper:
    """Makes an empty, migrated database the default one, and returns its connection."""
    if connection.vendor == "postgresql":
        connection.cursor().execute(f"CREATE DATABASE {name}")
    database = connections["default"] = connection.copy()
    database.settings_dict["NAME"] = folder / name if connection.vendor == "sqlite" else name
    call_command("migrate", run_syncdb=True, verbosity=0)
    return database


@contextmanager
def gunicorn(workers: int = 1) -> Iterator[tuple[int, subprocess.Popen]]:
    """Serves the site on this machine. Yields the port, once it answers, and gunicorn's own process."""
    port = servers.free_port()
    options = [f"--workers={workers}", f"--bind=127.0.0.1:{port}", "--log-level=warning"]
    with servers.running([sys.executable, "-m", "gunicorn", "config.wsgi", *options]) as process:
        servers.wait_until(lambda: servers.listening(port), "gunicorn")
        yield port, process


def skewed_votes(
    count: int, answers: Sequence[object] = ("yes", "no"), *, seed: int | None = None, prefix: str = ""
) -> tuple[dict[str, list], dict[str, list]]:
    """Opinions and verdicts. A few sources and propositions get most votes, and a fifth of sources guess."""
    rng = np.random.default_rng(seed)
    sources, propositions = max(20, count // 20), max(10, count // 20)
    draws = [
        (size * rng.random(2 * count) ** skew).astype(int) for size, skew in ((sources, 3), (propositions, 2))
    ]
    pair = rng.permutation(np.unique(draws[0] * propositions + draws[1]))[:count]
    source, proposition = np.divmod(pair, propositions)
    truth = rng.integers(len(answers), size=propositions)
    careful = rng.random(len(pair)) < np.where(rng.random(sources) < 0.2, 0, 0.8)[source]
    said = np.where(careful, truth[proposition], rng.integers(len(answers), size=len(pair)))
    labels, settled = np.array(answers, object), np.flatnonzero(rng.random(propositions) < 0.1)
    opinions = {
        "source": [f"{prefix}s{each}" for each in source.tolist()],
        "proposition": [f"p{each}" for each in proposition.tolist()],
        "answer": labels[said].tolist(),
    }
    return opinions, {
        "proposition": [f"p{each}" for each in settled],
        "answer": labels[truth[settled]].tolist(),
    }


def analyse() -> None:
    """What autovacuum would have done on a site that grew over time."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")


def filled_topic(
    name: str, count: int, seed: int | None = None, *, timed: bool = False
) -> tuple[dict[str, list], dict[str, list]]:
    """A yes/no topic with votes and verdicts, not yet revised."""
    from tribe_trust import services
    from tribe_trust.common import jobs

    opinions, verdicts = skewed_votes(count, seed=seed, prefix=name)
    if timed:
        opinions["time"] = (
            time.time() - 1e7 * np.random.default_rng(seed).random(len(opinions["source"]))
        ).tolist()
    with jobs.postponed():
        services.create_topic(name, answers=["yes", "no"])
        services.record_opinions(name, opinions)
        services.record_verdicts(name, verdicts)
    analyse()
    return opinions, verdicts
