"""Reads and writes the folders that hold each project's memory."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import msgspec

from learnings_assets.domain.handoff import Work
from learnings_assets.domain.memory import MemoryEntry
from learnings_assets.domain.text.file_names import file_name
from learnings_assets.domain.text.strings import fingerprint
from learnings_assets.files import to_path, write_atomically
from learnings_assets.home.paths import Paths
from learnings_assets.pipeline.memory.changes import STATE, State, changes, marks_of
from learnings_assets.pipeline.memory.render import render
from learnings_assets.recall import notes, projects
from learnings_assets.warehouse.database import Row, Warehouse


def folder_of(paths: Paths, project: str) -> Path:
    """Return a project's memory folder. For "", it is the folder of what is shared with every project."""
    return paths.folder / "memory" / to_path(file_name(project) if project else projects.EVERYWHERE)


def state_of(paths: Paths, project: str) -> State:
    """Return the state in which a project's memory was last written, or an empty one."""
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode((folder_of(paths, project) / STATE).read_bytes(), type=State)
    return State()


def memory_sizes(paths: Paths, tables: Warehouse) -> list[Row]:
    """Return each project's counts of entries, topics and indexed entries."""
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


@dataclass(frozen=True)
class MemoryFolders:
    paths: Paths
    today: date
    is_forced: bool  # write a folder even if its inputs are unchanged
    is_dry_run: bool  # `write` only yields the changes

    def write(
        self, project: str, entries: list[MemoryEntry], worked: list[Work], labels: dict[str, tuple[str, ...]]
    ) -> Iterator[str]:
        """Yield a line for each change in a project's memory, and then replace its folder's files."""
        folder, before = folder_of(self.paths, project), state_of(self.paths, project)
        inputs = fingerprint(self.today, msgspec.json.encode((entries, worked, labels)))
        if inputs == before.inputs and not self.is_forced and (folder / notes.INDEX).exists():
            return
        active = [entry for entry in entries if not entry.retired]
        rendering = render(project, active, worked, labels, self.today)
        after = State(inputs, marks_of(entries, rendering))
        yield from changes(
            [entry for entry in entries if entry.project == project], before.marks, after.marks
        )
        if self.is_dry_run:
            return
        paths = {folder / to_path(name): text for name, text in rendering.files.items()}
        for path, text in paths.items():
            write_atomically(path, text)
        for path in [path for path in folder.rglob("*") if path.is_file() and path not in paths]:
            path.unlink()
        write_atomically(folder / STATE, msgspec.json.encode(after))

    def remove_all_but(self, names: Iterable[str]) -> None:
        """Delete the folders of all projects except these."""
        kept = {folder_of(self.paths, project) for project in names}
        folders = [path for path in (self.paths.folder / "memory").iterdir() if path.is_dir()]
        for folder in folders:
            if folder not in kept:
                shutil.rmtree(folder)
