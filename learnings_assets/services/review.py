"""Lists filed tickets and those that wait for a review, and records a person's decisions on them."""

from collections.abc import Mapping, Sequence
from typing import Literal

from learnings_assets.domain.errors import LearningsError, UsageError
from learnings_assets.domain.ledger import Filing, Review
from learnings_assets.domain.text.redaction import redact
from learnings_assets.domain.text.strings import one_line
from learnings_assets.domain.tickets.routing import DISMISSED
from learnings_assets.domain.tickets.ticket import STALE, TITLE_LENGTH
from learnings_assets.home.home import Home
from learnings_assets.pipeline.published import publish
from learnings_assets.pipeline.tickets.file_tickets import file_tickets
from learnings_assets.services.lookup import ids_starting, known_project
from learnings_assets.warehouse.database import Row, Warehouse

Decision = Literal["accept", "dismiss"]


def inbox(home: Home, has_waiting: bool = False, project: str | None = None) -> list[Row]:
    """Return the tickets in review, newest first, each with its statement, details and evidence."""
    with home.published() as tables:
        rows = tables.rows("tickets/select_inbox", states=["review", *["waiting"] * has_waiting])
        return _of_project(home.settings.aliases, tables, rows, project)


def filed_tickets(home: Home, project: str | None = None) -> list[Row]:
    """Return the filed tickets, notes and reopenings, newest first."""
    with home.published() as tables:
        rows = [row for row in tables.rows("tickets/select_all_tickets") if row["state"] == "filed"]
        return _of_project(home.settings.aliases, tables, rows, project)


def _of_project(
    aliases: Mapping[str, str], tables: Warehouse, rows: list[Row], given: str | None
) -> list[Row]:
    """Return the rows of the given project, or all rows if none is given.

    It may be a project that only tickets have, such as the one for workflow.
    """
    if given is None:
        return rows
    others = [row["project"] for row in tables.rows("tickets/select_all_tickets")]
    project = known_project(aliases, given, sorted({*tables.column("transcripts/select_projects"), *others}))
    return [row for row in rows if row["project"] == project]


def _find_ticket(tables: Warehouse, given: str) -> Row:
    found = ids_starting(tables, given, "ticket")
    if len(found) > 1:
        raise UsageError(f"{len(found)} tickets' ids start with {given!r}. Give more of it.")
    if not found:
        raise LearningsError(f"No ticket has the id {given!r}. `learnings review` lists the candidates.")
    return tables.rows("lookup/select_tickets", ids=found)[0]


def decide(home: Home, ids: Sequence[str], decision: Decision, title: str = "", text: str = "") -> list[Row]:
    """Record one decision on all of these tickets, or on none. Return the tickets as they were before."""
    home.paths.require_archive()
    with home.writing():
        with home.database.tables() as tables:
            rows = [_find_ticket(tables, given.strip()) for given in ids]
            items = {
                filing.ticket_id: filing.item_ids
                for filing in tables.select(Filing, "tickets/select_filings")
            }
        for row in rows if decision == "accept" else ():
            if row["state"] == "dismissed" and not row["reason"].startswith((DISMISSED, STALE)):
                raise LearningsError(f"{row['ticket_id']} cannot be filed, since {row['reason']}.")
            if row["state"] == "filed" and (title or text):
                raise LearningsError(f"{row['ticket_id']} is already filed. Edit it at {row['location']}.")
        wording = one_line(redact(title), TITLE_LENGTH), one_line(redact(text))
        home.ledger.record(
            Review(row["ticket_id"], decision, home.clock.today, items[row["ticket_id"]], *wording)
            for row in rows
            if row["decision"] != decision or any(wording)
        )
    return rows


def carry_out(home: Home) -> None:
    """File the accepted tickets if this is the host, and publish.

    Otherwise the host gets the decisions through the remote.
    """
    with home.writing():
        file_tickets(home)
        publish(home)
