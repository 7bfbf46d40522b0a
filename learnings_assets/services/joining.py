"""Joins a home to the archive at a remote, with the sessions that it has captured alone so far."""

import shutil
from itertools import count
from pathlib import Path

from learnings_assets.archive.machines import heartbeat_file
from learnings_assets.archive.repository import Repository
from learnings_assets.home.home import Home

# The host builds patterns and rollups anew, so the entries about the old ones stay behind with them.
_BROUGHT = ("sessions", "tickets", "ledger")
_LEFT = ("-seals.jsonl", "-scans.jsonl", "-sightings.jsonl", "-actionings.jsonl")
_FOR_A_PATTERN = b'"source_id":"ptr-'


def join(home: Home, remote: str) -> None:
    """An archive that shares no history with the remote's is set aside, whole."""
    if home.repository.connect(remote):
        return
    joined = Repository(home.paths.folder / "archive.joining")
    shutil.rmtree(joined.folder, ignore_errors=True)
    joined.create()
    joined.connect(remote)
    for file in (
        file for top in _BROUGHT for file in (home.paths.archive / top).rglob("*") if file.is_file()
    ):
        copy = joined.folder / file.relative_to(home.paths.archive)
        if file.name.endswith(_LEFT) or (copy.exists() and file.suffix != ".jsonl"):
            continue
        copy.parent.mkdir(parents=True, exist_ok=True)
        with copy.open("ab") as target:
            target.writelines(
                line for line in file.read_bytes().splitlines(True) if _FOR_A_PATTERN not in line
            )
    aside = home.paths.archive.rename(home.paths.folder / f"archive.before-{home.clock.now():%Y%m%dT%H%M%S}")
    joined.folder.rename(home.paths.archive)
    home.report.warnings.append(
        f"This home had an archive of its own. Its sessions and tickets came along, "
        f"and all of it is in {aside}."
    )


def free_name(archive: Path, machine: str, host: str) -> str:
    """Two machines with one name would both act as the host, or share a budget and a heartbeat."""
    names = (machine if number == 1 else f"{machine}-{number}" for number in count(1))
    return next(name for name in names if name != host and not heartbeat_file(archive, name).exists())
