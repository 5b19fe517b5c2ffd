"""Throwaway PostgreSQL and Redis servers on loopback, for the demo, the tests and the benchmarks."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_until(condition: Callable[[], object], what: str, seconds: float = 90) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Gave up waiting for {what}")
        time.sleep(0.05)


def postgres_programs() -> Path | None:
    """Debian keeps the server's programs off the PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return Path(found).resolve().parent if found else None


@contextmanager
def running(
    command: list[Any], stop: int = signal.SIGTERM, **options: Any
) -> Iterator["subprocess.Popen[bytes]"]:
    """A process that is ended, with its children, when the block is."""
    process = subprocess.Popen(command, start_new_session=True, **options)
    try:
        yield process
    finally:
        if process.poll() is None:
            # A process that is killed cannot pass that on to its children.
            (os.killpg if stop == signal.SIGKILL else os.kill)(process.pid, stop)
            try:
                process.wait(20)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()


@contextmanager
def postgres(*, durable: bool = True) -> Iterator[str]:
    """Yields the database's URL. Tests turn off `durable`, which skips waiting for the disk."""
    programs = postgres_programs()
    if programs is None:
        raise FileNotFoundError("PostgreSQL's initdb is not installed")
    port, password = free_port(), secrets.token_hex(16)
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="tribe-trust-postgres-") as folder:
        Path(folder, "password").write_text(password)
        if user:
            shutil.chown(folder, user)
        quiet: dict[str, Any] = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL}
        options = "-D data -U trust --pwfile password -A scram-sha-256 -E UTF8 --locale C --no-sync"
        subprocess.run([programs / "initdb", *options.split()], check=True, **quiet)
        options = f"-D data -h 127.0.0.1 -p {port} -k {folder} -c fsync={'on' if durable else 'off'}"
        ready = [str(programs / "pg_isready"), "-q", "-h", "127.0.0.1", "-p", str(port)]
        with running(
            [programs / "postgres", *options.split()], signal.SIGINT, stderr=subprocess.DEVNULL, **quiet
        ):
            wait_until(lambda: subprocess.run(ready).returncode == 0, "PostgreSQL")
            yield f"postgres://trust:{password}@127.0.0.1:{port}/postgres"


REDIS_PASSWORD = secrets.token_hex(16)


def redis_url(port: int) -> str:
    return f"redis://:{REDIS_PASSWORD}@127.0.0.1:{port}/0"


@contextmanager
def redis(port: int | None = None) -> Iterator[str]:
    """Yields the broker's URL. Give a port to start it again at the same address."""
    port = port or free_port()
    with tempfile.TemporaryDirectory(prefix="tribe-trust-redis-") as folder:
        Path(folder, "redis.conf").write_text(
            f'bind 127.0.0.1\nport {port}\nsave ""\nrequirepass {REDIS_PASSWORD}\n'
        )
        with running(["redis-server", "redis.conf"], cwd=folder, stdout=subprocess.DEVNULL):
            wait_until(lambda: listening(port), "Redis")
            yield redis_url(port)
