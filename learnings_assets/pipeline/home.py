"""A home: its folders, its settings, and the lock under which they are written."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime
from pathlib import Path

from filelock import FileLock, Timeout

from learnings_assets.analysts.offline.analyst import OfflineAnalyst
from learnings_assets.archive import ledger
from learnings_assets.archive.repository import Repository
from learnings_assets.domain.analyst import Analyst
from learnings_assets.domain.errors import LearningsError
from learnings_assets.domain.ledger import AnyEntry
from learnings_assets.domain.tracker import Tracker
from learnings_assets.files import to_path
from learnings_assets.pipeline.journal import Journal
from learnings_assets.pipeline.load import load_archive
from learnings_assets.settings import (
    FORMAT,
    MACHINE_FILE,
    SHARED_FILE,
    Settings,
    default_home,
    load_settings,
    save_settings,
)
from learnings_assets.trackers.archive import ArchiveTracker
from learnings_assets.transcripts.digests import Digests
from learnings_assets.warehouse.database import (
    DamagedDatabaseError,
    OutdatedDatabaseError,
    Warehouse,
    publish_snapshot,
    remove_database,
)


class Home:
    def __init__(
        self,
        folder: Path,
        settings: Settings,
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
        analyst: Analyst | None = None,
        tracker: Tracker | None = None,
    ) -> None:
        self.folder = folder
        self.archive = folder / "archive"
        self.database = folder / "learnings.duckdb"
        self.snapshot = folder / "snapshot.duckdb"
        self.settings = settings
        self.clock = clock
        self._analyst: Analyst = analyst or OfflineAnalyst()
        self.tracker: Tracker = tracker or ArchiveTracker(self.archive)
        self.repository = Repository(self.archive)
        self.journal = Journal()
        self._lock = FileLock(folder / "lock")
        self._tables: Warehouse | None = None  # kept open under the lock, since opening takes 25 ms

    @property
    def analyst(self) -> Analyst:
        """No connection is held across a model call, which can take minutes."""
        if self._analyst.uses_model:
            self.close_database()
        return self._analyst

    @property
    def today(self) -> date:
        return self.clock().astimezone(self.settings.zone).date()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Waits for other writers. The lock can be nested, and dies with its process."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            self.journal.on_progress("Waiting for another run to finish", 0, 0)
            self._lock.acquire()
        try:
            yield
        finally:
            if self._lock.lock_counter == 1:
                self.close_database()
            self._lock.release()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Sets the home up if need be. When the outermost writer is done, readers get what it wrote."""
        is_outermost = not self._lock.is_locked
        with self.locked():
            if is_outermost:
                self.set_up()
            try:
                yield
            finally:
                if is_outermost:
                    with self.tables():
                        self.close_database()
                    publish_snapshot(self.database, self.snapshot)

    def set_up(self) -> None:
        if not (self.folder / MACHINE_FILE).exists():
            self.folder.chmod(0o700)
            save_settings(
                self.folder / MACHINE_FILE,
                {"machine": self.settings.machine, "analyst": self.settings.analyst},
            )
        if not self.repository.exists:
            self.repository.create()
        if not (self.folder / SHARED_FILE).exists():
            shared = {"format": FORMAT, "timezone": self.settings.timezone, "host": self.settings.host}
            save_settings(self.folder / SHARED_FILE, shared)
        self.repository.add_housekeeping()

    @contextmanager
    def tables(self) -> Iterator[Warehouse]:
        """The database, up to date with the archive. Leave the block before asking the analyst."""
        with self.locked():
            try:
                yield self._loaded()
            except BaseException:
                self.close_database()  # it may be in the middle of a transaction
                raise

    def close_database(self) -> None:
        if self._tables:
            self._tables.close()
        self._tables = None

    def _loaded(self) -> Warehouse:
        try:
            return self._load()
        except DamagedDatabaseError as error:
            self.journal.warnings.append(f"{error}. It was rebuilt from the archive.")
        except OutdatedDatabaseError:
            pass
        self.close_database()
        remove_database(self.database)
        return self._load()

    def _load(self) -> Warehouse:
        if not self._tables:
            if not self.database.exists():
                remove_database(self.database)  # its log would be replayed into the new one
            self._tables = Warehouse(self.database)
        load_archive(self.archive, self._tables, self.settings.aliases, self.journal)
        return self._tables

    def require_archive(self) -> None:
        if not self.archive.is_dir():
            raise LearningsError(f"There is nothing in {self.folder} yet. Start with `learnings run`.")

    def published(self) -> Warehouse:
        """The snapshot, for reading without the lock. One that is missing or unusable is made again."""
        self.require_archive()
        try:
            return Warehouse(self.snapshot, is_read_only=True)
        except (DamagedDatabaseError, OutdatedDatabaseError):
            with self.writing():
                self.snapshot.unlink(missing_ok=True)
            return Warehouse(self.snapshot, is_read_only=True)

    def digests(self) -> Digests:
        return Digests(self.folder / "digests")

    def record(self, entries: Iterable[AnyEntry]) -> None:
        ledger.append(self.archive, self.settings.machine, self.clock(), entries)

    def set_aside(self, path: str) -> None:
        """Moves a malformed file out of the archive before it is regenerated, so that nothing is lost."""
        kept = self.folder / "quarantine" / f"{self.clock():%Y%m%dT%H%M%S}" / to_path(path)
        kept.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(self.archive / to_path(path), kept)
        self.journal.warnings.append(f"{path} was malformed and was regenerated. The old file is {kept}.")


def open_home() -> Home:
    """The home that the environment names, or the default one. Nothing is created until it is written."""
    folder = default_home()
    return Home(folder, load_settings(folder))
