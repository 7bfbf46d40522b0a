"""Makes the database match the archive. It is the only way in, so a rebuild gives the same rows."""

from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from itertools import chain, islice
from pathlib import Path

from learnings_assets.archive.listing import Listing
from learnings_assets.domain.text.strings import fingerprint
from learnings_assets.home.archive_rows import ArchiveFile, encoded_rows
from learnings_assets.home.run_report import RunReport
from learnings_assets.parallel import ProcessPool
from learnings_assets.warehouse.database import Warehouse

FILES_AT_ONCE = 500
_FILE_COST = 10_000  # of parsing one


class Loader:
    """Loads the files that have changed. It remembers what is loaded for as long as its connection lives."""

    def __init__(self, archive: Path, tables: Warehouse) -> None:
        self.tables, self.listing = tables, Listing(archive)
        known = tables.rows("warehouse/select_stamps")
        self._stamps: dict[str, str] = {row["path"]: row["stamp"] for row in known}
        self._filled: dict[str, list[str]] = {row["path"]: row["tables"] for row in known}

    def load(self, aliases: Mapping[str, str], report: RunReport, pool: ProcessPool) -> None:
        found, loaded = self.listing.stamps(fingerprint(sorted(aliases.items()), length=6)), self._stamps
        if found == loaded:
            return
        changed = sorted({path for path, _ in found.items() ^ loaded.items()})
        present = [
            ArchiveFile(path, self.listing.files[path], found[path]) for path in changed if path in found
        ]
        parsed = pool.map(partial(encoded_rows, aliases), present, [_FILE_COST] * len(present))
        waiting = report.track("Loading the archive", changed) if len(changed) > FILES_AT_ONCE else changed
        files = ((path, next(parsed).result() if path in found else []) for path in waiting)
        while batch := dict(islice(files, FILES_AT_ONCE)):
            self._replace(batch)
        self._stamps = found

    def _replace(self, files: dict[str, list[tuple[str, bytes]]]) -> None:
        rows: dict[str, list[bytes]] = defaultdict(list)
        for table, row in chain.from_iterable(files.values()):
            rows[table].append(row)
        self.tables.replace(files, rows, {table for path in files for table in self._filled.pop(path, ())})
        self._filled |= {path: [*{table for table, _ in its}] for path, its in files.items() if its}
