"""Says what has changed in a project's memory since it was last written."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from learnings_assets.domain.memory import MemoryEntry, Tier
from learnings_assets.domain.text.strings import one_line, plural
from learnings_assets.pipeline.memory.render import Rendering

STATE = "state.json"


class Mark(Struct, frozen=True, array_like=True):
    source_count: int
    tier: Tier
    topic: str
    is_indexed: bool
    is_retired: bool


class State(Struct):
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
    for entry in (entry for entry in entries if not entry.is_open):
        was, now = before.get(entry.id, Mark(1, Tier.ONE_OFF, "", False, False)), after[entry.id]
        what = [
            f"Merged {plural(now.source_count, 'wording')}"
            * (now.source_count > was.source_count and not now.is_retired),
            entry.retired.capitalize() * (now.is_retired and not was.is_retired),
            "Promoted to proven" * (now.tier == Tier.PROVEN > was.tier and not now.is_retired),
            "Moved out of the index" * (was.is_indexed and not now.is_indexed and not now.is_retired),
        ]
        yield from (
            f"{change}: {one_line(entry.text, 80)} ({entry.project}, {entry.id})" for change in what if change
        )
