"""The Dagster instance in a home, which the command line and the UI share."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import dagster as dg
import sqlalchemy
from dagster._core.storage.event_log import ConsolidatedSqliteEventLogStorage

from learnings_assets.files import to_text, write_atomically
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
# One file for all runs: the default creates a database for each, which takes longer than most steps.
event_log_storage:
  module: dagster._core.storage.event_log
  class: ConsolidatedSqliteEventLogStorage
  config:
    base_dir: ""
"""


class PooledEventLog(ConsolidatedSqliteEventLogStorage):
    """The same file through one engine. Dagster makes one for each event, which is a third of a first run."""

    @cached_property
    def _engine(self) -> sqlalchemy.Engine:
        return sqlalchemy.create_engine(self._conn_string, connect_args={"timeout": 60})

    @contextmanager
    def _connect(self) -> Iterator[sqlalchemy.Connection]:
        with self._engine.begin() as connection:
            yield connection

    def dispose(self) -> None:
        self._engine.dispose()


def instance_folder(home: Home) -> Path:
    """Keeps what a user has added to dagster.yaml, and corrects its path if the home has moved."""
    folder = home.folder / "dagster"
    file = folder / "dagster.yaml"
    config = file.read_text("utf-8") if file.exists() else _CONFIG
    setting = f"base_dir: {json.dumps(to_text(folder / 'history'))}"
    write_atomically(file, re.sub(r'base_dir: ".*"', lambda _: setting, config, count=1))
    return folder


def open_instance(home: Home) -> dg.DagsterInstance:
    folder = instance_folder(home)
    events = {
        "module": __name__,
        "class": PooledEventLog.__name__,
        "config": {"base_dir": str(folder / "history")},
    }
    return dg.DagsterInstance.local_temp(str(folder), overrides={"event_log_storage": events})
