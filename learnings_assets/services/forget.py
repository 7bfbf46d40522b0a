"""`learnings forget`: says what came of a session, and leaves the tombstone that takes it away."""

from dataclasses import dataclass

from learnings_assets.archive.erasing import read_tombstones, revision_files
from learnings_assets.domain.errors import LearningsError, UsageError
from learnings_assets.domain.forgetting import periods_of, unsettled
from learnings_assets.domain.ledger import Filing
from learnings_assets.domain.sessions.session import UNKNOWN
from learnings_assets.domain.tickets.tracker import ARCHIVED
from learnings_assets.git import GitError
from learnings_assets.home.home import Home
from learnings_assets.pipeline.forget.apply_tombstones import apply_tombstones, traces_of
from learnings_assets.pipeline.forget.erase_archive import session_paths
from learnings_assets.pipeline.patterns.files import PatternFiles
from learnings_assets.pipeline.published import publish, pull
from learnings_assets.pipeline.rollups.restate import restate_blanked
from learnings_assets.pipeline.sessions.unread import all_transcripts
from learnings_assets.services.lookup import ids_starting
from learnings_assets.transcripts.source import Transcript
from learnings_assets.warehouse.database import Warehouse


@dataclass(frozen=True)
class ForgetImpact:
    """All that forgetting a session touches. It holds no text, which would stay in a terminal or a log."""

    session_id: str
    is_forgotten: bool  # whether it was forgotten before
    files: list[str]
    item_count: int
    pattern_ids: list[str]  # that lose evidence
    reworded_ids: list[str]  # patterns that also lose their wording
    rollup_count: int  # files, with every revision
    periods: list[str]
    tickets: list[str]  # in the archive, or not filed
    outside_tickets: list[str]  # each with where it is
    transcripts: list[str]


def reach_of(home: Home, given: str) -> ForgetImpact:
    """Return what forgetting a session would touch. `given` is its id, or the start of that."""
    if not home.paths.archive.is_dir():  # a `run` would capture the session first
        raise LearningsError(f"There is nothing in {home.paths.folder} yet. Start with `learnings init`.")
    with home.lock.held(), home.database.tables() as tables:
        tombstones = read_tombstones(home.paths.archive)
        known = {tombstone.session_id for tombstone in tombstones}
        with home.digests.open() as digests:
            known |= {digest.session_id for digest in digests.all()}
        transcripts = all_transcripts(home.paths, home.settings, home.report)
        session_id = _full_session_id(tables, given.strip(), known, transcripts)
        traces = traces_of(tables, session_id, tombstones)
        items = tables.rows(
            "lookup/select_related_items", noun="session", id=session_id, first=None, last=None
        )
        filings = [
            f for f in tables.select(Filing, "tickets/select_filings") if f.ticket_id in traces.ticket_ids
        ]
        files = session_paths(tables, {session_id})
    due = [left for left in unsettled([*tombstones, traces]) if left.session_id == session_id]
    revisions = {period: revision_files(home.paths.archive, period) for period in periods_of(due)}
    outside = [f for f in filings if f.tracker and not f.tracker.startswith(ARCHIVED)]
    return ForgetImpact(
        session_id,
        any(tombstone.session_id == session_id for tombstone in tombstones),
        files,
        len(traces.item_ids),
        sorted({*traces.pattern_ids, *(name for item in items for name in item["pattern_ids"])}),
        [name for left in due for name in left.pattern_ids],
        sum(map(len, revisions.values())),
        [
            period.name
            for period in sorted(revisions, key=lambda p: (p.end - p.start, p))
            if revisions[period]
        ],
        [f"{f.ticket_id} ({f.location or f.state})" for f in filings if f not in outside],
        [f"{f.ticket_id} ({f.type}): {f.location or f.tracker}" for f in outside],
        sorted(t.name for t in transcripts if t.mentions(session_id)),
    )


def _full_session_id(
    tables: Warehouse, given: str, other_ids: set[str], transcripts: list[Transcript]
) -> str:
    """Return the one session id that starts with `given`, from the tables, `other_ids` or a transcript.

    The session need not be summarized or read yet: capturing it first would send it and push it.
    """
    known = {*ids_starting(tables, given, "session"), *other_ids}
    named = [t for t in transcripts if given and given in t.short_name]
    owners = {transcript.owner() for transcript in named}
    known |= owners
    found = [given] if given in known else sorted(name for name in known if given and name.startswith(given))
    if not found and len(owners) == 1:
        raise UsageError(f"{given!r} names a transcript of the session {owners.pop()}. Give that id.")
    if not found:
        raise LearningsError(f"No session has the id {given!r}. `learnings search` and `trace` show ids.")
    if len(found) > 1:
        raise UsageError(f"{len(found)} sessions' ids start with {given!r}. Give more of it.")
    if found[0] == UNKNOWN:
        raise UsageError(
            f"{UNKNOWN!r} stands for every file without an id. Give that file a session_id first."
        )
    return found[0]


def forget_session(home: Home, session_id: str) -> ForgetImpact:
    """Record a session's tombstone, erase it and publish that.

    Returns what was touched, which a pull may have added to.
    """
    with home.writing():
        # First of all, so that a kill or a dead network cannot lose it. Applying it follows the lineage.
        with home.database.tables() as tables:
            home.ledger.record([traces_of(tables, session_id, [])])
        apply_tombstones(home)
        try:
            pull(home)
        except GitError as error:
            home.report.warnings.append(f"The archive could not be pulled: {error}")
        if home.settings.is_host:
            PatternFiles.of(home).update_all()
        restate_blanked(home)
        publish(home)
        return reach_of(home, session_id)
