"""Opens and checks the digests' SQLite index, which records what has been read and stored."""

import hashlib
import sqlite3
from pathlib import Path

from learnings_assets.files import bundled

INDEX = "index.sqlite"
INDEX_FILES = (INDEX, f"{INDEX}-wal", f"{INDEX}-shm")
# Keys are hashes, so each commit touches pages all over the index: cache them, and checkpoint seldom.
_PRAGMAS = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    PRAGMA secure_delete = ON;
    PRAGMA cache_size = -32000;
    PRAGMA wal_autocheckpoint = 10000;
"""


def event_key(event_id: str) -> int:
    """The hash by which the index knows an event."""
    digest = hashlib.blake2b(event_id.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def connect(folder: Path) -> sqlite3.Connection:
    return sqlite3.connect(folder / INDEX, timeout=60)


def prepare(index: sqlite3.Connection) -> None:
    """Create the tables that are missing, and convert an older release's."""
    index.executescript(_PRAGMAS)
    index.executescript(bundled("sql", "sqlite/digest_index.sql"))
    if not _needs_migration(index):
        return
    try:
        check(index, "cursors")
        index.executescript(bundled("sql", "sqlite/migrate_cursors.sql"))
    except sqlite3.OperationalError:
        index.rollback()
        if _needs_migration(index):  # otherwise another process was first: readers hold no lock
            raise


def _needs_migration(index: sqlite3.Connection) -> bool:
    return bool(index.execute("SELECT 1 FROM sqlite_master WHERE name = 'cursors'").fetchone())


def check(index: sqlite3.Connection, *tables: str) -> None:
    """Raise `sqlite3.DatabaseError` if one of the tables is damaged."""
    for table in tables:
        if index.execute(f"PRAGMA quick_check({table})").fetchone() != ("ok",):
            raise sqlite3.DatabaseError(f"the table {table} is damaged")
