"""Erases what tombstones name. Every step can be done twice, so the next run finishes what a kill left.

A machine that has had to erase something adds a tombstone, since others may have pulled that meanwhile.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from learnings_assets.archive.erasing import read_tombstones
from learnings_assets.domain.forgetting import Scope, merged, unsettled
from learnings_assets.domain.ledger import Tombstone
from learnings_assets.domain.text.strings import fingerprint
from learnings_assets.files import write_atomically
from learnings_assets.home.database import Database
from learnings_assets.home.home import Home
from learnings_assets.home.paths import APPLIED_STAMP
from learnings_assets.pipeline.forget.erase_archive import erase_archive, session_paths
from learnings_assets.pipeline.forget.erase_home import discard_replies, erase_home
from learnings_assets.settings import Settings
from learnings_assets.warehouse.database import Warehouse


def traces_of(tables: Warehouse, session_id: str, tombstones: Sequence[Tombstone]) -> Tombstone:
    """Return one tombstone for all that came of a session, by the tables and by its earlier tombstones."""
    found = tables.select(Tombstone, "forget/select_session_traces", session_id=session_id)
    return merged(session_id, [*found, *tombstones])


def apply_tombstones(home: Home, has_pulled: bool = False) -> bool:
    """Erase forgotten sessions from the archive and the home, and return whether files may have changed.

    Call it under the lock, and outside any use of the tables.
    """
    if not (tombstones := read_tombstones(home.paths.archive)):
        return False
    discard_replies(home.model.replies, home.database)
    stamp, session_ids = home.paths.folder / APPLIED_STAMP, {tombstone.session_id for tombstone in tombstones}
    with home.digests.open() as digests:
        digests.forget(session_ids)
    is_new = not stamp.exists() or stamp.read_bytes() != fingerprint(tombstones).encode()
    if (
        not is_new
        and not (has_pulled and _may_be_back(home.database, tombstones))
        and not _must_settle(home.settings, tombstones)
    ):
        return False

    write_atomically(stamp, "")
    with home.database.tables() as tables:
        found = [traces_of(tables, session_id, tombstones) for session_id in sorted(session_ids)]
    # Before anything is erased, since the lineage goes with it.
    home.ledger.record(traces for traces in found if traces != merged(traces.session_id, tombstones))
    tombstones = read_tombstones(home.paths.archive)
    has_erased = erase_archive(home, Scope.of(tombstones))
    if _must_settle(home.settings, tombstones):
        home.ledger.record(replace(left, is_settled=True) for left in unsettled(tombstones))
    elif has_erased:
        home.ledger.record([Tombstone(tombstones[-1].session_id)])
    if is_new or has_erased:
        erase_home(home, tombstones)
    write_atomically(stamp, fingerprint(read_tombstones(home.paths.archive)))
    return is_new or has_erased or home.settings.is_host


def _must_settle(settings: Settings, tombstones: Sequence[Tombstone]) -> bool:
    """Return whether this machine is the host, and has tombstones left to settle."""
    return settings.is_host and bool(unsettled(tombstones))


def _may_be_back(database: Database, tombstones: Sequence[Tombstone]) -> bool:
    """Return whether a pull may have brought forgotten text, written by a machine that did not know yet."""
    with database.tables() as tables:
        return bool(unsettled(tombstones) or session_paths(tables, {t.session_id for t in tombstones}))
