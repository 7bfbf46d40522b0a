"""Brings the search index up to date with the archive and the digests."""

import json
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from learnings_assets.analysts.offline.fixes import trusted
from learnings_assets.domain.ledger import Naming
from learnings_assets.domain.memory import STALE, MemoryEntry
from learnings_assets.domain.projects import normal_path
from learnings_assets.domain.sessions.session import UNKNOWN
from learnings_assets.domain.text.strings import fingerprint
from learnings_assets.home.home import Home
from learnings_assets.pipeline.memory.dialogue import index_digests
from learnings_assets.pipeline.sessions.exclusion import Exclusion
from learnings_assets.search.index import FILE, Document, IndexWriter, Retired, connect
from learnings_assets.warehouse.database import Warehouse

_EARLIER_FILE = "memory/.search.sqlite"


def update_index(home: Home, tables: Warehouse, exclusion: Exclusion) -> None:
    """Index what is new, and drop what is gone or excluded. A damaged index is made again."""
    (home.paths.folder / _EARLIER_FILE).unlink(missing_ok=True)
    try:
        _update(home, tables, exclusion)
    except sqlite3.DatabaseError:
        (home.paths.folder / FILE).unlink()
        _update(home, tables, exclusion)


def mark_entries(home: Home, entries: Sequence[MemoryEntry], replaced: Sequence[tuple[str, str]]) -> None:
    """Record which items are retired, and which are pinned for every project."""
    retired = [Retired(name, f"replaced by {other}", False, "") for name, other in replaced]
    for entry in (entry for entry in entries if entry.retired):
        is_withheld = not entry.retired.startswith(("replaced", STALE))
        quotes = "\n".join([entry.text, *entry.quotes]) if entry.retired == "muted" else ""
        retired += (Retired(name, entry.retired, is_withheld, quotes) for name in entry.source_ids)
    with _writing(home) as index:
        index.mark(retired, (name for e in entries if e.is_shared and not e.retired for name in e.source_ids))


@contextmanager
def _writing(home: Home) -> Iterator[IndexWriter]:
    with connect(home.paths.folder) as index, index:
        yield IndexWriter(index)


def _update(home: Home, tables: Warehouse, exclusion: Exclusion) -> None:
    settings = home.settings
    filed = {row["session_id"]: row["project"] for row in tables.rows("memory/select_session_projects")}
    excluded = exclusion.projects(tables.column("transcripts/select_projects"))
    named = {
        naming.folder: settings.aliases.get(naming.project, naming.project)
        for naming in tables.select(Naming, "transcripts/select_namings")
        if naming.machine == settings.machine
    }
    with home.digests.open() as store:
        digests = store.all()
    projects = {
        d.session_id: filed.get(d.session_id)
        or named.get(normal_path(d.place.folder) if d.place else "", UNKNOWN)
        for d in digests
    }
    hidden = {
        d.session_id for d in digests if projects[d.session_id] in excluded or exclusion.covers(d.place)
    }

    def documents(paths: Collection[str]) -> Iterator[Document]:
        for one in tables.select(Document, "memory/select_documents", paths=json.dumps(sorted(paths))):
            if one.session_id not in hidden and excluded.isdisjoint(one.projects.split("\n")):
                is_guessed = one.is_inferred and one.kind == "problem"
                yield replace(one, details=trusted(one.text, one.details)) if is_guessed else one

    rules = fingerprint(settings.exclude)
    with _writing(home) as index:
        index.update_documents(
            {row["path"]: row["stamp"] + rules for row in tables.rows("memory/select_sources")}, documents
        )
        index_digests(home, index, [d for d in digests if d.session_id not in hidden], projects)
