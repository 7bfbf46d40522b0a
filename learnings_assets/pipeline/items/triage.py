"""Gives every item a verdict, once, and records it in the ledger."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import date

from msgspec import Struct
from msgspec.structs import replace

from learnings_assets.archive.sessions import mark_processed
from learnings_assets.domain.analyst import Analyst
from learnings_assets.domain.changes.records import LaterCommit
from learnings_assets.domain.ledger import Link, Settlement, Verdict
from learnings_assets.domain.sessions.session import Claim
from learnings_assets.home.home import Home
from learnings_assets.warehouse.database import Warehouse

_FOLLOWED_AT_ONCE = 25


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
    """Return the sessions with an item that has no verdict, or whose flag does not say that all have one."""
    return tables.select(Unprocessed, "items/select_unprocessed_sessions")


def untriaged_days(tables: Warehouse) -> set[date]:
    return {session.day for session in unprocessed_sessions(tables) if session.item_ids}


class _Followed(Struct, frozen=True):
    item_id: str
    project: str
    commits: tuple[LaterCommit, ...]


def unjudged_followups(home: Home, tables: Warehouse) -> list[_Followed]:
    """Return the open items with later commits for a model to judge. Offline, `changes` has done that."""
    return tables.select(_Followed, "items/select_unjudged_followups") if home.model.has_model else []


def triage_days(home: Home, days: Collection[date]) -> None:
    """Give the items of these days their verdicts and links, one project's at a time.

    Loose ends of other days go with them if commits have landed since; in today's partition, of any project.
    """
    if not home.settings.is_host:
        return
    with home.writing():
        due: dict[str, list[Unprocessed]] = defaultdict(list)
        claims: dict[str, list[Claim]] = defaultdict(list)
        with home.database.tables() as tables:
            for session in unprocessed_sessions(tables):
                if session.day in days:
                    due[session.project].append(session)
            followed = [
                f for f in unjudged_followups(home, tables) if f.project in due or home.clock.today in days
            ]
            later = {entry.item_id: entry.commits for entry in followed}
            projects = [project for project in due if any(session.item_ids for session in due[project])]
            projects = sorted({*projects, *(entry.project for entry in followed)})
            if not (due := {project: [] for project in projects} | due):
                return
            for claim in tables.select(
                Claim, "items/select_claims", first=date.min, last=date.max, projects=projects
            ):
                claims[claim.project].append(replace(claim, later=later.get(claim.item.item_id, ())))
            triaged = set(tables.column("items/select_triaged_items"))
        analyst = home.model.consult()

        def triage(project: str) -> None:
            sessions = due[project]
            days_left = {session.day for session in sessions}
            with home.report.attempt(f"triage the items of {project}", days_left):
                for entries, days_done in _judged(analyst, sessions, claims[project], triaged):
                    home.ledger.record(entries)
                    home.report.count("new items", sum(isinstance(entry, Verdict) for entry in entries))
                    days_left -= days_done
                    for done in (e for e in entries if isinstance(e, Settlement) and e.finding == "done"):
                        text = next(c.item.text for c in claims[project] if c.item.item_id == done.item_id)
                        home.report.note_settled(project, text, done.commit)
                home.report.triaged.update(session.session_id for session in sessions if session.is_ours)
                for session in (session for session in sessions if not session.is_processed):
                    mark_processed(home.paths.archive, session.path)

        with home.model.map(triage, due) as results:
            for _, result in zip(home.report.track("Triaging items", due), results, strict=True):
                result.result()


def _judged(
    analyst: Analyst, sessions: list[Unprocessed], claims: list[Claim], triaged: set[str]
) -> Iterator[tuple[list[Link | Settlement | Verdict], set[date]]]:
    """Yield one project's new ledger entries, a request at a time, with the days that they complete."""
    owners = {item_id: session for session in sessions for item_id in session.item_ids}
    waiting = [claim for claim in claims if claim.item.item_id in owners]
    known = [claim for claim in claims if claim.item.item_id in triaged and claim.item.item_id not in owners]
    followed = {claim.item.item_id: claim for claim in known if claim.later}
    known = [replace(claim, later=()) if claim.later else claim for claim in known]
    while waiting or followed:
        new = {claim.item.item_id: claim for claim in waiting[: analyst.items_at_once]}
        del waiting[: analyst.items_at_once]
        asked = {name: followed.pop(name) for name in list(followed)[:_FOLLOWED_AT_ONCE]}
        judged = analyst.triage(list(new.values()), [asked.get(claim.item.item_id, claim) for claim in known])
        verdicts = [
            _overruled(replace(entry, analyst=analyst.name), new[entry.item_id], owners[entry.item_id])
            for entry in judged
            if isinstance(entry, Verdict)
        ]
        # Links go first: an item with a verdict is not looked at again.
        links = [entry for entry in judged if not isinstance(entry, Verdict)]
        yield [*links, *verdicts], {c.day for c in new.values()} - {c.day for c in waiting}
        known = sorted(
            [*known, *(replace(claim, later=()) for claim in new.values())], key=lambda claim: claim.order
        )


def _overruled(verdict: Verdict, claim: Claim, session: Unprocessed) -> Verdict:
    """Return the verdict without what no analyst may file or remember."""
    item = claim.item
    verdict = replace(verdict, was_resolved=item.is_resolved)
    if session.has_arrived_processed:
        return replace(verdict, action="skip", reason="its summary arrived already processed", analyst="")
    if claim.is_scripted:
        return replace(verdict, action="skip", is_remembered=False, reason="it comes from a scripted session")
    if item.is_hearsay:
        verdict = replace(verdict, is_remembered=False)
        if verdict.action == "file":
            verdict = replace(verdict, action="review", reason="only a tool's output says so")
    return verdict
