"""A home: its folders, its settings, and the lock under which they are written."""

import json
import os
import shutil
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, date, datetime
from pathlib import Path

from filelock import FileLock, Timeout

from learnings_assets.analysts.claude.caller import Caller
from learnings_assets.analysts.claude.replies import Replies
from learnings_assets.archive import ledger
from learnings_assets.archive.repository import Repository
from learnings_assets.domain.analyst import Analyst
from learnings_assets.domain.errors import HaltedError, LearningsError, StopError
from learnings_assets.domain.ledger import AnyEntry
from learnings_assets.embeddings import Embedder
from learnings_assets.files import remove_temporaries, to_path, write_atomically
from learnings_assets.home.loader import Loader
from learnings_assets.home.model_client import open_caller
from learnings_assets.home.run_report import RunReport, describe
from learnings_assets.home.second_core import on_two_cores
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
from learnings_assets.transcripts.digests.store import Digests
from learnings_assets.warehouse.database import (
    DamagedDatabaseError,
    OutdatedDatabaseError,
    Warehouse,
    publish_snapshot,
    remove_database,
)

LEFT_UNDONE = "left-undone.txt"
_WRITING = "being-written"  # outlives a writer only if that was cut short


class Home:
    def __init__(
        self,
        folder: Path,
        settings: Settings,
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
        analyst: Analyst | None = None,
    ) -> None:
        self.folder = folder
        self.archive = folder / "archive"
        self.database = folder / "learnings.duckdb"
        self.snapshot = folder / "snapshot.duckdb"
        self.report = folder / "report.html"
        self.settings = settings
        self.clock = clock
        self.replies = Replies(folder / "replies")
        self._analyst = analyst
        self._caller: Caller | None = None  # its accounts hold only while the lock does
        self._recording = threading.Lock()
        self.repository = Repository(self.archive)
        self.journal = RunReport()
        self.embedder = Embedder(folder, lambda line: self.journal.warnings.append(line))
        self.lock_seconds = -1  # to wait for another writer, or for ever
        self._lock = FileLock(folder / "lock")
        self._are_digests_checked = False  # for damage, which is done once, and once under each lock
        self._loader: Loader | None = None  # kept open under the lock, since opening takes 25 ms

    @property
    def analyst(self) -> Analyst:
        """No connection is held across a model call, which can take minutes."""
        # Here, since the commands that only read need neither.
        from learnings_assets.analysts.claude.analyst import ClaudeAnalyst
        from learnings_assets.analysts.claude.asking import ModelContext
        from learnings_assets.analysts.offline.analyst import OfflineAnalyst

        analyst: Analyst = self._analyst or OfflineAnalyst()
        if caller := self.caller:
            analyst = ClaudeAnalyst(
                ModelContext(
                    self.settings, caller.ask, self.record, self.journal.warnings.append, self.embedder
                )
            )
        if analyst.model:
            self.close_database()
        return analyst

    @property
    def caller(self) -> Caller | None:
        """There is one only if the user has chosen Claude: a key in the environment is no choice."""
        if not self._caller and not self._analyst and self.settings.analyst != "offline":
            with self.tables() as tables:
                self._caller = open_caller(
                    self.settings, tables, self.replies, lambda: self.today, self.record
                )
        return self._caller

    def retry_parked(self) -> None:
        """For as long as the lock is held."""
        if self.caller:
            self.caller.is_retrying_parked = True

    def stop_summarizing(self) -> None:
        """For as long as the lock is held. What batches have left must not be paid for at the full price."""
        if self.caller:
            self.caller.accounts.budget.closed.add("summarize")

    def collect_batches(self) -> None:
        if (batches := self.caller and self.caller.batches) and batches.outstanding:
            self.close_database()
            try:
                batches.collect(self.journal.warnings.append)
            except ConnectionError as error:
                self.journal.warnings.append(f"A batch could not be looked at: {describe(error)}.")
            except HaltedError as error:
                self.journal.note("look at a batch", error)

    def work(self, task: str, jobs: Mapping[str, Callable[[], object]], may_fork: bool = False) -> None:
        """Each job is named by what it does. With a model they run side by side, so none may use tables."""

        def do(what: str) -> None:
            with self.journal.attempt(what):
                jobs[what]()

        if not self.analyst.model and may_fork:
            on_two_cores(self.journal, task, list(jobs), do)
            return
        if not self.analyst.model:
            for what in self.journal.track(task, jobs):
                do(what)
            return
        pool = ThreadPoolExecutor(self.settings.parallel_calls)
        try:
            for future in self.journal.track(task, [pool.submit(do, what) for what in jobs]):
                future.result()
        except BaseException:
            if self._caller:
                self._caller.stop()
            raise
        finally:
            pool.shutdown(cancel_futures=True)  # calls under way are paid for, so their replies are awaited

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
            try:
                self._lock.acquire(timeout=self.lock_seconds)
            except Timeout:
                raise LearningsError("Another run has held the home for too long. End it.") from None
        self._are_digests_checked &= self._lock.lock_counter > 1
        try:
            yield
        finally:
            if self._lock.lock_counter == 1:
                self.close_database()
                self._caller = None
            self._lock.release()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Sets the home up if need be. When the outermost writer is done, readers get what it wrote."""
        is_outermost = not self._lock.is_locked
        with self.locked():
            self.repository.require_known_format()
            if is_outermost:
                self.set_up()
            try:
                yield
            finally:
                if is_outermost:
                    with self.tables():
                        self.close_database()
                    publish_snapshot(self.database, self.snapshot)
                    (self.folder / _WRITING).unlink(missing_ok=True)

    def set_up(self) -> None:
        for folder in (self.archive, self.archive / ".git"):
            if folder.exists() and not os.access(folder, os.W_OK):
                raise StopError(f"{folder} is read-only. Make it writable and run again.")
        if (self.folder / _WRITING).exists():
            remove_temporaries(self.archive)
        (self.folder / _WRITING).touch()
        if not (self.folder / MACHINE_FILE).exists():
            self.folder.chmod(0o700)
            save_settings(
                self.folder / MACHINE_FILE,
                {"machine": self.settings.machine, "analyst": self.settings.analyst},
            )
        if not self.repository.exists:
            self.repository.create()
        self.repository.recover()
        # Also in a file that a person wrote: without them, each machine is the host, in its own zone.
        shared = {"format": FORMAT, "timezone": self.settings.timezone, "host": self.settings.host}
        add_settings(self.folder / SHARED_FILE, shared)
        self.repository.add_housekeeping()
        chosen = {name: getattr(self.settings, name) for name in options.NAMES}
        write_atomically(self.folder / options.FILE, json.dumps(chosen))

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
        if self._loader:
            self._loader.tables.close()
        self._loader = None

    def invalidate_listing(self) -> None:
        """The next `tables` also has what people have edited since the lock was taken."""
        if self._loader:
            self._loader.listing.forget()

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
        if not self._loader:
            if not self.database.exists():
                remove_database(self.database)  # its log would be replayed into the new one
            self._loader = Loader(self.archive, Warehouse(self.database))
        self._loader.load(self.settings.aliases, self.journal)
        return self._loader.tables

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
        opened = Digests(self.folder / "digests", self._are_digests_checked)
        self._are_digests_checked = True
        return opened

    def record(self, entries: Iterable[AnyEntry]) -> None:
        with self._recording:
            ledger.append(self.archive, self.settings.machine, self.clock(), entries)

    @property
    def setbacks(self) -> list[str]:
        """Why the last run left the analyst's work pending."""
        file = self.folder / LEFT_UNDONE
        return file.read_text("utf-8", "replace").splitlines() if file.exists() else []

    def note_setbacks(self) -> None:
        write_atomically(
            self.folder / LEFT_UNDONE, "\n".join(dict.fromkeys(map(describe, self.journal.setbacks)))
        )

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
