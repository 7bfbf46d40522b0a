"""Tells which of a digest's turns its files cover. It uses no database, so any process can do it."""

from collections.abc import Iterable
from datetime import date, datetime, time, tzinfo
from pathlib import Path

import msgspec
from msgspec import Struct

from learnings_assets.domain.periods import DAY
from learnings_assets.domain.sessions.session import Watermark
from learnings_assets.domain.sessions.turns import in_order, uncovered_days
from learnings_assets.transcripts.digests.store import Digest, read_windows


class SessionFile(Struct, frozen=True):
    session_id: str
    day: date
    path: str
    watermark: str | None  # as JSON; None in a file that we did not write
    is_ongoing: bool = False


def coverage(files: Iterable[SessionFile], zone: tzinfo) -> dict[date, Watermark]:
    """Return how far each day is summarized. A person's or another tool's summary covers its whole day."""
    return {
        file.day: msgspec.json.decode(file.watermark, type=Watermark)
        if file.watermark
        else Watermark(0, int(datetime.combine(file.day + DAY, time(), zone).timestamp()) - 1)
        for file in files
    }


def pending_days(digests: Path, zone: tzinfo, session: tuple[Digest, list[SessionFile]]) -> list[date]:
    """Return the days with turns that no file covers, and those captured while the session went on."""
    digest, files = session
    covered, days = coverage(files, zone), {file.day for file in files if file.is_ongoing}
    for events in read_windows(digests, digest):
        days.update(uncovered_days(in_order(events), covered, zone))
    return sorted(days)
