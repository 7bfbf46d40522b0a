"""Turns pending turns into session files. A file that exists is extended, and its items keep their ids."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from functools import partial
from itertools import chain

from msgspec.structs import replace

from learnings_assets.archive.sessions import is_named_after, read_session, session_path, write_session
from learnings_assets.domain.errors import BadReplyError, BatchedError, DeferredError, ParkedError
from learnings_assets.domain.ledger import Naming
from learnings_assets.domain.projects import normal_path
from learnings_assets.domain.sessions.events import Event
from learnings_assets.domain.sessions.session import UNKNOWN, Session, Summary, subject_of
from learnings_assets.domain.sessions.turns import in_order, standing, uncovered_days
from learnings_assets.files import to_path
from learnings_assets.home.home import Home
from learnings_assets.home.model_client import parked_sessions
from learnings_assets.pipeline.sessions.classify import classifier_for
from learnings_assets.pipeline.sessions.echoes import told_texts, without_recollection
from learnings_assets.pipeline.sessions.extend import Extender, with_items
from learnings_assets.pipeline.sessions.forced_progress import ForcedProgress
from learnings_assets.pipeline.sessions.pending import (
    SessionFile,
    coverage,
    days_to_summarize,
    session_files,
    survey,
)
from learnings_assets.transcripts.digests.store import Digest, Digests

_CARRIED_EVENTS = 200  # from one window of a very long session into the next, as its context


@dataclass(frozen=True)
class _Job:
    home: Home
    digests: Digests
    extender: Extender
    redone: ForcedProgress | None  # None unless it is forced
    projects: dict[str, str]  # by folder
    malformed: list[str]
    filed_items: set[str]


def summarize_days(
    home: Home, days: Collection[date], is_forced: bool = False, only: Mapping[str, bool] | None = None
) -> None:
    """With `is_forced`, what was summarized before is summarized again from its digest.

    `only` limits it to some sessions, and says of each whether it has ended. Otherwise all count as ended.
    """
    with home.writing():
        with home.tables() as tables:
            files, malformed = session_files(tables), tables.column("warehouse/select_malformed_files")
            namings = [
                n
                for n in tables.select(Naming, "transcripts/select_namings")
                if n.machine == home.settings.machine
            ]
            filed = set(tables.column("sessions/select_filed_items")) if is_forced else set()
            parked = parked_sessions(home.settings, tables)
            surveyed = [
                digest for digest in survey(home, tables) if only is None or digest.session_id in only
            ]
        redone = ForcedProgress(home) if is_forced else None
        if home.caller.is_retrying_parked if home.caller else is_forced:  # a dry run has no caller
            parked = {}
        due = []
        for digest in surveyed:
            chosen = days_to_summarize(digest, files, redone).intersection(days)
            if chosen := {day for day in chosen if subject_of(digest.session_id, day) not in parked}:
                due.append((digest, chosen))
        if not due:
            return
        with home.tables() as tables:
            told = told_texts(home.folder, tables, {digest.session_id for digest, _ in due})
            topics = (
                {row["project"]: row["topics"] for row in tables.rows("sessions/select_topics")}
                if home.caller
                else {}
            )
        ended_at: dict[str, int] = {}

        def newest_first() -> None:
            """The budget goes to those. The time of day is known once the events have been read."""
            if home.caller:
                due.sort(
                    key=lambda entry: (max(entry[1]), ended_at.get(entry[0].session_id, 0)), reverse=True
                )

        def events(digests: Digests) -> Iterator[Event]:
            for digest in (digest for digest, _ in due if _can_go_on(home, digest)):
                for event in chain.from_iterable(digests.windows(digest)):
                    ended_at[digest.session_id] = max(event.at, ended_at.get(digest.session_id, 0))
                    yield event

        grown = [d.session_id for d, _ in due if (home.replies.pinned(d.session_id) or d.size) < d.size]
        with home.digests() as digests:
            newest_first()
            classifier = classifier_for(home, events(digests))
            newest_first()
            projects = {naming.folder: naming.project for naming in namings}
            job = _Job(
                home,
                digests,
                Extender(home.analyst, classifier, told, topics),
                redone,
                projects,
                malformed,
                filed,
            )
            work = {
                f"summarize session {digest.session_id}": partial(
                    _summarize_session,
                    job,
                    digest,
                    chosen,
                    files.get(digest.session_id, []),
                    not only or only[digest.session_id],
                )
                for digest, chosen in due
            }
            home.work(
                "Summarizing sessions", work, may_fork=not redone and home.settings.analyst == "offline"
            )
        if any(home.replies.pinned(session_id) is None for session_id in grown):
            summarize_days(home, days, is_forced, only)  # turns that came while a batch held earlier ones


def _can_go_on(home: Home, digest: Digest) -> bool:
    """Once no call can be made, a long backlog is not worth opening, unless a batch has answered it."""
    return not home.caller or home.caller.can_summarize or home.replies.pinned(digest.session_id) is not None


def _summarize_session(
    job: _Job, digest: Digest, days: set[date], files: list[SessionFile], has_ended: bool
) -> None:
    home, zone, session_id = job.home, job.home.settings.zone, digest.session_id
    if home.caller and not _can_go_on(home, digest):
        home.caller.raise_if_halted()  # classifying may have met the cause, and tells nobody
        return
    digest = replace(digest, size=home.replies.pinned(session_id) or digest.size)
    written = {file.day: read_session(home.archive, file.path) for file in files}
    again = {
        file.day
        for file in files
        if job.redone and file.watermark and file.day in days and not job.redone.has(session_id, file.day)
    }
    covered = coverage((file for file in files if file.day not in again), zone)
    sessions = {day: session for day, session in written.items() if day in covered}
    blank = _blank_session(job, digest, next((s.project for s in written.values() if s.watermark), None))
    folder = digest.place.folder if digest.place else ""

    changed: dict[date, Session] = {}
    undone: dict[date, Exception] = {}
    events: list[Event] = []
    ongoing_day = None if has_ended else max(days)
    for window in job.digests.windows(digest):
        events = in_order(events[-_CARRIED_EVENTS:] + window)
        kept = without_recollection(standing(events), home.folder)
        unsettled = (
            day
            for day, session in sessions.items()
            if session.ongoing and day != ongoing_day and _ends_among(session, events)
        )
        due = {day: list[Event]() for day in unsettled} | uncovered_days(events, covered, zone)
        for day, new in sorted(due.items()):
            # A day that has to wait holds up the later ones, which need its items. One that failed does not.
            is_waiting = day in undone or any(
                isinstance(e, DeferredError) and on < day for on, e in undone.items()
            )
            if day not in days or is_waiting or (day in sessions and not sessions[day].watermark):
                continue
            earlier = [item for on in sorted(sessions) if on <= day for item in sessions[on].summary.items]
            session = sessions.get(day) or replace(blank, day=day)
            try:
                sessions[day] = changed[day] = job.extender.extended(
                    session, new, kept, earlier, folder, day == ongoing_day
                )
            except (DeferredError, BadReplyError, ParkedError) as error:
                undone[day] = error
                changed.pop(day, None)
        covered |= {day: session.watermark for day, session in changed.items() if session.watermark}

    paths = {file.day: file.path for file in files}
    for day, session in changed.items():
        _save(
            job, paths.get(day) or session_path(session.project, day, session_id), session, written.get(day)
        )
        if job.redone:
            job.redone.add(session_id, day)
        home.replies.discard(subject_of(session_id, day))
        home.journal.summarized.add(session_id)
    if any(isinstance(error, BatchedError) for error in undone.values()):
        home.replies.pin(session_id, digest.size)
    elif not any(isinstance(error, DeferredError) for error in undone.values()):
        home.replies.pin(session_id, None)
    for day, cause in undone.items():
        home.journal.note(f"summarize session {session_id} of {day}", cause)


def _ends_among(session: Session, events: list[Event]) -> bool:
    return session.watermark is None or any(event.at >= session.watermark.until for event in events)


def _save(job: _Job, path: str, session: Session, before: Session | None) -> None:
    home = job.home
    if before:  # a filed ticket keeps its lineage, whatever a second analysis finds
        old = before.summary.items
        filed = [replace(item, is_carried=True) for item in old if item.item_id in job.filed_items]
        session = replace(session, summary=with_items(session.summary, filed))
        # The flag mirrors the ledger, which has no verdict for a new item.
        is_judged = {item.item_id for item in session.summary.items} <= {item.item_id for item in old}
        session = replace(session, is_processed=before.is_processed and is_judged)
    for malformed in job.malformed:
        is_ours = malformed.startswith("sessions/") and is_named_after(malformed, session.session_id)
        if is_ours and (home.archive / to_path(malformed)).exists():
            home.set_aside(malformed)
    write_session(home.archive, path, session)


def _blank_session(job: _Job, digest: Digest, project: str | None) -> Session:
    settings, place = job.home.settings, digest.place
    project = project or job.projects.get(normal_path(place.folder) if place else "", UNKNOWN)
    return Session(
        project,  # aliases are applied on loading, so that they can be undone
        digest.session_id,
        None,
        Summary(),
        agent=place.agent if place else None,
        machine=settings.machine,
        branch=place.branch or None if place else None,
    )
