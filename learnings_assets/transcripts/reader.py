"""Helps an agent's module to make events: times, counts, and the state that is kept between records."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

from msgspec import Struct

from learnings_assets.domain.periods import PLAUSIBLE_YEARS
from learnings_assets.domain.sessions.events import Event, Kind
from learnings_assets.transcripts.condense import NAME, condense
from learnings_assets.transcripts.source import Faults

_MAX_UNKNOWN_TYPES = 50
_MAX_COUNT = 2**32


def seconds_of(timestamp: object) -> int | None:
    """Convert ISO 8601 text, seconds or milliseconds to epoch seconds. None if it is no plausible time."""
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
    """Convert a value to a count that can be summed and stored, or else to 0."""
    value = int(value) if isinstance(value, str) and value.isdecimal() and len(value) < 11 else value
    return int(value) if isinstance(value, int | float) and 0 < value < _MAX_COUNT else 0


class Reader(Struct, tag=True, kw_only=True):
    """The state of reading one transcript. A cursor holds its fields, so that it resumes where it stopped."""

    transcript: str
    session_id: str  # of the record being read; the file's name until a record says
    at: int  # of the last record that had a time
    line: int = 0  # the number of the line or record being read
    subagent: str = ""
    damaged_count: int = 0
    first_damaged_line: int = 0
    last_damaged_line: int = 0  # a line can be read in two parts, and is counted once
    unknown_types: dict[str, int] = {}
    # The session, id and time of each record that a title could name, until the digests take them.
    leaves: list[tuple[str, str, int]] = []

    @property
    def faults(self) -> Faults:
        return Faults(self.damaged_count, self.first_damaged_line, dict(self.unknown_types))

    def time_of(self, record: Any) -> object:
        """Return a record's time, in any form that `seconds_of` takes."""
        return record.get("timestamp") if isinstance(record, dict) else record.timestamp

    def events(self, record: Any) -> Iterator[Event]:
        """Yield the events of one record."""
        raise NotImplementedError

    def read_records(self, records: Iterable[Any]) -> list[tuple[str, Event]]:
        """Return the events of the current line's records, each with its session's id."""
        found = []
        for record in records:
            try:
                self.at = seconds_of(self.time_of(record)) or self.at
                for event in self.events(record):
                    found.append((self.session_id, event))
            except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
                self.note_damage()  # a known type in a shape that no client was seen to write
        return found

    def event(self, kind: Kind, event_id: str, text: str = "", **fields: Any) -> Event:
        """Make an event at the current time and line. `text` must have been through `condense`."""
        return Event(kind, event_id, self.at, self.transcript, self.line, text, self.subagent, **fields)

    def note_damage(self) -> None:
        """Count the current line as damaged."""
        if self.last_damaged_line != self.line:
            self.damaged_count += 1
            self.last_damaged_line = self.line
            self.first_damaged_line = self.first_damaged_line or self.line

    def note_unknown(self, record_type: object) -> None:
        """Count a record of a type that this version does not know."""
        name = condense(str(record_type), NAME) or "none"
        if name in self.unknown_types or len(self.unknown_types) < _MAX_UNKNOWN_TYPES:
            self.unknown_types[name] = self.unknown_types.get(name, 0) + 1
