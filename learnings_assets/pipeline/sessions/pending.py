"""Which days of which sessions are in the digests, and not yet in the archive."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time, tzinfo

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from learnings_assets.domain.periods import DAY, local_day
from learnings_assets.domain.sessions.session import Watermark, subject_of
from learnings_assets.domain.sessions.turns import in_order, uncovered_days
from learnings_assets.domain.text.strings import fingerprint
from learnings_assets.home.home import Home
from learnings_assets.home.model_client import parked_sessions
from learnings_assets.home.second_core import FORK_BYTES, ahead
from learnings_assets.pipeline.sessions.exclusion import Exclusion
from learnings_assets.pipeline.sessions.forced_progress import ForcedProgress
from learnings_assets.transcripts.digests.store import Digest, Digests
from learnings_assets.warehouse.database import Warehouse


class SessionFile(Struct, frozen=True):
    session_id: str
    day: date
    path: str
    watermark: str | None  # as JSON; None in a file that we did not write
    is_ongoing: bool = False


def session_files(tables: Warehouse) -> dict[str, list[SessionFile]]:
    files = defaultdict(list)
    for file in tables.select(SessionFile, "sessions/select_session_files"):
        files[file.session_id].append(file)
    return files


def coverage(files: Iterable[SessionFile], zone: tzinfo) -> dict[date, Watermark]:
    """A summary that a person or another tool wrote stands for its session up to the end of its day."""
    return {
        file.day: msgspec.json.decode(file.watermark, type=Watermark)
        if file.watermark
        else Watermark(0, int(datetime.combine(file.day + DAY, time(), zone).timestamp()) - 1)
        for file in files
    }


def survey(home: Home, tables: Warehouse) -> list[Digest]:
    """Every digest with its pending days. Only one that changed, or whose files did, is opened."""
    with home.digests() as digests:
        key = repr(("survey", digests.extent, home.settings.zone))
        found = tables.derived("sessions/select_session_files", key, lambda: _surveyed(home, tables, digests))
    exclusion = Exclusion(home.settings, tables)
    covered = {place for place in {digest.place for digest in found} if exclusion.covers(place)}
    return [digest for digest in found if digest.place not in covered]


def _surveyed(home: Home, tables: Warehouse, digests: Digests) -> list[Digest]:
    zone, files = home.settings.zone, session_files(tables)
    found = {digest.session_id: digest for digest in digests.all()}
    states = {
        session_id: fingerprint(
            digest.size, zone, [(f.day, f.watermark, f.is_ongoing) for f in files.get(session_id, ())]
        )
        for session_id, digest in found.items()
    }
    changed = [digest for digest in found.values() if digest.surveyed != states[digest.session_id]]

    def pending(digest: Digest) -> Iterator[date]:
        its = files.get(digest.session_id, ())
        covered = coverage(its, zone)
        yield from (file.day for file in its if file.is_ongoing)
        for events in digests.windows(digest):
            yield from uncovered_days(in_order(events), covered, zone)

    with ahead(pending, changed, sum(digest.size for digest in changed) >= FORK_BYTES) as made:
        for digest, days in zip(changed, (sorted(set(days)) for days in made), strict=True):
            digests.set_pending(digest.session_id, states[digest.session_id], days)
            found[digest.session_id] = replace(digest, pending_days=days)
    return list(found.values())


def pending_session_days(home: Home, tables: Warehouse) -> set[date]:
    """Nothing waits for a parked session."""
    parked = parked_sessions(home.settings, tables)
    return {
        day
        for digest in survey(home, tables)
        for day in digest.pending_days
        if subject_of(digest.session_id, day) not in parked
    }


def read_through(home: Home) -> date:
    """The last day that had ended when this machine last looked for transcripts."""
    with home.digests() as digests:
        return local_day(digests.scanned_at, home.settings.zone) - DAY if digests.scanned_at else date.min


def days_to_summarize(
    digest: Digest, files: dict[str, list[SessionFile]], redone: ForcedProgress | None
) -> set[date]:
    """Forced, also the days whose file we wrote, but for those already redone. Other people's never are."""
    ours = (file.day for file in files.get(digest.session_id, ()) if file.watermark)
    return {*digest.pending_days, *(day for day in ours if redone and not redone.has(digest.session_id, day))}
