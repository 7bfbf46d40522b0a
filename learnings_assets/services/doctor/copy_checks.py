"""Checks for what was stored and should not count: copies of sessions, and turns that were reverted."""

import os
import shlex
from collections.abc import Iterator, Sequence

import msgspec

from learnings_assets.archive.sessions import read_session
from learnings_assets.domain.sessions.copies import original_name
from learnings_assets.domain.sessions.events import Event
from learnings_assets.domain.sessions.reverts import without_reverted_items
from learnings_assets.domain.sessions.session import Session, Summary, Watermark
from learnings_assets.domain.sessions.turns import counted, has_dialogue, in_order
from learnings_assets.files import to_text
from learnings_assets.home.digests import DigestFolder
from learnings_assets.home.paths import Paths
from learnings_assets.pipeline.sessions.coverage import SessionFile
from learnings_assets.pipeline.sessions.pending import session_files
from learnings_assets.services.doctor.checking import Results, open_snapshot
from learnings_assets.transcripts.agents.codex_files import IMPORT_MARKER
from learnings_assets.transcripts.digests.files import name_of
from learnings_assets.transcripts.digests.store import Digest, read_windows

_APP_LOG = "audit"  # the id that release 056e3ab gave to the logs of Claude's desktop app
_CODEX_SIGNS = (b'"kind":"revert"', IMPORT_MARKER.encode())

_Problem = tuple[str, str]  # with its remedy


def check_copies(paths: Paths, folder: DigestFolder) -> Results:
    """Warn of each session that is a copy, counts turns twice, or has items from reverted turns."""
    problems: list[_Problem] = []
    if os.access(paths.digests, os.W_OK):
        with open_snapshot(paths) as tables, folder.open() as digests:
            files, stored = session_files(tables), digests.all()
        for digest in stored:
            own = [file for file in files.get(digest.session_id, []) if file.watermark]
            if _is_suspect(paths, digest, own):
                events = in_order([e for window in read_windows(paths.digests, digest) for e in window])
                copied = _copied(paths, digest, own, events)
                problems += [copied] if copied else _miscounted(paths, own, events)
    for found, remedy in problems:
        yield "warning", found, remedy
    if not problems:
        yield "ok", "No session counts twice, or rests on reverted turns.", ""


def _is_suspect(paths: Paths, digest: Digest, files: Sequence[SessionFile]) -> bool:
    """Return whether a digest is worth decoding. Nearly none is."""
    if digest.session_id == _APP_LOG or any(map(_names_a_copy, files)):
        return True
    path = paths.digests / name_of(digest.session_id)
    if not (digest.place and digest.place.agent == "codex" and path.exists()):
        return False
    with path.open("rb") as lines:
        return any(sign in line for line in lines for sign in _CODEX_SIGNS)


def _names_a_copy(file: SessionFile) -> bool:
    read = msgspec.json.decode(file.watermark or "", type=Watermark).lines or {}
    return len(set(map(original_name, read))) < len(read)


def _copied(
    paths: Paths, digest: Digest, files: Sequence[SessionFile], events: list[Event]
) -> _Problem | None:
    name = digest.session_id
    stored = [paths.digests / name_of(name), *(paths.archive / file.path for file in files)]
    read_again = f"Run `rm {shlex.join(map(to_text, stored))}`, then `learnings catch-up`."
    if name == _APP_LOG:  # forgetting it would forget the turns that it took from the originals
        return f"Session {name} is an app's log of other sessions.", read_again
    markers = [n for n, event in enumerate(events) if event.kind == "reply" and event.text == IMPORT_MARKER]
    if not markers:
        return None
    if has_dialogue(events[markers[0] + 1 :]):
        return f"Session {name} begins with Codex's copy of another agent's session.", read_again
    return f"Session {name} is Codex's copy of another agent's session.", f"Run `learnings forget {name}`."


def _miscounted(paths: Paths, files: Sequence[SessionFile], events: list[Event]) -> Iterator[_Problem]:
    for file in (file for file in files if (paths.archive / file.path).exists()):
        session = read_session(paths.archive, file.path)
        remedy = f"Run `learnings backfill --from {file.day} --to {file.day} --force`."
        if _names_a_copy(file) and _counts_twice(session, events):
            yield f"{file.path} counts turns twice, from two copies of its transcript.", remedy
        elif without_reverted_items(session, events) != session:
            yield f"{file.path} has items from turns that were reverted since.", remedy


def _counts_twice(session: Session, events: list[Event]) -> bool:
    mark = session.watermark
    if not mark or not any(event.at >= mark.until for event in events):
        return False  # another machine has read further, and only it can tell
    once = counted(Session("", "", None, Summary()), [event for event in events if mark.covers(event)])
    return any(
        (getattr(session, count) or 0) > (getattr(once, count) or 0)
        for count in ("message_count", "tool_call_count")
    )
