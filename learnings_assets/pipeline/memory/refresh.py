"""Brings memory and the search index up to date with the archive. Each machine does, after each capture."""

import json
import sqlite3
import zlib
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from learnings_assets.domain.ledger import Labeling, Naming
from learnings_assets.domain.text.file_names import file_name
from learnings_assets.domain.text.strings import fingerprint
from learnings_assets.files import write_atomically
from learnings_assets.home.home import Home
from learnings_assets.pipeline.memory import stamp
from learnings_assets.pipeline.memory.changes import save_changes
from learnings_assets.pipeline.memory.entries import all_entries, all_work, by_project
from learnings_assets.pipeline.memory.folders import MemoryFolders
from learnings_assets.pipeline.memory.search_index import mark_entries, update_index
from learnings_assets.pipeline.sessions.exclusion import Exclusion
from learnings_assets.recall import projects
from learnings_assets.search.index import FILE, connect, recent_checks
from learnings_assets.settings import Settings
from learnings_assets.warehouse.database import Warehouse

_WRITTEN = "memory/.written"  # tells whether the files are still as the last refresh left them


def refresh_memory(home: Home, is_forced: bool = False, is_dry_run: bool = False) -> list[str]:
    """Write every project's memory and update the search index, unless their inputs are unchanged.

    Returns a line for each change. The lines are also saved, for the next run to report.
    """
    settings, folder, today = home.settings, home.paths.folder, home.clock.today
    with home.writing(), home.database.tables() as tables:
        with home.digests.open() as digests:
            inputs = fingerprint(
                today, settings, tables.column("memory/select_memory_stamps"), digests.extent
            )
        files_sum, _, index_version = _read(folder / _WRITTEN).partition(" ")
        is_forced = is_forced or files_sum != _files_sum(folder)
        if index_version != _index_version(folder):
            _drop_index_if_damaged(folder)
        elif not is_forced and stamp.is_current(home, inputs):
            return []
        exclusion = Exclusion(settings, tables)
        if not is_dry_run:
            update_index(home, tables, exclusion)
        entries = all_entries(settings, tables, today, recent_checks(folder))
        known = {*tables.column("transcripts/select_projects"), *(entry.project for entry in entries)} - {""}
        excluded = exclusion.projects(known)
        grouped = by_project(entries, sorted(known - excluded))
        folders = MemoryFolders(home.paths, today, is_forced, is_dry_run)
        labels: dict[str, dict[str, tuple[str, ...]]] = defaultdict(dict)
        for labeling in tables.select(Labeling, "tickets/select_labelings"):
            labels[labeling.project][labeling.target] = labeling.labels
        worked = defaultdict(list)
        for work in all_work(tables, today):
            worked[work.project].append(work)
        changed = [
            change
            for project, held in grouped.items()
            for change in folders.write(project, held, worked[project], labels[project])
        ]
        if is_dry_run:
            return changed
        folders.remove_all_but(grouped)
        shelves = {project: file_name(project) for project in sorted(set(grouped) - {""})}
        lookup = {
            **_project_lookup(settings, tables),
            "shelves": shelves | dict.fromkeys(sorted(excluded), projects.NOWHERE),
            "excluded": sorted(exclusion.rules),
        }
        write_atomically(folder / projects.FILE, json.dumps(lookup))
        mark_entries(
            home,
            entries,
            [(r["target_id"], r["item_id"]) for r in tables.rows("memory/select_replaced_items")],
        )
        save_changes(home.paths, changed)
        stamp.save(home, inputs)
        write_atomically(folder / _WRITTEN, f"{_files_sum(folder)} {_index_version(folder)}")
    return changed


def _read(file: Path) -> str:
    return file.read_text("utf-8", "replace") if file.exists() else ""


def _files_sum(folder: Path) -> str:
    """Return a checksum of the files that hooks read."""
    files = sorted([folder / projects.FILE, *folder.glob("memory/*/**/*")])
    return fingerprint([zlib.crc32(file.read_bytes()) for file in files if file.is_file()])


def _index_version(folder: Path) -> str:
    return str((folder / FILE).stat().st_ctime_ns) if (folder / FILE).exists() else "missing"


def _drop_index_if_damaged(folder: Path) -> None:
    if not (folder / FILE).exists():
        return
    with suppress(sqlite3.DatabaseError), connect(folder) as index:
        if index.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok":
            return
    (folder / FILE).unlink()


def _project_lookup(settings: Settings, tables: Warehouse) -> dict[str, dict[str, str]]:
    """Return the tables by which a hook finds a folder's project.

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
        "clones": {n.clone: project for project, n in named if n.clone and n.machine == machine},
    }
