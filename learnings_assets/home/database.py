"""The home's DuckDB file, kept up to date with the archive, and the snapshot of it that readers use."""

import filecmp
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import duckdb

from learnings_assets.home.loader import Loader
from learnings_assets.home.lock import WriteLock
from learnings_assets.home.paths import Paths
from learnings_assets.home.run_report import RunReport
from learnings_assets.parallel import ProcessPool
from learnings_assets.warehouse.database import (
    DamagedDatabaseError,
    OutdatedDatabaseError,
    Warehouse,
    publish_snapshot,
    remove_database,
)


def _is_corrupt(error: BaseException) -> bool:
    """Whether DuckDB has met a damaged block, which it finds only when a statement needs that block."""
    return isinstance(error, duckdb.Error) and "Corrupt database file" in str(error)


class Database:
    def __init__(
        self, paths: Paths, aliases: Mapping[str, str], lock: WriteLock, report: RunReport, pool: ProcessPool
    ) -> None:
        self.aliases = aliases
        self._paths, self._lock, self._report, self._pool = paths, lock, report, pool
        self._loader: Loader | None = None  # kept open under the lock, since opening takes 25 ms

    @contextmanager
    def tables(self) -> Iterator[Warehouse]:
        """Load what has changed in the archive, and yield the tables. Leave before asking the analyst."""
        with self._lock.held():
            try:
                yield self._load_or_rebuild()
            except BaseException as error:
                self.close()  # it may be in the middle of a transaction
                if _is_corrupt(error):
                    self.remove()
                    raise DamagedDatabaseError(
                        f"{self._paths.database} was damaged, and is rebuilt from the archive. Run again."
                    ) from None
                raise

    def close(self) -> None:
        if self._loader:
            self._loader.tables.close()
        self._loader = None

    def remove(self) -> None:
        """Delete the file. The next `tables` builds it again from the archive."""
        self.close()
        remove_database(self._paths.database)

    def publish(self) -> None:
        """Replace the readers' snapshot by the database, as of the archive now."""
        with self.tables():
            self.close()
            database, snapshot = self._paths.database, self._paths.snapshot
            publish_snapshot(database, snapshot)
            filecmp.clear_cache()
            if not filecmp.cmp(database, snapshot, shallow=False):  # it was not synced, and passed for a copy
                snapshot.unlink()
                publish_snapshot(database, snapshot)

    def invalidate_listing(self) -> None:
        """Make the next `tables` also load what people have edited since the lock was taken."""
        if self._loader:
            self._loader.listing.forget()

    def _load_or_rebuild(self) -> Warehouse:
        try:
            return self._load()
        except DamagedDatabaseError as error:
            self._report.warnings.append(f"{error}. It was rebuilt from the archive.")
        except duckdb.Error as error:
            if not _is_corrupt(error):
                raise
            self._report.warnings.append(
                f"{self._paths.database} is damaged. It was rebuilt from the archive."
            )
        except OutdatedDatabaseError:
            pass
        self.remove()
        return self._load()

    def _load(self) -> Warehouse:
        if not self._loader:
            if not self._paths.database.exists():
                self.remove()  # its log would be replayed into the new one
            self._loader = Loader(self._paths.archive, Warehouse(self._paths.database))
        self._loader.load(self.aliases, self._report, self._pool)
        return self._loader.tables
