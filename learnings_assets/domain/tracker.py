"""Where tickets go."""

from datetime import datetime
from typing import Protocol

from learnings_assets.domain.tickets import Ticket


class Tracker(Protocol):
    def find(self, ticket: Ticket) -> str | None:
        """Where the ticket is, open or closed, if a run created it and was killed before saying so."""

    def create(self, ticket: Ticket, description: str, now: datetime) -> str:
        """Creates the ticket, and returns where it is."""
