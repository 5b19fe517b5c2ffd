"""Runs the demo on throwaway PostgreSQL and Redis servers, with Celery workers and beat."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress

from config import servers

CELERY = [sys.executable, "-m", "celery", "--quiet", "-A", "config.celery"]


def main() -> int:
    if not (servers.postgres_programs() and shutil.which("redis-server")):
        sys.exit("This needs PostgreSQL and Redis. On Debian: apt-get install postgresql redis-server")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="tribe-trust-demo-"))
        os.environ["DEMO_DIR"] = folder
        os.environ["DATABASE_URL"] = stack.enter_context(servers.postgres())
        os.environ["CELERY_BROKER_URL"] = stack.enter_context(servers.redis())
        subprocess.run([sys.executable, "manage.py", "migrate", "-v0"], check=True)
        stack.enter_context(servers.running([*CELERY, "worker", "--concurrency=2"]))
        stack.enter_context(servers.running([*CELERY, "beat", f"--schedule={folder}/beat"]))
        return stack.enter_context(
            servers.running([sys.executable, "manage.py", "demo", *sys.argv[1:]])
        ).wait()
    return 0


if __name__ == "__main__":
    sys.exit(main())
