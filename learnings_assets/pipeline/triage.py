"""Gives every item a verdict, once, and records it in the ledger."""

from collections import defaultdict
from collections.abc import Collection
from datetime import date

from msgspec import Struct
from msgspec.structs import replace

from learnings_assets.archive.sessions import mark_processed
from learnings_assets.domain.ledger import Link, Verdict
from learnings_assets.domain.sessions import Claim
from learnings_assets.domain.tickets import named_ticket
from learnings_assets.pipeline.home import Home
from learnings_assets.warehouse.database import Warehouse


class Unprocessed(Struct, frozen=True):
    path: str
    day: date
    project: str
    tickets: list[str]
    is_processed: bool
    has_arrived_processed: bool
    item_ids: list[str]  # those without a verdict


def unprocessed_sessions(tables: Warehouse) -> list[Unprocessed]:
    return tables.select(Unprocessed, "select_unprocessed_sessions")


def triage_days(home: Home, days: Collection[date]) -> None:
    if not home.settings.is_host:
        return
    with home.writing():
        due: dict[str, list[Unprocessed]] = defaultdict(list)
        with home.tables() as tables:
            for session in unprocessed_sessions(tables):
                if session.day in days:
                    due[session.project].append(session)
        for project, sessions in home.journal.track("Triaging items", due.items()):
            with home.journal.attempt(f"triage the items of {project}"):
                _triage_project(home, project, sessions)


def _triage_project(home: Home, project: str, sessions: list[Unprocessed]) -> None:
    if owners := {item_id: session for session in sessions for item_id in session.item_ids}:
        with home.tables() as tables:
            claims = tables.select(Claim, "select_claims", first=date.min, last=date.max, projects=[project])
            triaged = set(tables.column("select_triaged_items"))
        new = {claim.item.item_id: claim for claim in claims if claim.item.item_id in owners}
        judged = home.analyst.triage(
            list(new.values()), [claim for claim in claims if claim.item.item_id in triaged]
        )
        verdicts = [
            _overruled(replace(entry, analyst=home.analyst.name), new[entry.item_id], owners[entry.item_id])
            for entry in judged
            if isinstance(entry, Verdict)
        ]
        # Links go first: an item with a verdict is never looked at again.
        home.record([*(entry for entry in judged if isinstance(entry, Link)), *verdicts])
        home.journal.tally["new items"] += len(verdicts)
    for session in sessions:
        if not session.is_processed:
            mark_processed(home.archive, session.path)


def _overruled(verdict: Verdict, claim: Claim, session: Unprocessed) -> Verdict:
    """What no analyst may file."""
    if session.has_arrived_processed:
        return replace(verdict, action="skip", reason="its summary arrived already processed", analyst="")
    if verdict.action != "skip" and (ticket := named_ticket(claim.item, session.tickets)):
        return replace(verdict, action="skip", reason=f"it already has the ticket {ticket}")
    return verdict
