"""Reads the conversation around a search's hit or an item's quote, from this machine's digest."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from msgspec.structs import replace

from learnings_assets.domain.errors import LearningsError
from learnings_assets.domain.sessions.dialogue import OUTPUT, Said, reference, said_in
from learnings_assets.domain.sessions.events import CUT, Event
from learnings_assets.home.home import Home
from learnings_assets.pipeline.memory.stamp import obeys_exclusion
from learnings_assets.search.index import FILE, connect
from learnings_assets.services import lookup
from learnings_assets.services.search import muted_words, refresh_index, shown
from learnings_assets.transcripts.digests.files import name_of, read_events
from learnings_assets.warehouse.database import Row

CHARACTERS = 6000
REFERENCE = re.compile(r"(.+)@(\d{1,9})")


@dataclass(frozen=True)
class Conversation:
    session_id: str
    project: str
    turns: list[Row]  # each with its id, speaker and text
    earlier: str | None  # the ids with which to read on
    later: str | None


def conversation(
    home: Home, given: str, characters: int = CHARACTERS, is_for_agent: bool = False
) -> Conversation:
    """Return what was said around `session@position` or an item's first quote, or at a session's start."""
    if not obeys_exclusion(home) or not (home.paths.folder / FILE).exists():
        refresh_index(home, is_forced=True)
    placed = REFERENCE.fullmatch(given.strip())
    name = placed[1] if placed else given.strip()
    with connect(home.paths.folder) as index:
        projects = dict(index.execute("SELECT session_id, project FROM digests"))
        muted = muted_words(index) if is_for_agent else []
    session_id, cited = (name, None) if name in projects else _located(home, name, projects)
    events = [event for event, _ in read_events(home.paths.digests / name_of(session_id))]
    position = int(placed[2]) if placed else _position_of(cited, events) if cited else 0
    if position >= len(events):
        raise LearningsError(
            f"The conversation of {session_id} ends at {reference(session_id, len(events) - 1)}."
        )
    thread = events[position].subagent if placed or cited else ""
    dialogue = [
        said for n, event in enumerate(events) if event.subagent == thread and (said := said_in(n, event))
    ]
    dialogue = [said for said in dialogue if not (is_for_agent and said.speaker == OUTPUT)]
    middle = next((n for n, said in enumerate(dialogue) if said.position >= position), len(dialogue))
    chosen = _around(dialogue, middle, characters, muted)
    first, last = min(chosen, default=0), max(chosen, default=-1)
    return Conversation(
        session_id,
        projects[session_id],
        [
            {"at": reference(session_id, said.position), "speaker": said.speaker, "text": said.text}
            for _, said in sorted(chosen.items())
        ],
        reference(session_id, dialogue[first - 1].position) if first else None,
        reference(session_id, dialogue[last + 1].position) if dialogue[last + 1 :] else None,
    )


def _located(home: Home, given: str, here: dict[str, str]) -> tuple[str, Row | None]:
    """Return the session that an id leads to and, unless it is the session's own, its first evidence."""
    found = lookup.trace(home, given)
    if found.noun == "period" or not found.sessions:
        raise LearningsError(
            f"{found.id} has no conversation. Give a session, an item or a search's passage."
        )
    items = [item for item in found.items if item["session_id"] in here and found.noun != "session"]
    session = found.sessions[0]
    if items:
        return items[0]["session_id"], next(iter(items[0]["evidence"]), None)
    if session["session_id"] in here:
        return session["session_id"], None
    is_elsewhere = session["machine"] not in (None, home.settings.machine)
    why = (
        f"is on the machine {session['machine']}"
        if is_elsewhere
        else "was never captured here, or is excluded"
    )
    raise LearningsError(
        f"The conversation of {session['session_id']} {why}. `learnings show` has its summary."
    )


def _position_of(cited: Row, events: Sequence[Event]) -> int:
    file = cited["transcript"].rpartition("/")[2]  # it may have been moved since
    found = (
        n
        for n, e in enumerate(events)
        if e.line >= cited["first_line"] and e.transcript.endswith(file) and e.text
    )
    return next(found, 0)


def _around(dialogue: Sequence[Said], middle: int, room: int, muted: Sequence[str]) -> dict[int, Said]:
    """Return the turns that fit, from the middle outwards.

    Any but that one gets a quarter of the room at most.
    """
    chosen: dict[int, Said] = {}
    longest = room // 4
    outwards = zip_longest(range(middle, len(dialogue)), range(middle - 1, -1, -1))
    for number in (number for pair in outwards for number in pair if number is not None):
        said = shown(dialogue[number], muted)
        if len(said.text) > (most := longest if chosen else room - 50):
            half = max(1, (most - len(CUT)) // 2 - 1)
            said = replace(said, text=f"{said.text[:half]}\n{CUT}\n{said.text[-half:]}")
        room -= len(said.speaker) + len(said.text) + 3
        if room < 0 and chosen:
            break
        chosen[number] = said
    return chosen
