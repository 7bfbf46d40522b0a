"""Tells which days of which sessions are in the digests, and not yet in the archive."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, tzinfo
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from learnings_assets.domain.periods import DAY, local_day
from learnings_assets.domain.sessions.session import subject_of
from learnings_assets.domain.text.strings import fingerprint
from learnings_assets.home.digests import DigestFolder
from learnings_assets.home.home import Home
from learnings_assets.home.model_client import parked_sessions
from learnings_assets.parallel import ProcessPool
from learnings_assets.pipeline.sessions.coverage import SessionFile, pending_days
from learnings_assets.pipeline.sessions.exclusion import Exclusion
from learnings_assets.pipeline.sessions.forced_progress import ForcedProgress
from learnings_assets.transcripts.digests.store import Digest, Digests
from learnings_assets.warehouse.database import Warehouse


@dataclass(frozen=True)
class Selection:
    """The days to summarize.

    A session's later days build on its earlier ones. So where a night takes its newest days first, a session
    on one of them brings its earlier days along, back to `since`.
    """

    days: frozenset[date]
    is_forced: bool = False  # also the days whose summary we have written before
    since: date | None = None
    live_seconds: int = 120  # a session that was in the middle of a turn so lately counts as ongoing


class DueSession(NamedTuple):
    digest: Digest
    days: frozenset[date]


def session_files(tables: Warehouse) -> dict[str, list[SessionFile]]:
    """Return each session's files, by its id."""
    files = defaultdict(list)
    for file in tables.select(SessionFile, "sessions/select_session_files"):
        files[file.session_id].append(file)
    return files


def survey(home: Home, tables: Warehouse) -> list[Digest]:
    """Return every digest that is not excluded, with its pending days."""
    zone = home.settings.zone
    with home.digests.open() as digests:
        key = repr(("survey", digests.extent, zone))
        found = tables.derived(key, lambda: _surveyed(digests, session_files(tables), zone, home.pool))
    exclusion = Exclusion(home.settings, tables)
    covered = {place for place in {digest.place for digest in found} if exclusion.covers(place)}
    return [digest for digest in found if digest.place not in covered]


def _surveyed(
    digests: Digests, files: dict[str, list[SessionFile]], zone: tzinfo, pool: ProcessPool
) -> list[Digest]:
    """Work out the pending days again for the digests that have changed, or whose files have."""
    found = {digest.session_id: digest for digest in digests.all()}
    states = {
        session_id: fingerprint(
            digest.size, zone, [(f.day, f.watermark, f.is_ongoing) for f in files.get(session_id, ())]
        )
        for session_id, digest in found.items()
    }
    changed = [digest for digest in found.values() if digest.surveyed != states[digest.session_id]]
    results = pool.map(
        partial(pending_days, digests.folder, zone),
        ((digest, files.get(digest.session_id, [])) for digest in changed),
        [digest.size for digest in changed],
    )
    for digest, result in zip(changed, results, strict=True):
        digests.set_pending(digest.session_id, states[digest.session_id], result.result())
        found[digest.session_id] = replace(digest, pending_days=result.result())
    return list(found.values())


def pending_sessions(home: Home, tables: Warehouse) -> list[tuple[str, date]]:
    """Return each session and day that is still to be summarized. Nothing waits for a parked one."""
    parked = parked_sessions(home.settings, tables)
    pending = ((digest.session_id, day) for digest in survey(home, tables) for day in digest.pending_days)
    return [session for session in pending if subject_of(*session) not in parked]


def pending_session_days(home: Home, tables: Warehouse) -> set[date]:
    return {day for _, day in pending_sessions(home, tables)}


def due_sessions(
    home: Home, tables: Warehouse, selection: Selection, retries_parked: bool
) -> list[DueSession]:
    """Return the sessions that have work in the selection. Other people's summaries are never forced."""
    files = session_files(tables) if selection.is_forced else {}
    progress = ForcedProgress(home.paths, home.settings)
    parked = {} if retries_parked else parked_sessions(home.settings, tables)
    due = []
    for digest in survey(home, tables):
        name = digest.session_id
        again = (f.day for f in files.get(name, ()) if f.watermark and not progress.has(name, f.day))
        days = {day for day in (*digest.pending_days, *again) if subject_of(name, day) not in parked}
        if chosen := days & selection.days:
            earlier = {day for day in days if selection.since and selection.since <= day < max(chosen)}
            due.append(DueSession(digest, frozenset(chosen | earlier)))
    return due


def read_through(folder: DigestFolder, zone: tzinfo) -> date:
    """Return the last day that had ended when this machine last looked for transcripts."""
    with folder.open() as digests:
        return local_day(digests.scanned_at, zone) - DAY if digests.scanned_at else date.min
