"""The Dagster instance in a home, which the command line and the UI share."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import dagster as dg

from learnings_assets.files import write_atomically
from learnings_assets.pipeline.home import Home

_CONFIG = """\
telemetry:
  enabled: false
nux:
  enabled: false
# Steps print nothing, and capturing their output would start two processes for each run.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
"""


def instance_folder(home: Home) -> Path:
    folder = home.folder / "dagster"
    if not (folder / "dagster.yaml").exists():
        write_atomically(folder / "dagster.yaml", _CONFIG)
    return folder


@contextmanager
def open_instance(home: Home) -> Iterator[dg.DagsterInstance]:
    folder = instance_folder(home)
    with dg.DagsterInstance.from_config(str(folder)) as instance, ExitStack() as held:
        instance.get_runs(limit=1)
        # Dagster connects anew for each event, and SQLite flushes to disk whenever the last connection
        # closes. An idle connection that stays open saves those flushes.
        for database in (folder / "history" / "runs.db", folder / "history" / "runs" / "index.db"):
            if database.exists():
                held.enter_context(closing(sqlite3.connect(database))).execute(
                    "PRAGMA schema_version"
                ).fetchall()
        yield instance
