"""Lists and searches memory, and records the pins, mutes and notes that a person or an agent adds."""

from collections.abc import Sequence

from msgspec.structs import asdict

from learnings_assets.domain.errors import LearningsError, UsageError
from learnings_assets.domain.ledger import Curation, CurationAction, Note
from learnings_assets.domain.memory import LONGEST_TEXT, MemoryEntry, ranked
from learnings_assets.domain.text.redaction import redact
from learnings_assets.domain.text.strings import fingerprint, one_line, words
from learnings_assets.home.home import Home
from learnings_assets.pipeline.memory.changes import Mark
from learnings_assets.pipeline.memory.entries import all_entries
from learnings_assets.pipeline.memory.folders import state_of
from learnings_assets.pipeline.published import publish
from learnings_assets.search.index import recent_checks
from learnings_assets.services.lookup import ids_starting
from learnings_assets.warehouse.database import Row, Warehouse


def remembered(home: Home, project: str | None, session_id: str | None = None) -> list[Row]:
    """Return memory's entries, best first: a project's, or with a session those captured from it."""
    with home.published() as tables:
        entries = ranked(_entries(home, tables))
    if session_id:
        entries = [
            entry for entry in entries if any(name.startswith(session_id) for name in entry.session_ids)
        ]
    elif project:
        entries = [entry for entry in entries if entry.project == project or entry.is_shared]
    marks = {name: state_of(home.paths, name).marks for name in {entry.project for entry in entries}}
    return [_entry_row(entry, marks[entry.project].get(entry.id)) for entry in entries]


def _entries(home: Home, tables: Warehouse) -> list[MemoryEntry]:
    return all_entries(home.settings, tables, home.clock.today, recent_checks(home.paths.folder))


def _entry_row(entry: MemoryEntry, mark: Mark | None) -> Row:
    return asdict(entry) | {
        "tier": entry.tier.name.lower(),
        "details": dict(entry.details),
        "topic": mark.topic if mark else entry.topic,
        "is_in_index": bool(mark and mark.is_indexed),
        "line": entry.line(entry.project),
    }


def curate(home: Home, given: Sequence[str], action: CurationAction) -> list[str]:
    """Pin, share, mute or reset entries, and return their whole ids.

    Any item can be pinned, also one that the analyst would not have remembered.
    """
    home.paths.require_archive()
    with home.writing():
        with home.database.tables() as tables:
            ids = [_full_id(home, tables, name.strip()) for name in given]
        home.ledger.record(Curation(name, action, home.clock.today) for name in ids)
        publish(home)
    return ids


def _full_id(home: Home, tables: Warehouse, given: str) -> str:
    found = ids_starting(tables, given, "item", "pattern", "note")
    if given.startswith("cmd-"):
        found = [entry.id for entry in _entries(home, tables) if entry.id.startswith(given)]
    if not found:
        raise LearningsError(f"No item, pattern or note has the id {given!r}. `learnings memory` lists them.")
    if len(found) > 1:
        raise UsageError(f"{len(found)} ids start with {given!r}. Give more of it.")
    return found[0]


def add_note(home: Home, text: str, project: str, topic: str, author: str, is_shared: bool = False) -> str:
    """Add a note to memory, and return its id.

    A person's is pinned. An agent's is a one-off, and never leaves its project.
    """
    text = one_line(redact(text))
    if not words(text) or len(text) > LONGEST_TEXT:
        raise UsageError(f"A note needs some words, and at most {LONGEST_TEXT} characters.")
    note = Note(
        f"mem-{fingerprint(project, words(text), author)}",
        project,
        text,
        one_line(redact(topic).lower(), 40),
        author,
        home.clock.today,
    )
    with home.writing():
        with home.database.tables() as tables:
            is_new = all(
                earlier.note_id != note.note_id for earlier in tables.select(Note, "memory/select_notes")
            )
        home.ledger.record([note] * is_new)
        if author == "user":
            home.ledger.record([Curation(note.note_id, "share" if is_shared else "pin", home.clock.today)])
        publish(home)
    return note.note_id
