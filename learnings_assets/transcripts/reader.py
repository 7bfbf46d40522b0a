"""What the readers of both agents share."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from msgspec import Struct

from learnings_assets.domain.periods import PLAUSIBLE_YEARS
from learnings_assets.domain.sessions.events import Event, Kind
from learnings_assets.transcripts.condense import NAME, condense

_MAX_UNKNOWN_TYPES = 50
_MAX_COUNT = 2**32


def seconds_of(timestamp: object) -> int | None:
    if timestamp is None:
        return None
    try:
        if isinstance(timestamp, int | float):
            moment = datetime.fromtimestamp(timestamp / 1000 if timestamp > 1e11 else timestamp, UTC)
        else:
            moment = datetime.fromisoformat(str(timestamp))
    except (ValueError, OverflowError, OSError):
        return None
    if moment.year not in PLAUSIBLE_YEARS:
        return None
    return int((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp())


def count_of(value: object) -> int:
    """A count that can be summed and stored, or else 0."""
    return int(value) if isinstance(value, int | float) and 0 < value < _MAX_COUNT else 0


class Reader(Struct, tag=True, kw_only=True):
    """Turns one transcript's lines into events. Its fields are saved, so that it resumes where it stopped."""

    transcript: str
    session_id: str  # of the record being read; the file's name until a record says
    at: int  # of the last record that had a time
    line: int = 0
    subagent: str = ""
    damaged_count: int = 0
    first_damaged_line: int = 0
    last_damaged_line: int = 0  # a line can be read in two parts, and is counted once
    unknown_types: dict[str, int] = {}
    # The session, id and time of each record that a title could name, until the digests take them.
    leaves: list[tuple[str, str, int]] = []

    def records(self, line: bytes) -> tuple[list[Any], bool]:
        raise NotImplementedError

    def events(self, record: Any) -> Iterator[Event]:
        raise NotImplementedError

    def read(self, line: bytes | None) -> list[tuple[str, Event]]:
        """The events of the next line, each with its session's id."""
        self.line += 1
        records, is_whole = self.records(line) if line else ([], False)
        found = []
        for record in records:
            self.at = seconds_of(record.timestamp) or self.at
            try:
                for event in self.events(record):
                    found.append((self.session_id, event))
            except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
                is_whole = False  # a known type in a shape that no client was seen to write
        if not is_whole and self.last_damaged_line != self.line:
            self.damaged_count += 1
            self.last_damaged_line = self.line
            self.first_damaged_line = self.first_damaged_line or self.line
        return found

    def event(self, kind: Kind, event_id: str, text: str = "", **fields: Any) -> Event:
        return Event(kind, event_id, self.at, self.transcript, self.line, text, self.subagent, **fields)

    def note_unknown(self, record_type: object) -> None:
        name = condense(str(record_type), NAME) or "none"
        if name in self.unknown_types or len(self.unknown_types) < _MAX_UNKNOWN_TYPES:
            self.unknown_types[name] = self.unknown_types.get(name, 0) + 1
