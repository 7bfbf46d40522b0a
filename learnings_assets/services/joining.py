"""Joins a home to the archive at a remote, with the sessions that it has captured alone so far."""

import shutil
from itertools import count
from pathlib import Path

from learnings_assets.archive.machines import heartbeat_file
from learnings_assets.archive.repository import Repository
from learnings_assets.home.clock import Clock
from learnings_assets.home.paths import Paths

# The host builds patterns and rollups anew, so the entries about the old ones stay behind with them.
_COPIED_FOLDERS = ("sessions", "tickets", "ledger")
_SKIPPED_LEDGERS = ("-seals.jsonl", "-scans.jsonl", "-sightings.jsonl", "-actionings.jsonl")
_PATTERN_ENTRY = b'"source_id":"ptr-'


def join(repository: Repository, remote: str, paths: Paths, clock: Clock) -> Path | None:
    """Connect the archive to a remote, and return where the old archive was set aside, if it was.

    An archive that shares no history with the remote's is set aside whole, and its sessions, tickets and
    ledger are copied into the remote's.
    """
    if repository.connect(remote):
        return None
    joined = Repository(paths.folder / "archive.joining")
    shutil.rmtree(joined.folder, ignore_errors=True)
    joined.create()
    joined.connect(remote)
    for file in (
        file for top in _COPIED_FOLDERS for file in (paths.archive / top).rglob("*") if file.is_file()
    ):
        copy = joined.folder / file.relative_to(paths.archive)
        if file.name.endswith(_SKIPPED_LEDGERS) or (copy.exists() and file.suffix != ".jsonl"):
            continue
        copy.parent.mkdir(parents=True, exist_ok=True)
        with copy.open("ab") as target:
            target.writelines(
                line for line in file.read_bytes().splitlines(True) if _PATTERN_ENTRY not in line
            )
    aside = paths.archive.rename(paths.folder / f"archive.before-{clock.now():%Y%m%dT%H%M%S}")
    joined.folder.rename(paths.archive)
    return aside


def free_name(archive: Path, machine: str, host: str) -> str:
    """Return `machine`, with a number added if the archive already has a machine of that name.

    Two machines with one name would both act as the host, or share a budget and a heartbeat.
    """
    names = (machine if number == 1 else f"{machine}-{number}" for number in count(1))
    return next(name for name in names if name != host and not heartbeat_file(archive, name).exists())
