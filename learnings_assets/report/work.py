"""Every session, item and change: as data for the page's script, and as the week on the first screen."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, tzinfo
from functools import cached_property

import msgspec

from learnings_assets.domain.periods import DAY, Period
from learnings_assets.report.charts import Row


@dataclass(frozen=True)
class Work:
    sessions: Sequence[Row]  # one for each of a session's days, oldest first
    items: Sequence[Row]
    changes: Mapping[str, Row]  # by id
    week: Period  # the latest with a session
    week_change_ids: Sequence[str]  # the weightiest first

    @cached_property
    def session_counts(self) -> Counter[date]:
        return Counter(session["day"] for session in self.sessions if session["day"])

    @cached_property
    def session_ids(self) -> set[str]:
        return {session["id"] for session in self.sessions}

    @property
    def week_days(self) -> dict[date, int]:
        """Monday to Sunday, each with its number of sessions."""
        return {day: self.session_counts[day] for day in (self.week.start + DAY * n for n in range(7))}

    @property
    def week_changes(self) -> list[Row]:
        return [self.changes[change_id] for change_id in self.week_change_ids]

    @cached_property
    def week_sessions(self) -> list[Row]:
        """The week's sessions, each as of its last day, newest first."""
        held = {session["id"]: session for session in self.sessions if session["week"] == self.week.name}
        return list(reversed(held.values()))

    @property
    def week_sessions_without_change(self) -> list[Row]:
        """Those that no change tells of. Scripted ones come last."""
        told = {session_id for change in self.week_changes for session_id in change["session_ids"]}
        return sorted((s for s in self.week_sessions if s["id"] not in told), key=lambda s: s["is_scripted"])

    def as_json(self, zone: tzinfo, tickets: Sequence[Row]) -> str:
        """Return the script's data, without empty fields. It has no `<`, so nothing can end its element."""

        def timed(session: Row) -> Row:
            started_at = session["started_at"]
            clock = started_at and f"{started_at.replace(tzinfo=UTC).astimezone(zone):%H:%M}"
            return {**session, "started_at": clock}

        tables = {
            "parts": map(timed, self.sessions),
            "items": self.items,
            "changes": self.changes.values(),
            "tickets": ({"id": t["ticket_id"], "state": t["state"], "status": t["status"]} for t in tickets),
        }
        data = {name: [{k: v for k, v in row.items() if v} for row in rows] for name, rows in tables.items()}
        return msgspec.json.encode(data).decode().replace("<", "\\u003c")
