"""Brings memory and the search index up to date with the archive. Each machine does, after each capture."""

import json
from collections import defaultdict

from learnings_assets.domain.ledger import Labeling, Naming
from learnings_assets.domain.text.file_names import file_name
from learnings_assets.domain.text.strings import fingerprint
from learnings_assets.embeddings import Embedder
from learnings_assets.files import write_atomically
from learnings_assets.home.home import Home
from learnings_assets.pipeline.memory.changes import save_changes
from learnings_assets.pipeline.memory.entries import all_entries, by_project
from learnings_assets.pipeline.memory.folders import MemoryFolders
from learnings_assets.recall import projects
from learnings_assets.search.index import SearchIndex
from learnings_assets.settings import Settings
from learnings_assets.warehouse.database import Warehouse

_STAMP = "memory/.inputs"


def refresh_memory(home: Home, is_forced: bool = False, is_dry_run: bool = False) -> list[str]:
    """Write every project's memory and update the search index, unless their inputs are unchanged.

    Returns a line for each change. The lines are also saved, for the next run to report.
    """
    with home.writing(), home.database.tables() as tables:
        (stamps,) = tables.column("memory/select_memory_stamps")
        inputs, stamp = fingerprint(home.clock.today, home.settings, stamps), home.paths.folder / _STAMP
        index = SearchIndex(home.paths.folder)
        if not is_forced and index.file.exists() and stamp.exists() and stamp.read_bytes() == inputs.encode():
            return []
        entries = all_entries(home.settings, tables)
        grouped = by_project(entries)
        folders = MemoryFolders(home.paths, home.clock.today, is_forced, is_dry_run)
        labels: dict[str, dict[str, tuple[str, ...]]] = defaultdict(dict)
        for labeling in tables.select(Labeling, "tickets/select_labelings"):
            labels[labeling.project][labeling.target] = labeling.labels

        changed = [
            change
            for project, held in grouped.items()
            for change in folders.write(project, held, labels[project])
        ]
        if is_dry_run:
            return changed
        folders.remove_all_but(grouped)
        lookup = _project_lookup(home.settings, tables, set(grouped) - {""})
        write_atomically(home.paths.folder / projects.FILE, json.dumps(lookup))
        index.update(
            json.loads(stamps),
            lambda paths: tables.rows("memory/select_documents", paths=json.dumps(list(paths))),
            {name: entry.retired for entry in entries if entry.retired for name in entry.source_ids},
            {name for entry in entries if entry.is_shared and not entry.retired for name in entry.source_ids},
        )
        save_changes(home.paths, changed)
        write_atomically(stamp, inputs)
    return changed


def embed_documents(embedder: Embedder) -> None:
    """Embed the search index's texts now, so that the first search need not."""
    if embedder.is_installed and (texts := SearchIndex(embedder.home).texts()) and embedder.is_ready:
        embedder.vectors(texts)


def _project_lookup(settings: Settings, tables: Warehouse, remembered: set[str]) -> dict[str, dict[str, str]]:
    """Return the tables by which a hook finds a folder's project, and that project's memory.

    A project is matched by name only if it has no known remote and no folder on this machine.
    """
    aliases, machine = settings.aliases, settings.machine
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
