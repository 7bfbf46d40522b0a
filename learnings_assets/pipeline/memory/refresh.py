"""Renders every project's memory from the archive. Each machine does, after each capture."""

import json
import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from learnings_assets.domain.ledger import Curation, Labeling, Naming, Note
from learnings_assets.domain.memory import MemoryEntry, Statement, gather
from learnings_assets.domain.text.file_names import file_name
from learnings_assets.domain.text.strings import fingerprint
from learnings_assets.embeddings import Embedder
from learnings_assets.files import to_path, write_atomically
from learnings_assets.home.home import Home
from learnings_assets.home.paths import Paths
from learnings_assets.pipeline.memory.changes import STATE, State, changes, marks_of
from learnings_assets.pipeline.memory.render import render
from learnings_assets.recall import notes, projects
from learnings_assets.search.index import SearchIndex
from learnings_assets.warehouse.database import Row, Warehouse

_STAMP, _UNTOLD, TOLD = "memory/.inputs", "memory/.new-changes.txt", "memory/.last-changes.txt"
_MOST_UNTOLD = 1000


def all_entries(home: Home, tables: Warehouse) -> list[MemoryEntry]:
    settings = home.settings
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
    themes = (
        tables.select(Statement, "memory/select_pattern_statements")
        if tables.rows("patterns/select_catalogue")
        else []
    )
    entries = gather([*found, *themes, *written], tables.select(Curation, "memory/select_curations"))
    return [
        replace(entry, retired=entry.retired or entry.fault(settings.review_everything)) for entry in entries
    ]


def folder_of(paths: Paths, project: str) -> Path:
    return paths.folder / "memory" / to_path(file_name(project) if project else projects.EVERYWHERE)


def state_of(paths: Paths, project: str) -> State:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode((folder_of(paths, project) / STATE).read_bytes(), type=State)
    return State()


def refresh_memory(home: Home, is_forced: bool = False, is_dry_run: bool = False) -> list[str]:
    """Returns what changed, which is also kept for the next run to tell."""
    with home.writing(), home.database.tables() as tables:
        (stamps,) = tables.column("memory/select_memory_stamps")
        inputs, stamp = fingerprint(home.clock.today, home.settings, stamps), home.paths.folder / _STAMP
        index = SearchIndex(home.paths.folder)
        if not is_forced and index.file.exists() and stamp.exists() and stamp.read_bytes() == inputs.encode():
            return []
        entries = all_entries(home, tables)
        shelves = _shelves(entries)
        labels: dict[str, dict[str, tuple[str, ...]]] = defaultdict(dict)
        for labeling in tables.select(Labeling, "tickets/select_labelings"):
            labels[labeling.project][labeling.target] = labeling.labels

        told = [
            change
            for project, held in shelves.items()
            for change in _write(home, project, held, labels[project], is_forced, is_dry_run)
        ]
        if is_dry_run:
            return told
        kept = {folder_of(home.paths, project) for project in shelves}
        for folder in [
            path for path in (home.paths.folder / "memory").iterdir() if path.is_dir() and path not in kept
        ]:
            shutil.rmtree(folder)
        write_atomically(
            home.paths.folder / projects.FILE, json.dumps(_whereabouts(home, tables, set(shelves) - {""}))
        )
        index.update(
            json.loads(stamps),
            lambda paths: tables.rows("memory/select_documents", paths=json.dumps(list(paths))),
            {name: entry.retired for entry in entries if entry.retired for name in entry.source_ids},
            {name for entry in entries if entry.is_shared and not entry.retired for name in entry.source_ids},
        )
        write_atomically(home.paths.folder / _UNTOLD, "\n".join([*_untold(home), *told][-_MOST_UNTOLD:]))
        write_atomically(stamp, inputs)
    return told


def take_changes(home: Home) -> list[str]:
    """Those that nobody has been told of: a worker has no one to tell."""
    if lines := _untold(home):
        (home.paths.folder / _UNTOLD).replace(home.paths.folder / TOLD)
    return lines


def _untold(home: Home) -> list[str]:
    file = home.paths.folder / _UNTOLD
    return list(dict.fromkeys(file.read_text("utf-8", "replace").splitlines())) if file.exists() else []


def memory_sizes(paths: Paths, tables: Warehouse) -> list[Row]:
    states = {project: state_of(paths, project) for project in tables.column("transcripts/select_projects")}
    return [
        {
            "project": project,
            "entries": sum(not mark.is_retired for mark in state.marks.values()),
            "topics": len({mark.topic for mark in state.marks.values()} - {""}),
            "in the index": sum(mark.is_indexed for mark in state.marks.values()),
        }
        for project, state in states.items()
    ]


def embed_documents(embedder: Embedder) -> None:
    """Ahead of the first search."""
    if embedder.is_installed and (texts := SearchIndex(embedder.home).texts()) and embedder.is_ready:
        embedder.vectors(texts)


def _shelves(entries: list[MemoryEntry]) -> dict[str, list[MemoryEntry]]:
    """By project. The one with no name is for every other, and holds only what a person has shared."""
    shared = [entry for entry in entries if entry.is_shared and not entry.retired]
    shelves: dict[str, list[MemoryEntry]] = {"": []} if shared else {}
    for entry in entries:
        if entry.project:
            shelves.setdefault(entry.project, []).append(entry)
    return {
        name: [*held, *(e for e in shared if e.project != name or not name)] for name, held in shelves.items()
    }


def _write(
    home: Home,
    project: str,
    entries: list[MemoryEntry],
    labels: dict[str, tuple[str, ...]],
    is_forced: bool,
    is_dry_run: bool,
) -> Iterator[str]:
    folder, before = folder_of(home.paths, project), state_of(home.paths, project)
    inputs = fingerprint(home.clock.today, msgspec.json.encode((entries, labels)))
    if inputs == before.inputs and not is_forced and (folder / notes.INDEX).exists():
        return
    standing = [entry for entry in entries if not entry.retired]
    rendering = render(project, standing, labels, home.clock.today)
    after = State(inputs, marks_of(entries, rendering))
    yield from changes([entry for entry in entries if entry.project == project], before.marks, after.marks)
    if is_dry_run:
        return
    files = rendering.files if rendering.indexed or rendering.topics else {}
    paths = {folder / to_path(name): text for name, text in files.items()}
    for path, text in paths.items():
        write_atomically(path, text)
    for path in [path for path in folder.rglob("*") if path.is_file() and path not in paths]:
        path.unlink()
    write_atomically(folder / STATE, msgspec.json.encode(after))


def _whereabouts(home: Home, tables: Warehouse, remembered: set[str]) -> dict[str, dict[str, str]]:
    """How a hook tells the project from a folder. Only one that no session has placed goes by its name."""
    aliases, machine = home.settings.aliases, home.settings.machine
    named = [
        (aliases.get(n.project, n.project), n) for n in tables.select(Naming, "transcripts/select_namings")
    ]
    placed = {project for project, naming in named if naming.remote or naming.machine == machine}
    return {
        "folders": {
            path: project for project, n in named if n.machine == machine for path in (n.root, n.folder)
        },
        "remotes": {
            projects.remote_key(naming.remote): project for project, naming in named if naming.remote
        },
        "names": {
            project: project for project in sorted({*tables.column("transcripts/select_projects")} - placed)
        },
        "shelves": {project: file_name(project) for project in sorted(remembered)},
    }
