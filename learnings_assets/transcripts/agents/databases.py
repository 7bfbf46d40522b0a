"""Opens other programs' SQLite databases."""

import sqlite3
from contextlib import AbstractContextManager, closing
from pathlib import Path


def read_only(path: Path) -> AbstractContextManager[sqlite3.Connection]:
    """Open a database that is never written or created. Its owner may be writing to it meanwhile."""
    database = sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)
    database.text_factory = lambda content: content.decode(errors="replace")
    return closing(database)
