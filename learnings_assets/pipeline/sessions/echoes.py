"""Keeps what memory told a session from coming back as new evidence."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from learnings_assets.domain.sessions.events import Event
from learnings_assets.domain.sessions.session import Item
from learnings_assets.domain.text.strings import nearly_same, words
from learnings_assets.files import to_text
from learnings_assets.pipeline.memory.injections import injections

if TYPE_CHECKING:  # the processes that summarize need no DuckDB
    from learnings_assets.warehouse.database import Warehouse

_OUR_TOOL = re.compile(r"(?:mcp__?)?(?:plugin_learnings_)?learnings[_-]")
_READS_MEMORY = (
    r"learnings(?<!\wlearnings) (?:show|trace|search|sql|memory|patterns|review|status)\b"
    r"|LEARNINGS_HOME|learning-index\.yaml"
)


def told_texts(home_folder: Path, tables: "Warehouse", session_ids: Collection[str]) -> dict[str, list[str]]:
    """Return the texts of the entries that hooks have injected into each of these sessions."""
    told: dict[str, set[str]] = defaultdict(set)
    for injection in injections(home_folder) if session_ids else ():
        if injection.session_id in session_ids and not injection.is_withheld:
            told[injection.session_id].update(injection.entries, injection.glimpsed)
    if not told:
        return {}
    rows = tables.rows("sessions/select_item_texts", ids=json.dumps(sorted(set().union(*told.values()))))
    return {name: [row["text"] for row in rows if row["id"] in ids] for name, ids in told.items()}


def is_echo(item: Item, told: Sequence[str]) -> bool:
    """Return whether an item only repeats what its session was told.

    The user's saying it again is a confirmation, and an error that comes again is news. A marked summary's
    word for either is not, since it was written with our notes in its context.
    """
    is_own = not item.is_stated and (item.author == "user" or item.kind == "problem")
    is_done = item.kind == "success" or item.is_resolved  # which may be of a loose end that it was told of
    return not (is_own or is_done) and any(nearly_same(words(item.text), words(text)) for text in told)


def without_recollection(events: Sequence[Event], home_folder: Path) -> list[Event]:
    """Return the events without the calls that read the home, and their output.

    Hook output is never read at all.
    """
    written = home_folder.relative_to(Path.home()) if Path.home() in home_folder.parents else home_folder
    place = to_text(written).replace(" ", "\0")
    reads = re.compile(
        _READS_MEMORY + "|" + re.escape(place).replace("\0", r"\\? ") + "/(?:memory|archive|digests)"
    )
    ours = {
        event.id
        for event in events
        if event.kind == "call" and (_OUR_TOOL.match(event.tool) or reads.search(event.text))
        if event.action != "edit" and "git commit" not in event.text
    }
    return [
        event
        for event in events
        if event.id not in ours and not (event.kind == "result" and event.ref in ours)
    ]
