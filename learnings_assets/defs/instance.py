"""The Dagster instance in a home, which the command line and the UI share."""

import json
import re
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import dagster as dg
import sqlalchemy
from dagster._core.storage.event_log import ConsolidatedSqliteEventLogStorage

from learnings_assets.files import is_remnant, keep_copy, kept_copy, to_text, write_atomically
from learnings_assets.home.paths import Paths
from learnings_assets.home.run_report import RunReport, stop_for

_CONFIG = """\
telemetry:
  enabled: false
nux:
  enabled: false
# Steps print nothing, and capturing their output would start two processes for each run.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
# One file for all runs: the default creates a database for each, which takes longer than most steps.
event_log_storage:
  module: dagster._core.storage.event_log
  class: ConsolidatedSqliteEventLogStorage
  config:
    base_dir: ""
"""


class PooledEventLog(ConsolidatedSqliteEventLogStorage):
    """Dagster's event log through one engine. Making one for each event is a third of a first run."""

    @cached_property
    def _engine(self) -> sqlalchemy.Engine:
        engine = sqlalchemy.create_engine(self._conn_string, connect_args={"timeout": 60})
        # With its write-ahead log, a power cut can then lose the last events, and damages nothing.
        sqlalchemy.event.listen(
            engine, "connect", lambda opened, _: opened.execute("PRAGMA synchronous = NORMAL")
        )
        return engine

    @contextmanager
    def _connect(self) -> Iterator[sqlalchemy.Connection]:
        with self._engine.begin() as connection:
            yield connection

    def dispose(self) -> None:
        self._engine.dispose()


def _quietly(store: Callable[..., None], *arguments: Any, **options: Any) -> None:
    """Store an event, and say nothing if the disk is full: our own next write tells of that, once."""
    try:
        store(*arguments, **options)
    except Exception as error:
        if not stop_for(error):
            raise


def instance_folder(paths: Paths) -> Path:
    """Write dagster.yaml, and return its folder. What a user added stays; its path follows the home."""
    folder = paths.folder / "dagster"
    file = folder / "dagster.yaml"
    content = kept_copy(file) or (file.read_bytes() if file.exists() else b"")
    config = _CONFIG if is_remnant(content, _CONFIG.encode()) else content.decode()
    setting = f"base_dir: {json.dumps(to_text(folder / 'history'))}"
    write_atomically(file, re.sub(r'base_dir: ".*"', lambda _: setting, config, count=1))
    keep_copy(file)
    return folder


def open_instance(paths: Paths, report: RunReport) -> dg.DagsterInstance:
    """Open the instance, under the home's lock. A damaged or half-made run history is begun anew."""
    folder = instance_folder(paths)
    storages, unfinished = [folder / "history", folder / "schedules"], folder / "being-created"
    for file in (file for storage in storages for file in storage.glob("*.db")):
        if not unfinished.exists() and _is_damaged(file):
            report.warnings.append(f"{file} is damaged. Dagster's run history was begun anew.")
            unfinished.touch()
    for storage in storages:
        if unfinished.exists() and storage.exists():
            shutil.rmtree(storage)
    if not any(storage.exists() for storage in storages):
        unfinished.touch()
    events = {
        "module": __name__,
        "class": PooledEventLog.__name__,
        "config": {"base_dir": str(folder / "history")},
    }
    instance = dg.DagsterInstance.local_temp(str(folder), overrides={"event_log_storage": events})
    instance.handle_new_event = partial(_quietly, instance.handle_new_event)  # type: ignore[method-assign]
    unfinished.unlink(missing_ok=True)
    return instance


def _is_damaged(database: Path) -> bool:
    try:
        with closing(sqlite3.connect(database, timeout=60)) as connection:
            is_empty = not connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]
            return is_empty or connection.execute("PRAGMA quick_check(1)").fetchone() != ("ok",)
    except sqlite3.OperationalError:  # busy, read-only or full
        raise
    except sqlite3.DatabaseError:
        return True
