"""Commits the archive and pushes it."""

from datetime import date

from learnings_assets.archive.machines import Heartbeat, write_heartbeat
from learnings_assets.domain.periods import DAY
from learnings_assets.git import GitError
from learnings_assets.pipeline.home import Home
from learnings_assets.pipeline.pending import pending_session_days, read_through


def publish(home: Home) -> str | None:
    """Returns the commit, if anything had changed."""
    with home.writing():
        with home.tables() as tables:
            withheld = [fault["path"] for fault in tables.rows("select_faults") if fault["is_withheld"]]
            captured = min([read_through(home), *(day - DAY for day in pending_session_days(home, tables))])
        if captured > date.min:
            write_heartbeat(home.archive, Heartbeat(home.settings.machine, captured))
        try:
            commit = home.repository.commit(withheld)
        except GitError as error:
            raise GitError(f"The archive {home.archive} could not be committed: {error}") from None
        home.journal.tally["commits"] += bool(commit)
        with home.journal.attempt("push the archive, whose commits are kept for next time"):
            home.repository.push()
        return commit
