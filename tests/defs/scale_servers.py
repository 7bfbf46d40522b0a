"""Real Postgres, Redis and workers, on loopback."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tests.world import until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def started(log, *command, ready="", ending=signal.SIGKILL, **options):
    with log.open("w") as output:
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=output, start_new_session=True, **options
        )
    try:
        until(lambda: ready in log.read_text() or process.poll() is not None, log.name, 90)
        assert not ready or process.poll() is None, log.read_text()
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, ending)
        process.wait(30)


@contextmanager
def postgres_and_redis(folder):
    """Yield the variables that name two new servers, or None if one is not installed."""
    path = os.pathsep.join([*map(str, Path("/usr/lib/postgresql").glob("*/bin")), os.environ["PATH"]])
    initdb, postgres, redis = (
        shutil.which(name, path=path) for name in ("initdb", "postgres", "redis-server")
    )
    if not (initdb and postgres and redis):
        yield None
        return
    with ExitStack() as stack:
        # Postgres refuses to run as root, and another user cannot enter pytest's folders.
        data = stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp"))
        owner = {"cwd": data} | ({"user": "nobody"} if os.geteuid() == 0 else {})
        if "user" in owner:
            shutil.chown(data, owner["user"])
        create = [initdb, "-D", data, "-U", "test", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run(create, check=True, capture_output=True, timeout=90, **owner)
        serve = postgres, "-D", data, "-F", "-h", "127.0.0.1", "-k", "", "-p", (port := free_port())
        log = folder / "postgres.log"
        stack.enter_context(started(log, *serve, ready="ready to accept", ending=signal.SIGQUIT, **owner))
        found = {"LEARNINGS_POSTGRES_URL": f"postgresql://test@127.0.0.1:{port}/postgres"}
        serve = redis, "--bind", "127.0.0.1", "--save", "", "--port", (port := free_port())
        stack.enter_context(started(folder / "redis.log", *serve, ready="Ready to accept", cwd=folder))
        yield found | {"LEARNINGS_REDIS_URL": f"redis://127.0.0.1:{port}/0"}
