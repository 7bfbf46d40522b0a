"""Turns pending turns into session files. A file that exists is extended, and its items keep their ids."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import date

from msgspec.structs import replace

from learnings_assets.archive.sessions import is_named_after, read_session, session_path, write_session
from learnings_assets.domain.events import Event, Place
from learnings_assets.domain.ledger import Naming
from learnings_assets.domain.marked import marked_summary
from learnings_assets.domain.projects import normal_path
from learnings_assets.domain.sessions import UNKNOWN, Item, Session, Summary
from learnings_assets.domain.turns import Turns, counted, in_order, standing, uncovered_days
from learnings_assets.files import bundled, to_path
from learnings_assets.pipeline.home import Home
from learnings_assets.pipeline.pending import SessionFile, coverage, days_to_summarize, session_files, survey
from learnings_assets.transcripts.digests import Digest, Digests

_CARRIED_EVENTS = 200  # from one window of a very long session into the next, as its context


@dataclass(frozen=True)
class _Job:
    home: Home
    days: Collection[date]
    is_forced: bool
    projects: dict[str, str]  # by folder
    malformed: list[str]
    filed_items: set[str]


def summarize_days(home: Home, days: Collection[date], is_forced: bool = False) -> None:
    """With `is_forced`, what was summarized before is summarized again from its digest."""
    with home.writing():
        with home.tables() as tables:
            files = session_files(tables)
            namings = tables.select(Naming, "select_namings")
            job = _Job(
                home,
                days,
                is_forced,
                {
                    naming.folder: naming.project
                    for naming in namings
                    if naming.machine == home.settings.machine
                },
                tables.column("select_malformed_files"),
                set(tables.column("select_filed_items")) if is_forced else set(),
            )
        due = [
            digest
            for digest in survey(home, files)
            if not days_to_summarize(digest, files, is_forced).isdisjoint(days)
        ]
        with home.digests() as digests:
            for digest in home.journal.track("Summarizing sessions", due):
                with home.journal.attempt(f"summarize session {digest.session_id}"):
                    _summarize_session(job, digests, digest, files.get(digest.session_id, []))


def _summarize_session(job: _Job, digests: Digests, digest: Digest, files: list[SessionFile]) -> None:
    home, zone = job.home, job.home.settings.zone
    paths = {file.day: file.path for file in files}
    written = {file.day: read_session(home.archive, file.path) for file in files}
    redone = [file for file in files if job.is_forced and file.watermark and file.day in job.days]
    covered = coverage((file for file in files if file not in redone), zone)
    sessions = {day: session for day, session in written.items() if day in covered}
    blank = _blank_session(job, digest, next((s.project for s in written.values() if s.watermark), None))

    changed: dict[date, Session] = {}
    events: list[Event] = []
    for window in digests.windows(digest):
        events = in_order(events[-_CARRIED_EVENTS:] + window)
        kept = standing(events)
        for day, new in uncovered_days(events, covered, zone).items():
            if day not in job.days or (day in sessions and not sessions[day].watermark):
                continue
            earlier = [
                item for other in sorted(sessions) if other <= day for item in sessions[other].summary.items
            ]
            session = sessions.get(day) or replace(blank, day=day)
            sessions[day] = changed[day] = _extended(home, session, new, kept, earlier, digest.place)
        covered |= {day: session.watermark for day, session in changed.items() if session.watermark}

    for day, session in changed.items():
        if day in written:  # a filed ticket keeps its lineage, whatever a second analysis finds
            filed = [item for item in written[day].summary.items if item.item_id in job.filed_items]
            session = replace(session, summary=_with_items(session.summary, filed))
            # The flag mirrors the ledger, which has no verdict for a new item.
            judged = {item.item_id for item in written[day].summary.items}
            is_processed = written[day].is_processed and all(
                i.item_id in judged for i in session.summary.items
            )
            session = replace(session, is_processed=is_processed)
        for path in job.malformed:
            is_ours = path.startswith("sessions/") and is_named_after(path, digest.session_id)
            if is_ours and (home.archive / to_path(path)).exists():
                home.set_aside(path)
        write_session(
            home.archive, paths.get(day) or session_path(session.project, day, session.session_id), session
        )
    if changed:
        home.journal.summarized.add(digest.session_id)


def _blank_session(job: _Job, digest: Digest, project: str | None) -> Session:
    settings, place = job.home.settings, digest.place
    project = project or job.projects.get(normal_path(place.folder) if place else "", UNKNOWN)
    return Session(
        settings.aliases.get(project, project),
        digest.session_id,
        None,
        Summary(),
        agent=place.agent if place else None,
        machine=settings.machine,
        branch=place.branch or None if place else None,
    )


def _extended(
    home: Home,
    session: Session,
    new: list[Event],
    kept: list[Event],
    earlier: list[Item],
    place: Place | None,
) -> Session:
    """`kept` are the session's standing events, of every day; `new` are this day's pending ones."""
    pending = {id(event) for event in new}
    mark = session.watermark
    today = [event for event in kept if id(event) in pending or (mark and mark.covers(event))]
    began = min((event.at for event in today if event.kind not in ("start", "title")), default=0)
    mine = {id(event) for event in today}
    before = [event for event in kept if id(event) not in mine and event.at <= began]
    after = [event for event in kept if id(event) not in mine and event.at > began]

    # A marked summary accounts for all that precedes it. The analyst covers the turns after the last.
    template = bundled("prompts", "session_summary.md")
    summary, lead, rest = session.summary, "", 0
    for number, event in enumerate(today):
        if marked := marked_summary(event, template):
            lead, rest = marked.overview or lead, number + 1
            if id(event) in pending:
                tickets = tuple(dict.fromkeys(summary.tickets + marked.tickets))
                summary = _with_items(Summary(lead, summary.items, tickets), _named(marked.items, session))
    turns = Turns(
        [event for event in today[rest:] if id(event) in pending],
        [event for event in today[rest:] if id(event) not in pending],
        before + today[:rest],
        list({item.item_id: item for item in [*earlier, *summary.items]}.values()),
        summary.overview,
        place.folder if place else "",
        [event for event in today[:rest] if id(event) in pending],
        after,
    )
    found = home.analyst.summarize(turns)
    grounded = [item for item in found.items if item.evidence and item.text.strip()]
    home.journal.tally["items without evidence dropped"] += len(found.items) - len(grounded)
    if not lead:
        summary = replace(summary, overview=found.overview or summary.overview)
    elif any(event.kind in ("prompt", "reply", "call") for event in today[rest:]):
        summary = replace(summary, overview=f"{lead} After that: {found.overview}")
    summary = _with_items(summary, _named(grounded, session))
    return replace(counted(session, new), summary=summary, analyst=home.analyst.name).redacted()


def _named(items: Iterable[Item], session: Session) -> list[Item]:
    return [item.redacted().named(session.session_id, session.day) for item in items]


def _with_items(summary: Summary, added: Sequence[Item]) -> Summary:
    items = {item.item_id: item for item in summary.items}
    for item in added:
        items.setdefault(item.item_id, item)
    return replace(summary, items=tuple(items.values()))
