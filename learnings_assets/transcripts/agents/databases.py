"""Opens other programs' SQLite databases."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path


@contextmanager
def read_only(path: Path) -> Iterator[sqlite3.Connection]:
    """Open a database without writing or creating any file. Its owner may be writing to it meanwhile."""
    path = path.resolve()
    # For a closed database in WAL mode, SQLite would create the log, and fail in a folder that is read-only.
    is_closed = not any(Path(f"{path}-{log}").exists() for log in ("wal", "journal"))
    modified = path.stat().st_mtime_ns
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro&immutable={is_closed:d}", uri=True)) as database:
        database.text_factory = lambda content: content.decode(errors="replace")
        yield database
    if is_closed and path.stat().st_mtime_ns != modified:
        raise sqlite3.OperationalError("it changed while it was read, and the next run reads it again")
