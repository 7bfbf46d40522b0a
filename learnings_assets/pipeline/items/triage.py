"""Gives every item a verdict, once, and records it in the ledger."""

from collections import defaultdict
from collections.abc import Collection
from datetime import date
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from learnings_assets.archive.sessions import mark_processed
from learnings_assets.domain.ledger import Link, Verdict
from learnings_assets.domain.sessions.session import Claim
from learnings_assets.home.home import Home
from learnings_assets.warehouse.database import Warehouse


class Unprocessed(Struct, frozen=True):
    path: str
    session_id: str
    is_ours: bool
    day: date
    project: str
    is_processed: bool
    has_arrived_processed: bool
    item_ids: list[str]  # those without a verdict


def unprocessed_sessions(tables: Warehouse) -> list[Unprocessed]:
    return tables.select(Unprocessed, "items/select_unprocessed_sessions")


def triage_days(home: Home, days: Collection[date]) -> None:
    if not home.settings.is_host:
        return
    with home.writing():
        due: dict[str, list[Unprocessed]] = defaultdict(list)
        claims: dict[str, list[Claim]] = defaultdict(list)
        with home.tables() as tables:
            for session in unprocessed_sessions(tables):
                if session.day in days:
                    due[session.project].append(session)
            if not due:
                return
            projects = [project for project in due if any(session.item_ids for session in due[project])]
            for claim in tables.select(
                Claim, "items/select_claims", first=date.min, last=date.max, projects=projects
            ):
                claims[claim.project].append(claim)
            triaged = set(tables.column("items/select_triaged_items"))
        work = {
            f"triage the items of {project}": partial(
                _triage_project, home, sessions, claims[project], triaged
            )
            for project, sessions in due.items()
        }
        home.work("Triaging items", work)


def _triage_project(home: Home, sessions: list[Unprocessed], claims: list[Claim], triaged: set[str]) -> None:
    analyst = home.analyst
    owners = {item_id: session for session in sessions for item_id in session.item_ids}
    waiting = [claim for claim in claims if claim.item.item_id in owners]
    known = [claim for claim in claims if claim.item.item_id in triaged and claim.item.item_id not in owners]
    for start in range(0, len(waiting), analyst.items_at_once):
        new = {claim.item.item_id: claim for claim in waiting[start : start + analyst.items_at_once]}
        judged = analyst.triage(list(new.values()), known)
        verdicts = [
            _overruled(replace(entry, analyst=analyst.name), new[entry.item_id], owners[entry.item_id])
            for entry in judged
            if isinstance(entry, Verdict)
        ]
        # Links go first: an item with a verdict is not looked at again.
        home.record([*(entry for entry in judged if isinstance(entry, Link)), *verdicts])
        home.journal.count("new items", len(verdicts))
        known = sorted([*known, *new.values()], key=lambda claim: claim.order)
    for session in sessions:
        if session.is_ours:
            home.journal.triaged.add(session.session_id)
        if not session.is_processed:
            mark_processed(home.archive, session.path)


def _overruled(verdict: Verdict, claim: Claim, session: Unprocessed) -> Verdict:
    """What no analyst may file or remember."""
    item = claim.item
    verdict = replace(verdict, was_resolved=item.is_resolved)
    if session.has_arrived_processed:
        return replace(verdict, action="skip", reason="its summary arrived already processed", analyst="")
    if item.is_hearsay:
        verdict = replace(verdict, is_remembered=False)
        if verdict.action == "file":
            verdict = replace(verdict, action="review", reason="only a tool's output says so")
    return verdict
