"""Finds what has changed in a project's memory since it was last written, and keeps that until reported."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from learnings_assets.domain.memory import STALE, MemoryEntry, Tier
from learnings_assets.domain.text.strings import one_line, plural
from learnings_assets.files import write_atomically
from learnings_assets.home.paths import Paths
from learnings_assets.pipeline.memory.render import Rendering

STATE = "state.json"
LAST_CHANGES = "memory/.last-changes.txt"
_NEW_CHANGES = "memory/.new-changes.txt"
_MOST_NEW_CHANGES = 1000


class Mark(Struct, frozen=True, array_like=True):
    """How one entry stood when memory was written."""

    source_count: int
    tier: Tier
    topic: str
    is_indexed: bool
    is_retired: bool


class State(Struct):
    """A project's memory as last written: a hash of its inputs, and each entry's mark."""

    inputs: str = ""
    marks: dict[str, Mark] = {}  # by entry


def marks_of(entries: Sequence[MemoryEntry], rendering: Rendering) -> dict[str, Mark]:
    topics, indexed = rendering.topics, rendering.indexed
    return {
        e.id: Mark(len(e.source_ids), e.tier, topics.get(e.id, ""), e.id in indexed, bool(e.retired))
        for e in entries
    }


def changes(
    entries: Sequence[MemoryEntry], before: Mapping[str, Mark], after: Mapping[str, Mark]
) -> Iterator[str]:
    """Yield a line for each entry that was merged, retired, promoted or moved out of the index."""
    for entry in (
        entry
        for entry in entries
        if entry.kind != "command" and (not entry.is_open or entry.retired.startswith(STALE))
    ):
        was, now = before.get(entry.id, Mark(1, Tier.ONE_OFF, "", False, False)), after[entry.id]
        what = [
            f"Merged {plural(now.source_count, 'wording')}"
            * (now.source_count > was.source_count and not now.is_retired),
            (entry.retired[:1].upper() + entry.retired[1:]) * (now.is_retired and not was.is_retired),
            "Promoted to proven" * (now.tier == Tier.PROVEN > was.tier and not now.is_retired),
            "Moved out of the index" * (was.is_indexed and not now.is_indexed and not now.is_retired),
        ]
        yield from (
            f"{change}: {one_line(entry.text, 80)} ({entry.project}, {entry.id})" for change in what if change
        )


def save_changes(paths: Paths, lines: Sequence[str]) -> None:
    """Keep changes until a command reports them: a hook's worker has nobody to report to."""
    write_atomically(
        paths.folder / _NEW_CHANGES, "\n".join([*_unreported(paths), *lines][-_MOST_NEW_CHANGES:])
    )


def take_changes(paths: Paths) -> list[str]:
    """Return the changes that have not been reported yet, and move them to `LAST_CHANGES`."""
    if lines := _unreported(paths):
        (paths.folder / _NEW_CHANGES).replace(paths.folder / LAST_CHANGES)
    return lines


def _unreported(paths: Paths) -> list[str]:
    file = paths.folder / _NEW_CHANGES
    return list(dict.fromkeys(file.read_text("utf-8", "replace").splitlines())) if file.exists() else []
