"""Turns pending turns into session files. A file that exists is extended, and its items keep their ids."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import AbstractContextManager, nullcontext
from functools import cache, partial
from itertools import chain

from msgspec.structs import replace

from learnings_assets.analysts.claude.caller import Caller
from learnings_assets.analysts.claude.replies import Replies
from learnings_assets.archive.sessions import is_named_after, write_session
from learnings_assets.domain.errors import BatchedError, DeferredError
from learnings_assets.domain.ledger import Naming
from learnings_assets.domain.projects import normal_path, project_at
from learnings_assets.domain.proposals import gist_of
from learnings_assets.domain.sessions.events import Event
from learnings_assets.domain.sessions.session import subject_of
from learnings_assets.files import to_path
from learnings_assets.home.home import Home
from learnings_assets.pipeline.changes.footprints import record_footprints
from learnings_assets.pipeline.patterns.instruction_files import files_of
from learnings_assets.pipeline.sessions.classify import classifier_for
from learnings_assets.pipeline.sessions.echoes import told_texts
from learnings_assets.pipeline.sessions.extend import Extender
from learnings_assets.pipeline.sessions.forced_progress import ForcedProgress
from learnings_assets.pipeline.sessions.one_session import SessionJob, Summarized, summarize_session, turns_of
from learnings_assets.pipeline.sessions.pending import DueSession, Selection, due_sessions, session_files
from learnings_assets.transcripts.digests.store import Digest, read_windows

_SESSION_COST = 10_000  # of summarizing one, however short


def summarize_days(home: Home, selection: Selection, only: Mapping[str, bool] | None = None) -> None:
    """Summarize the selected days of every session that has turns pending there.

    `only` limits it to some sessions, and says of each whether it has ended. Otherwise all count as ended.
    """
    with home.writing():
        caller, replies = home.model.caller(), home.model.replies
        with home.database.tables() as tables:
            retries_parked = caller.is_retrying_parked if caller else selection.is_forced  # as in a dry run
            due = due_sessions(home, tables, selection, retries_parked)
            due = [session for session in due if only is None or session.digest.session_id in only]
            if not due:
                return
            malformed = tables.column("warehouse/select_malformed_files")
        grown = [d.session_id for d, _ in due if (replies.pinned(d.session_id) or d.size) < d.size]
        # First, since they tell which sessions are scripted. One that goes on is recorded when it ends.
        record_footprints(home, [digest for digest, _ in due if not only or only[digest.session_id]])
        jobs = _jobs(home, due, selection, only)
        progress = ForcedProgress(home.paths, home.settings) if selection.is_forced else None
        costs = [_SESSION_COST + job.digest.size for job in jobs]
        scripted = [
            job for job in jobs if job.extender.is_scripted and _can_go_on(caller, replies, job.digest)
        ]
        if home.model.has_model and scripted[1:]:
            with home.report.attempt("summarize the scripted sessions together"):
                scripted[0].extender.analyst.prepare([turns for job in scripted for turns in turns_of(job)])
        work = partial(_summarize_if_possible, caller, replies)
        summaries: AbstractContextManager[Iterator[Future[Summarized | None]]] = (
            home.model.map(work, jobs)
            if home.model.has_model
            else nullcontext(home.pool.map(summarize_session, jobs, costs))
        )
        with summaries as results:
            for job, result in zip(home.report.track("Summarizing sessions", jobs), results, strict=True):
                with home.report.attempt(f"summarize session {job.digest.session_id}", job.days):
                    if summarized := result.result():
                        _save(home, job.digest, summarized, malformed, progress)
        if any(replies.pinned(session_id) is None for session_id in grown):
            summarize_days(home, selection, only)  # turns that came while a batch held earlier ones


def _jobs(
    home: Home, due: list[DueSession], selection: Selection, only: Mapping[str, bool] | None
) -> list[SessionJob]:
    """Gather what each session's summary needs. With Claude the newest come first, and get the budget."""
    settings, caller, replies = home.settings, home.model.caller(), home.model.replies
    is_forced, now = selection.is_forced, home.clock.now().timestamp()
    with home.database.tables() as tables:
        scripted = set(tables.column("changes/select_scripted_sessions"))
        files = session_files(tables)
        namings = tables.select(Naming, "transcripts/select_namings")
        filed = frozenset(tables.column("sessions/select_filed_items") if is_forced else ())
        told = told_texts(home.paths.folder, tables, {digest.session_id for digest, _ in due})
        topics = {r["project"]: r["topics"] for r in tables.rows("sessions/select_topics")} if caller else {}
    by_folder = defaultdict(list)
    for naming in (naming for naming in namings if naming.machine == settings.machine):
        by_folder[naming.folder].append(naming)
    ended_at: dict[str, int] = {}

    def project_of(digest: Digest) -> str:
        return project_at(by_folder[normal_path(digest.place.folder) if digest.place else ""], digest.place)

    @cache
    def instructions(project: str) -> str:
        files = files_of(settings, [settings.aliases.get(project, project)], namings)
        return gist_of(files)

    def newest_first() -> list[DueSession]:
        return sorted(due, key=lambda s: (max(s.days), ended_at.get(s.digest.session_id, 0)), reverse=True)

    def events() -> Iterator[Event]:
        """Yield the events to classify, and note on the way at what time of day each session ended."""
        for digest in (digest for digest, _ in newest_first() if _can_go_on(caller, replies, digest)):
            for event in chain.from_iterable(read_windows(home.paths.digests, digest)):
                ended_at[digest.session_id] = max(event.at, ended_at.get(digest.session_id, 0))
                yield event

    classifier, analyst = classifier_for(home, events()), home.model.consult()
    progress = ForcedProgress(home.paths, settings) if is_forced else None
    return [
        SessionJob(
            home.paths,
            settings,
            Extender(
                analyst,
                classifier,
                told.get(digest.session_id, ()),
                topics,
                digest.session_id in scripted,
                instructions(project_of(digest)) if analyst.model else "",
            ),
            replace(digest, size=replies.pinned(digest.session_id) or digest.size),
            days,
            frozenset(day for day in days if progress and not progress.has(digest.session_id, day)),
            files.get(digest.session_id, []),
            project_of(digest),
            has_ended=not only or only[digest.session_id],
            filed_items=filed,
            live_span=(now - selection.live_seconds, now + 1) if only is None else (0, 0),
        )
        for digest, days in (newest_first() if caller else due)
    ]


def _can_go_on(caller: Caller | None, replies: Replies, digest: Digest) -> bool:
    """Return whether a session is worth opening: a call can still be made, or a batch has answered it."""
    return not caller or caller.can_summarize or replies.pinned(digest.session_id) is not None


def _summarize_if_possible(caller: Caller | None, replies: Replies, job: SessionJob) -> Summarized | None:
    if caller and not _can_go_on(caller, replies, job.digest):
        caller.raise_if_halted()  # classifying may have met the cause, and tells nobody
        return None
    return summarize_session(job)


def _save(
    home: Home, digest: Digest, summarized: Summarized, malformed: list[str], progress: ForcedProgress | None
) -> None:
    """Write a session's files, and note the days that it left undone."""
    session_id, archive, replies = digest.session_id, home.paths.archive, home.model.replies
    for day, (path, session) in summarized.files.items():
        for broken in malformed:
            is_ours = broken.startswith("sessions/") and is_named_after(broken, session_id)
            if is_ours and (archive / to_path(broken)).exists():
                home.quarantine.take(broken)
        write_session(archive, path, session)
        if progress:
            progress.add(session_id, day)
        replies.discard(subject_of(session_id, day))
        home.report.summarized.add(session_id)
    if any(isinstance(error, BatchedError) for error in summarized.undone.values()):
        replies.pin(session_id, digest.size)
    elif not any(isinstance(error, DeferredError) for error in summarized.undone.values()):
        replies.pin(session_id, None)
    for day, cause in summarized.undone.items():
        home.report.note(f"summarize session {session_id} of {day}", cause, [day])
