"""Tickets in tk's format, in the archive: `TICKETS_DIR=<archive>/tickets/<project> tk ls` lists them."""

from datetime import UTC, datetime
from pathlib import Path

from learnings_assets.domain.markdown import inert
from learnings_assets.domain.names import file_name
from learnings_assets.domain.tickets import Ticket
from learnings_assets.files import to_path, write_atomically


class ArchiveTracker:
    def __init__(self, archive: Path) -> None:
        self.archive = archive

    def _location(self, ticket: Ticket) -> str:
        return f"tickets/{file_name(ticket.source.project)}/{ticket.ticket_id}.md"

    def find(self, ticket: Ticket) -> str | None:
        location = self._location(ticket)
        return location if (self.archive / to_path(location)).exists() else None

    def create(self, ticket: Ticket, description: str, now: datetime) -> str:
        # The bash tk reads this by lines, so no value is quoted, and none holds a user's text.
        lines = [
            "---",
            f"id: {ticket.ticket_id}",
            "status: open",
            "deps: []",
            "links: []",
            f"created: {now.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}",
            f"type: {ticket.type}",
            "priority: 2",
            f"external-ref: learnings-{ticket.key}",
            "tags: [learnings, generated]",
            "---",
            f"# {inert(ticket.title)}",
            "",
            description,
            "",
        ]
        write_atomically(self.archive / to_path(self._location(ticket)), "\n".join(lines))
        return self._location(ticket)
