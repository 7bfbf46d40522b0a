"""Puts a home's parts together. Commands and assets take the whole, and hand on the parts that are needed."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from learnings_assets.archive.repository import Repository
from learnings_assets.domain.analyst import Analyst
from learnings_assets.domain.errors import StopError
from learnings_assets.embeddings import Embedder
from learnings_assets.files import keep_copy, remove_temporaries, unsynced, write_atomically
from learnings_assets.home.clock import Clock, system_time
from learnings_assets.home.database import Database
from learnings_assets.home.digests import DigestFolder
from learnings_assets.home.ledger import Ledger
from learnings_assets.home.lock import WriteLock
from learnings_assets.home.lost_spending import stand_ins
from learnings_assets.home.mending import mend_archive, mend_settings
from learnings_assets.home.model_client import ModelClient
from learnings_assets.home.paths import Paths
from learnings_assets.home.quarantine import Quarantine
from learnings_assets.home.run_report import RunReport
from learnings_assets.parallel import ProcessPool
from learnings_assets.recall import options
from learnings_assets.settings import (
    FORMAT,
    MACHINE_FILE,
    SHARED_FILE,
    Settings,
    add_settings,
    default_home,
    load_settings,
    save_settings,
)
from learnings_assets.warehouse.database import DamagedDatabaseError, OutdatedDatabaseError, Warehouse

_WRITING = "being-written"  # outlives a writer only if that was cut short
# A sync for each of these would slow a first run, and a later one makes them again for nothing.
_DERIVED = ("memory/*", "sightings.json")
_FREE_OFFLINE = (
    "archive/sessions/*",
    *(f"archive/ledger/*-{name}s.*" for name in ("verdict", "link", "footprint", "attribution")),
)
# These cannot be made again unasked, but only a first night writes many.
_FREE_AT_FIRST = (
    *("archive/patterns/*", "archive/rollups/*"),
    *(f"archive/ledger/*-{name}s.*" for name in ("scan", "sighting", "seal")),
)


class Home:
    def __init__(
        self,
        paths: Paths,
        settings: Settings,
        now: Callable[[], datetime] = system_time,
        analyst: Analyst | None = None,
        report: RunReport | None = None,
    ) -> None:
        """`analyst` takes the place of the one that the settings name."""
        self.paths, self.settings, self.report = paths, settings, report or RunReport()
        self.clock = Clock(settings.zone, now)
        self.pool = ProcessPool()
        self.lock = WriteLock(paths.lock, self.report)
        self.repository = Repository(paths.archive)
        self.ledger = Ledger(paths.archive, settings.machine, self.clock)
        self.database = Database(paths, settings.aliases, self.lock, self.report, self.pool)
        self.digests = DigestFolder(paths.digests, self.report.warnings.append)
        self.quarantine = Quarantine(paths, self.clock, self.report)
        self.embedder = Embedder(paths.folder, self.report.warnings.append)
        self.model = ModelClient(
            settings,
            paths.replies,
            self.clock,
            self.database,
            self.ledger,
            self.report,
            self.embedder,
            analyst,
        )
        self.model.replies.warn = self.report.warnings.append
        self._is_analyst_given = analyst is not None
        self.lock.on_release += [
            self.pool.close,
            self.model.close,
            self.digests.check_at_next_opening,
            self.database.close,
        ]

    def use_settings(self, settings: Settings) -> None:
        """Switch to other settings of the same machine, as when a pull has changed the shared ones."""
        self.settings = self.model.settings = settings
        self.clock.zone, self.database.aliases = settings.zone, settings.aliases

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the lock, and set the home up if need be. Readers get the result after the outermost block."""
        is_outermost = not self.lock.is_held
        with self.lock.held(), unsynced(self.paths.folder, self._unsynced_files()):
            self.repository.require_known_format()
            if is_outermost:
                self.set_up()
            try:
                yield
            finally:
                if is_outermost:
                    self.database.publish()
                    (self.paths.folder / _WRITING).unlink(missing_ok=True)

    def _unsynced_files(self) -> tuple[str, ...]:
        if self.model.has_model and not self._is_analyst_given:
            return _DERIVED
        is_first = not (self.paths.archive / "rollups").exists()
        return _DERIVED + _FREE_OFFLINE + _FREE_AT_FIRST * is_first

    def published(self) -> Warehouse:
        """Open the snapshot, for reading without the lock. One that is missing or unusable is made again."""
        self.paths.require_archive()
        try:
            return Warehouse(self.paths.snapshot, is_read_only=True)
        except (DamagedDatabaseError, OutdatedDatabaseError):
            with self.writing():
                self.paths.snapshot.unlink(missing_ok=True)
            return Warehouse(self.paths.snapshot, is_read_only=True)

    def set_up(self) -> None:
        """Create the settings and the archive if they are missing, and clear up after a killed writer."""
        folder, archive, settings = self.paths.folder, self.paths.archive, self.settings
        for needed in (archive, archive / ".git"):
            if needed.exists() and not os.access(needed, os.W_OK):
                raise StopError(f"{needed} is read-only. Make it writable and run again.")
        if (folder / _WRITING).exists():
            remove_temporaries(archive)
        (folder / _WRITING).touch()
        if not (folder / MACHINE_FILE).exists():
            folder.chmod(0o700)
            save_settings(folder / MACHINE_FILE, {"machine": settings.machine, "analyst": settings.analyst})
        if not self.repository.exists:
            self.repository.create()
        keep_copy(folder / MACHINE_FILE)
        if told := self.repository.recover(folder / f"archive.before-{self.clock.now():%Y%m%dT%H%M%S}"):
            self.report.warnings.append(told)
        self.mend()
        # Also in a file that a person wrote: without them, each machine is the host, in its own zone.
        shared = {"format": FORMAT, "timezone": settings.timezone, "host": settings.host}
        add_settings(folder / SHARED_FILE, shared)
        self.repository.add_housekeeping()
        chosen = {name: getattr(settings, name) for name in options.NAMES}
        write_atomically(folder / options.FILE, json.dumps(chosen))

    def mend(self) -> bool:
        """Restore the archive's damaged files from git, and charge the budget for calls that stay lost.

        Return whether a file was restored.
        """
        if Path(SHARED_FILE).name in (restored := mend_archive(self.repository, self.quarantine)):
            self.use_settings(load_settings(self.paths.folder))
        for call in stand_ins(self.paths.archive, self.settings, self.clock.today):
            self.ledger.record([call])
            self.report.warnings.append(
                f"{call.subject} has unreadable calls, so ${call.cost_usd:.2f} counts as spent today. "
                "Raise daily_budget_usd if work should not wait for that."
            )
        return bool(restored)


def open_home(folder: Path | None = None) -> Home:
    """Open a home, by default the one that the environment names. Nothing is created until it is written."""
    folder = folder or default_home()
    report = RunReport(warnings=mend_settings(paths := Paths.of(folder)))
    return Home(paths, load_settings(folder), report=report)
