"""`learnings ui`: Dagster's webserver and daemon on loopback, ended together."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress
from datetime import date
from typing import Annotated

import typer

from learnings_assets.cli.console import say
from learnings_assets.domain.errors import LearningsError
from learnings_assets.files import write_atomically
from learnings_assets.home.home import Home, open_home
from learnings_assets.pipeline.due import first_day
from learnings_assets.settings import Settings

HOST = "127.0.0.1"
WATCH_SECONDS = 15
_WORKSPACE = (
    "load_from:\n  - python_module: {module_name: learnings_assets.definitions, location_name: learnings}\n"
)


def ui(port: Annotated[int, typer.Option(min=1, max=65535, help="The port on 127.0.0.1.")] = 3000) -> None:
    """Open Dagster's UI, with the daemon and the nightly schedule on. Ctrl-C stops it."""
    from learnings_assets.defs.instance import instance_folder, open_instance

    _require_free(port)
    home = open_home()
    if not (home.paths.folder / "dagster").exists():
        with (
            home.writing(),
            open_instance(home.paths, home.report),
        ):  # two processes that create it at once would collide
            pass
    folder = instance_folder(home.paths)
    write_atomically(folder / "workspace.yaml", _WORKSPACE)
    command = [
        sys.executable,
        "-m",
        "dagster",
        "dev",
        "-w",
        "workspace.yaml",
        "--host",
        HOST,
        "--port",
        str(port),
    ]
    environment = os.environ | {"DAGSTER_HOME": str(folder), "LEARNINGS_HOME": str(home.paths.folder)}
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)

    say(f"Starting Dagster. Its log is {folder / 'ui.log'}")
    with (folder / "ui.log").open("w") as log:
        dagster = subprocess.Popen(
            command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
    try:
        _watch(home, dagster, f"http://{HOST}:{port}")
    except KeyboardInterrupt:
        return
    finally:
        dagster.terminate()
        with suppress(subprocess.TimeoutExpired, KeyboardInterrupt):
            dagster.wait(60)
        dagster.kill()
    raise LearningsError(f"Dagster stopped by itself. See {folder / 'ui.log'}.")


def _require_free(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except OSError:
        raise LearningsError(f"Port {port} is in use. Choose another with --port.") from None


def _watch(home: Home, dagster: subprocess.Popen[bytes], url: str) -> None:
    """Partitions and the schedule are fixed when the code is loaded, so it is reloaded when they change."""
    loaded = (first_day(home), home.settings)
    while dagster.poll() is None and not _ask(url, "{ version }"):
        time.sleep(0.5)
    if dagster.poll() is None:
        settings = home.settings
        say(f"Ready: {url}/asset-groups")
        say(f"The nightly runs at {settings.nightly_at} ({settings.timezone}). Ctrl-C stops it.")
    while dagster.poll() is None:
        with suppress(subprocess.TimeoutExpired):
            dagster.wait(WATCH_SECONDS)
        current = _shape(loaded)
        if current != loaded and _ask(url, "mutation { reloadWorkspace { __typename } }"):
            loaded = current


def _shape(loaded: tuple[date, Settings]) -> tuple[date, Settings]:
    with suppress(LearningsError, OSError):  # settings that are being edited
        home = open_home()
        return min(first_day(home), loaded[0]), home.settings
    return loaded


def _ask(url: str, query: str) -> bool:
    request = urllib.request.Request(
        f"{url}/graphql", json.dumps({"query": query}).encode(), {"Content-Type": "application/json"}
    )
    try:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=120).close()
    except OSError:
        return False
    return True
