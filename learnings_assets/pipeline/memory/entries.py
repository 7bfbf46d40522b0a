"""Builds memory's entries from items, patterns and notes."""

from msgspec.structs import replace

from learnings_assets.domain.ledger import Curation, Note
from learnings_assets.domain.memory import MemoryEntry, Statement, gather
from learnings_assets.settings import Settings
from learnings_assets.warehouse.database import Warehouse


def all_entries(settings: Settings, tables: Warehouse) -> list[MemoryEntry]:
    """Return every project's entries, including retired ones, with pins and mutes applied."""
    written = (
        Statement(
            note.note_id,
            note.note_id,
            settings.aliases.get(note.project, note.project),
            "note",
            note.text,
            note.day,
            note.author,
            (),
            True,
            note.topic,
            quotes=(note.text,),
        )
        for note in tables.select(Note, "memory/select_notes")
    )
    found = tables.select(Statement, "memory/select_statements")
    patterns = (
        tables.select(Statement, "memory/select_pattern_statements")
        if tables.rows("patterns/select_catalogue")
        else []
    )
    entries = gather([*found, *patterns, *written], tables.select(Curation, "memory/select_curations"))
    return [
        replace(entry, retired=entry.retired or entry.fault(settings.review_everything)) for entry in entries
    ]


def by_project(entries: list[MemoryEntry]) -> dict[str, list[MemoryEntry]]:
    """Group entries by project, and add the shared ones to each.

    The group named "" serves every other project, and holds only what a person has shared.
    """
    shared = [entry for entry in entries if entry.is_shared and not entry.retired]
    grouped: dict[str, list[MemoryEntry]] = {"": []} if shared else {}
    for entry in entries:
        if entry.project:
            grouped.setdefault(entry.project, []).append(entry)
    return {
        name: [*held, *(e for e in shared if e.project != name or not name)] for name, held in grouped.items()
    }
