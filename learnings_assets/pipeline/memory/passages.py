"""Reads a digest's passages and checks. It uses no database, so any process can do it."""

import sqlite3
from collections.abc import Iterator, Sequence
from datetime import tzinfo
from itertools import islice
from pathlib import Path

from learnings_assets.analysts.offline.checks import checks_in
from learnings_assets.domain.periods import local_day
from learnings_assets.domain.sessions.checks import Check
from learnings_assets.domain.sessions.dialogue import Said, passages, searched_in
from learnings_assets.domain.sessions.events import Event
from learnings_assets.domain.text.search_terms import spaced
from learnings_assets.home.paths import Paths
from learnings_assets.pipeline.sessions.echoes import without_recollection
from learnings_assets.search.index import Passage, Progress
from learnings_assets.transcripts.digests.files import name_of, read_events
from learnings_assets.transcripts.digests.store import WINDOW_BYTES, Digest

Gain = tuple[Progress, list[Passage], list[Check]]


def read_on(paths: Paths, zone: tzinfo, job: tuple[Digest, Progress]) -> Gain:
    """Read on in a digest, for one window at most."""
    digest, (project, size, count) = job
    events: list[Event] = []
    offsets = [size]
    for event, end in read_events(paths.digests / name_of(digest.session_id), size):
        if end > digest.size or offsets[-1] - size > WINDOW_BYTES:
            break
        events.append(event)
        offsets.append(end)
    found = []
    for passage in passages(_searched(paths.folder, events, count)):
        first, last = passage[0].position, passage[-1].position
        day, words = (
            local_day(events[first - count].at, zone),
            spaced("\n".join(said.text for said in passage)),
        )
        found.append(Passage(first, last - first + 1, offsets[first - count], str(day), words))
    folder = digest.place.folder if digest.place else ""
    checks = list(checks_in(digest.session_id, list(enumerate(events, count)), folder, zone))
    return Progress(project, offsets[-1] if events else digest.size, count + len(events)), found, checks


def passage_in(paths: Paths, document: sqlite3.Row) -> list[Said]:
    """Read an indexed passage from its digest."""
    following = read_events(paths.digests / name_of(document["session_id"]), document["offset"])
    events = [event for event, _ in islice(following, document["count"])]
    return list(_searched(paths.folder, events, document["position"]))


def _searched(home_folder: Path, events: Sequence[Event], first: int) -> Iterator[Said]:
    """Yield what a run of events can be found by, which starts at position `first`."""
    kept = set(map(id, without_recollection(events, home_folder)))
    found = (
        searched_in(position, event) for position, event in enumerate(events, first) if id(event) in kept
    )
    return filter(None, found)
