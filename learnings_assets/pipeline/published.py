"""Commits the archive, pushes it and pulls it."""

from datetime import date

from learnings_assets.archive.machines import Heartbeat, write_heartbeat
from learnings_assets.domain.periods import DAY
from learnings_assets.git import GitError
from learnings_assets.home.home import Home
from learnings_assets.pipeline.forget.apply_tombstones import apply_tombstones
from learnings_assets.pipeline.memory.refresh import refresh_memory
from learnings_assets.pipeline.sessions.pending import pending_session_days, read_through
from learnings_assets.settings import SHARED_FILE, load_settings


def publish(home: Home) -> str | None:
    """Write the heartbeat, commit, refresh memory and push. Return the commit, if anything had changed."""
    with home.writing():
        apply_tombstones(home)
        with home.database.tables() as tables:
            captured = min(
                [
                    read_through(home.digests, home.settings.zone),
                    *(day - DAY for day in pending_session_days(home, tables)),
                ]
            )
        if captured > date.min:
            write_heartbeat(home.paths.archive, Heartbeat(home.settings.machine, captured))
        commit = _commit(home)
        _try_refresh_memory(home)  # before the network, which may be slow
        with home.report.attempt("push the archive, whose commits are kept for next time"):
            home.repository.push(home.settings.is_host, lambda: _erase_after_pull(home))
        _try_refresh_memory(home)  # a push that was behind has pulled
        return commit


def _erase_after_pull(home: Home) -> None:
    """Erase and commit any forgotten session that a rebase has brought back, so that it is not pushed."""
    if apply_tombstones(home, has_pulled=True):
        _commit(home)


def _try_refresh_memory(home: Home) -> None:
    with home.report.attempt("write the memory"):
        refresh_memory(home)


def pull(home: Home) -> None:
    """Commit, and pull if there is a remote.

    Changed shared settings replace `home.settings` at once, since the host may have changed.
    """
    if home.repository.remote:
        _commit(home)
        before = (home.paths.folder / SHARED_FILE).read_bytes()
        has_pulled = home.repository.pull(home.settings.is_host)
        if (home.paths.folder / SHARED_FILE).read_bytes() != before:
            home.use_settings(load_settings(home.paths.folder))
        if has_pulled:
            _erase_after_pull(home)


def _commit(home: Home) -> str | None:
    """Commit the archive, except for files that are unreadable or seem to hold a secret."""
    database, repository = home.database, home.repository
    if home.mend():  # also here, so that a ledger that has shrunk during the run is not committed
        apply_tombstones(home)
    database.invalidate_listing()
    with database.tables() as tables:
        withheld = [fault["path"] for fault in tables.rows("warehouse/select_faults") if fault["is_withheld"]]
    try:
        return repository.commit(withheld)
    except GitError as error:
        raise GitError(f"The archive {repository.folder} could not be committed: {error}") from None
