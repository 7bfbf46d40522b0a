"""Summarizes the due days of one session. It writes nothing, so any process can do it."""

import dataclasses
from dataclasses import dataclass
from datetime import date

from msgspec.structs import replace

from learnings_assets.analysts.offline.analyst import OfflineAnalyst
from learnings_assets.archive.sessions import read_session, session_path
from learnings_assets.domain.errors import BadReplyError, DeferredError, ParkedError
from learnings_assets.domain.sessions.events import Event
from learnings_assets.domain.sessions.reverts import without_reverted_items
from learnings_assets.domain.sessions.session import Session, Summary
from learnings_assets.domain.sessions.turns import Turns, in_order, is_mid_turn, standing, uncovered_days
from learnings_assets.home.paths import Paths
from learnings_assets.pipeline.sessions.coverage import SessionFile, coverage
from learnings_assets.pipeline.sessions.echoes import without_recollection
from learnings_assets.pipeline.sessions.extend import Extender, with_items
from learnings_assets.settings import Settings
from learnings_assets.transcripts.digests.store import Digest, read_windows

_CARRIED_EVENTS = 200  # from one window of a very long session into the next, as its context


@dataclass(frozen=True)
class SessionJob:
    paths: Paths
    settings: Settings
    extender: Extender
    digest: Digest
    days: frozenset[date]
    forced_days: frozenset[date]  # whose summary is written anew, if we wrote it
    files: list[SessionFile]
    project: str  # of its folder, for a session that has no file yet
    has_ended: bool
    filed_items: frozenset[str]
    live_span: tuple[float, float]  # a turn that was last going on within it is taken to be going on still


@dataclass(frozen=True)
class Summarized:
    files: dict[date, tuple[str, Session]]  # to write, each with its path
    undone: dict[date, Exception]


def summarize_session(job: SessionJob) -> Summarized:
    """Extend each due day by its new turns, oldest first, since a later day builds on the earlier ones."""
    zone, digest = job.settings.zone, job.digest
    written = {file.day: read_session(job.paths.archive, file.path) for file in job.files}
    covered = coverage((f for f in job.files if not (f.watermark and f.day in job.forced_days)), zone)
    sessions = {day: session for day, session in written.items() if day in covered}
    blank = _blank_session(job, next((s.project for s in written.values() if s.watermark), job.project))
    folder = digest.place.folder if digest.place else ""

    changed: dict[date, Session] = {}
    undone: dict[date, Exception] = {}
    events: list[Event] = []
    ongoing_day = None if job.has_ended else max(job.days)
    for window in read_windows(job.paths.digests, digest):
        events = in_order(events[-_CARRIED_EVENTS:] + window)
        if is_mid_turn(events, *job.live_span):
            ongoing_day = max(job.days)
        kept = without_recollection(standing(events), job.paths.folder)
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
            if day not in job.days or is_waiting or (day in sessions and not sessions[day].watermark):
                continue
            earlier = [item for on in sorted(sessions) if on <= day for item in sessions[on].summary.items]
            session = without_reverted_items(sessions.get(day) or replace(blank, day=day), events)
            try:
                sessions[day] = changed[day] = job.extender.extended(
                    session, new, kept, earlier, folder, day == ongoing_day
                )
            except (DeferredError, BadReplyError, ParkedError) as error:
                undone[day] = error
                changed.pop(day, None)
        covered |= {day: session.watermark for day, session in changed.items() if session.watermark}

    paths = {file.day: file.path for file in job.files}
    files = {
        day: (
            paths.get(day) or session_path(session.project, day, digest.session_id),
            _replacing(written[day], session, job.filed_items) if day in written else session,
        )
        for day, session in changed.items()
    }
    return Summarized(files, undone)


class _Listener(OfflineAnalyst):
    def __init__(self) -> None:
        self.heard: list[Turns] = []

    def summarize(self, turns: Turns) -> Summary:
        self.heard.append(turns)
        return Summary()


def turns_of(job: SessionJob) -> list[Turns]:
    """Return what an analyst would be given to summarize."""
    listener = _Listener()
    summarize_session(dataclasses.replace(job, extender=dataclasses.replace(job.extender, analyst=listener)))
    return listener.heard


def _ends_among(session: Session, events: list[Event]) -> bool:
    return session.watermark is None or any(event.at >= session.watermark.until for event in events)


def _replacing(before: Session, session: Session, filed_items: frozenset[str]) -> Session:
    """Return the session with the earlier items that tickets rest on, whatever a second analysis found."""
    old = before.summary.items
    filed = [replace(item, is_carried=True) for item in old if item.item_id in filed_items]
    session = replace(session, summary=with_items(session.summary, filed))
    # The flag mirrors the ledger, which has no verdict for a new item.
    is_judged = {item.item_id for item in session.summary.items} <= {item.item_id for item in old}
    return replace(session, is_processed=before.is_processed and is_judged)


def _blank_session(job: SessionJob, project: str) -> Session:
    place = job.digest.place
    return Session(
        project,  # aliases are applied on loading, so that they can be undone
        job.digest.session_id,
        None,
        Summary(),
        agent=place.agent if place else None,
        machine=job.settings.machine,
        branch=place.branch or None if place else None,
    )
